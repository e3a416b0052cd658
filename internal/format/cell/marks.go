package cell

import (
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// disputedMark is the decimal mark of a column in which neither mark can be trusted.
const disputedMark = '?'

// Evidence is what all the columns of some files show about their numbers.
type Evidence struct {
	// mark is the decimal mark that some columns prove and none contradicts, or 0.
	// It settles columns in which 1,234 is all there is to see.
	mark byte
	// pointsGroup says that a value such as 1.234,5 was seen.
	pointsGroup bool
	// commaDelimited files rarely have decimal commas, so a stray one proves little about points.
	commaDelimited bool
}

// EvidenceOf sums up the profiles of all columns.
func EvidenceOf(profiles []*Profile, commaDelimited bool) Evidence {
	e := Evidence{commaDelimited: commaDelimited}
	var proven readings
	for _, p := range profiles {
		if p.possible == asPointNumber && p.point.scale > 0 || p.possible == asCommaNumber && p.comma.scale > 0 {
			proven |= p.possible
		}
		e.pointsGroup = e.pointsGroup || p.possible == asCommaNumber && p.comma.hasBothMarks
	}
	e.mark = markOf(proven)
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

func (p *Profile) likelyMark(e Evidence) byte {
	switch {
	case p.possible&asNumber != asNumber:
		return markOf(p.possible)
	case e.mark != 0:
		return e.mark
	case strings.Contains(p.twoWays, "."):
		return '.'
	}
	return 0
}

// dropsPoints reports whether 1.250 would become 1250 on indirect evidence alone.
func (p *Profile) dropsPoints(e Evidence) bool {
	return p.given.DecimalMark == 0 && p.likelyMark(e) == ',' && p.comma.pointed != "" && !e.pointsGroup
}

func (p *Profile) decimalMark(e Evidence) byte {
	if e.commaDelimited && p.dropsPoints(e) {
		return disputedMark
	}
	return p.likelyMark(e)
}

// Remark returns a notice if the column's points are taken for marks of thousands without proof.
func (p *Profile) Remark(column string, e Evidence) *sqlerr.Error {
	if e.commaDelimited || !p.dropsPoints(e) {
		return nil
	}
	return sqlerr.New(sqlerr.SuccessfulCompletion,
		`column "%s" is read with points between thousands, as in %s; the decimal_separator and types options say otherwise`,
		column, p.comma.pointed)
}
