package cell

import "strings"

// Evidence is what all the columns of some files show about their numbers.
type Evidence struct {
	// semicolons separate the fields, as they do where the comma marks decimals.
	semicolons bool
	// mixed files differ in delimiter, so one proves nothing about another's thousands.
	mixed bool
	// marks are the decimal marks that some column proves, and grouped those seen after groups of thousands.
	marks, grouped readings
}

// EvidenceOf sums up the profiles of all columns, given each delimiter that the files use.
func EvidenceOf(profiles []*Profile, delimiters string) Evidence {
	e := Evidence{semicolons: delimiters == ";", mixed: len(delimiters) > 1}
	for _, p := range profiles {
		if p.possible != asPointNumber && p.possible != asCommaNumber {
			continue
		}
		n := p.numbers(markOf(p.possible))
		if n.provesGroups {
			e.grouped |= p.possible
		}
		if n.provesGroups || n.scale > 0 && (p.possible == asPointNumber || p.declared || e.semicolons) {
			e.marks |= p.possible
		}
	}
	return e
}

func markOf(r readings) byte {
	switch r & asNumber {
	case asPointNumber:
		return '.'
	case asCommaNumber:
		return ','
	}
	return 0
}

func (p *Profile) numbers(mark byte) *numberProfile {
	if mark == ',' {
		return &p.comma
	}
	return &p.point
}

// decimalMark is 0 if nothing tells. A point is SQL's own mark, so it needs no proof.
func (p *Profile) decimalMark(e Evidence) byte {
	switch {
	case p.possible&asNumber != asNumber:
		return markOf(p.possible)
	case markOf(e.marks) != 0:
		return markOf(e.marks)
	case strings.Contains(p.twoWays, "."):
		return '.'
	}
	return 0
}

// hasThousands reports whether the other mark, in a column known to hold numbers, groups thousands.
func (p *Profile) hasThousands(mark byte, e Evidence) bool {
	proven := mark == '.' && e.marks&asPointNumber != 0 || mark == ',' && e.grouped&asCommaNumber != 0
	return p.given.Thousands || proven && !e.mixed
}

// unprovenNumber returns a value that may as well be a list, a code or another number; or "".
func (p *Profile) unprovenNumber(mark byte, e Evidence) string {
	n := p.numbers(mark)
	switch {
	case mark == 0 && p.twoWays != "":
		return p.twoWays
	case n.provesGroups && !e.mixed:
		return ""
	case n.grouped != "" && (p.given.DecimalMark == 0 || !strings.ContainsAny(n.grouped, ".,")):
		return n.grouped
	case mark == ',' && p.given.DecimalMark == 0 && !e.semicolons:
		return n.fractional
	}
	return ""
}
