// Package cell infers types from columns of text, and converts the text to them.
//
// A Profile starts out with every reading of a column possible, and each value
// rules some out: 007 is no number, and 31/01/2024 is not month-first. What is
// left at the end holds every value without loss. Where two readings are left
// that give different values, or a number may as well be a list or a code, the
// column stays text and a notice names the option that settles it.
package cell

import (
	"cmp"
	"math/bits"
	"strings"

	"github.com/deltasql/deltasql/internal/vector"
)

// readings is a set of ways to read a column.
type readings uint8

const (
	asBool readings = 1 << iota
	asPointNumber
	asCommaNumber
	asDayFirst
	asMonthFirst

	asNumber   = asPointNumber | asCommaNumber
	asDate     = asDayFirst | asMonthFirst
	asAnything = asBool | asNumber | asDate
)

// Conventions are how a file writes numbers and dates. Zero values are unknown.
type Conventions struct {
	// DecimalMark is '.' or ','.
	DecimalMark byte
	// Thousands says that the other of the two is known to group thousands.
	Thousands bool
	DateOrder DateOrder
}

// Profile is what is known of a column from the values seen so far.
type Profile struct {
	given    Conventions
	possible readings
	// declared columns have a known type, and pass over the values that fit no reading.
	declared bool
	seen     bool
	// spoiler is the value that ruled out the last reading of those before it.
	spoiler string
	// leader is a first value that fits no reading. The column is text, but the rest show whether that is a surprise.
	leader string

	point, comma numberProfile
	truths       truths
	clocks       clockKind
	shortYear    bool
	// twoWays is a value that the possible readings disagree on.
	twoWays string
}

type numberProfile struct {
	digits, scale                           int
	beyondInt64, needsDouble, exceedsDouble bool
	// grouped is a value with marks between its thousands, and fractional one with a decimal mark.
	grouped, fractional string
	// provesGroups says that some value, such as 1.234,5, can be read in no other way.
	provesGroups bool
	// code is a value such as 12E3, which is a number only beside a fraction or a signed exponent.
	code              string
	hasSignedExponent bool
}

// NewProfile returns the profile of a column whose type is to be inferred.
func NewProfile(given Conventions) Profile {
	p := Profile{given: given, possible: asAnything}
	switch given.DecimalMark {
	case '.':
		p.possible &^= asCommaNumber
	case ',':
		p.possible &^= asPointNumber
	}
	return p
}

// NewDateProfile returns the profile of values that are dates or else text.
func NewDateProfile(given Conventions) Profile { return Profile{given: given, possible: asDate} }

// NewProfileOf returns the profile of a column of a known type, which only
// finds the conventions that its values follow.
func NewProfileOf(t *vector.Type, given Conventions) Profile {
	p := NewProfile(given)
	p.declared = true
	switch {
	case t.IsNumeric():
		p.possible &= asNumber
	case hasDate(t):
		p.possible &= asDate
	default:
		p.possible = 0
	}
	return p
}

func hasDate(t *vector.Type) bool {
	return t.Kind == vector.Date || t.Kind == vector.Timestamp || t.Kind == vector.TimestampTZ
}

// Settled reports whether further values can change nothing.
func (p *Profile) Settled() bool { return p.possible == 0 }

// Empty reports whether no value was seen.
func (p *Profile) Empty() bool { return !p.seen && p.leader == "" }

// ObserveAll takes in a flat vector of strings, whose NULL rows are empty.
func (p *Profile) ObserveAll(cells *vector.Vector) {
	for _, s := range vector.Values[string](cells) {
		if p.possible == 0 {
			return
		}
		if !p.observeUsual(s) {
			p.observeUnusual(s)
		}
	}
}

// Observe takes in one value. A blank one says nothing.
func (p *Profile) Observe(s string) {
	if p.possible != 0 && !p.observeUsual(s) {
		p.observeUnusual(s)
	}
}

// observeUsual takes in a plain number or date in a column already known for such.
func (p *Profile) observeUsual(s string) bool {
	const exactInDouble = 15
	if !p.seen {
		return false
	}
	if p.possible&asDate != 0 {
		_, ok := isoDate(s)
		if ok {
			p.clocks |= noClock
		}
		return ok
	}
	_, digits, scale, ok := plainNumber(s)
	if !ok || p.possible&asNumber == 0 || scale > 0 && p.possible != asPointNumber || digits+scale > exactInDouble {
		return false
	}
	if digits > 1 && (s[0] == '0' || s[0] == '-' && s[1] == '0') {
		return false
	}
	p.point.digits, p.point.scale = max(p.point.digits, digits), max(p.point.scale, scale)
	p.comma.digits = max(p.comma.digits, digits)
	return true
}

func (p *Profile) observeUnusual(s string) {
	s = strings.TrimSpace(s)
	if s == "" {
		return
	}
	fits := p.observeTruth(s) | p.observeNumber(s) | p.observeDate(s)
	if fits == 0 && p.declared {
		return
	}
	if fits == 0 && p.Empty() {
		p.leader = strings.Clone(s)
		return
	}
	if fits == 0 && p.looksTyped() {
		p.spoiler = strings.Clone(s)
	}
	p.possible, p.seen = fits, true
}

func (p *Profile) observeNumber(s string) (fits readings) {
	if p.possible&asPointNumber != 0 && p.point.observe(s, '.', p.declared) {
		fits |= asPointNumber
	}
	if p.possible&asCommaNumber != 0 && p.comma.observe(s, ',', p.declared) {
		fits |= asCommaNumber
	}
	keepFirst(&p.twoWays, s, fits == asNumber && strings.ContainsAny(s, ".,"))
	return fits
}

func (p *numberProfile) observe(s string, mark byte, declared bool) bool {
	n, ok := readNumber(s, mark)
	if !ok {
		special := isSpecialFloat(s)
		p.needsDouble = p.needsDouble || special
		return special
	}
	keepFirst(&p.grouped, s, n.isGrouped())
	keepFirst(&p.fractional, s, n.fraction != "")
	keepFirst(&p.code, s, n.exponent != "")
	p.merge(numberProfile{
		digits: n.digits, scale: len(n.fraction),
		beyondInt64: !n.fitsInt64(), needsDouble: n.exponent != "", exceedsDouble: !p.exceedsDouble && !n.fitsDouble(),
		provesGroups:      n.isGrouped() && (n.fraction != "" || declared && !n.readsTwoWays() && strings.ContainsAny(s, ".,")),
		hasSignedExponent: strings.ContainsAny(n.exponent, "+-"),
	})
	return declared || !n.hasLeadingZero()
}

// keepFirst stores a copy of the first value that is an example of something.
func keepFirst(example *string, s string, isExample bool) {
	if isExample && *example == "" {
		*example = strings.Clone(s)
	}
}

func (p *numberProfile) merge(other numberProfile) {
	p.digits, p.scale = max(p.digits, other.digits), max(p.scale, other.scale)
	p.beyondInt64 = p.beyondInt64 || other.beyondInt64
	p.needsDouble = p.needsDouble || other.needsDouble
	p.exceedsDouble = p.exceedsDouble || other.exceedsDouble
	p.provesGroups = p.provesGroups || other.provesGroups
	p.hasSignedExponent = p.hasSignedExponent || other.hasSignedExponent
	p.grouped = cmp.Or(p.grouped, other.grouped)
	p.fractional = cmp.Or(p.fractional, other.fractional)
	p.code = cmp.Or(p.code, other.code)
}

func (p *Profile) observeDate(s string) (fits readings) {
	if p.possible&asDate == 0 {
		return 0
	}
	written, ok := readDate(s)
	if !ok {
		return 0
	}
	clock, ok := classifyClock(written.clock)
	if !ok {
		return 0
	}
	p.clocks |= clock
	if p.given.DateOrder != UnknownOrder {
		date, ok := written.in(p.given.DateOrder)
		if !ok {
			return 0
		}
		monthFirst, _ := written.in(MonthFirst)
		keepFirst(&p.twoWays, s, date != monthFirst)
		return p.possible & asDate
	}
	dayFirst, ok := written.in(DayFirst)
	if ok {
		fits |= asDayFirst
	}
	monthFirst, ok := written.in(MonthFirst)
	if ok {
		fits |= asMonthFirst
	}
	if fits != 0 && !written.hasCentury() {
		p.shortYear = true
	}
	keepFirst(&p.twoWays, s, fits == asDate && dayFirst != monthFirst || p.shortYear)
	return fits & p.possible
}

// truths has a bit for each of truthWords that was seen.
type truths uint16

var truthWords = [...]string{"true", "false", "t", "f", "yes", "no", "y", "n", "on", "off"}

// trueOrFalse is the first pair of words.
const trueOrFalse truths = 0b11

func (p *Profile) observeTruth(s string) readings {
	if p.possible&asBool == 0 {
		return 0
	}
	for i, word := range truthWords {
		if strings.EqualFold(s, word) {
			p.truths |= 1 << i
			return asBool
		}
	}
	return 0
}

// convincing tells booleans, which are both words of one pair, from F for female or NO for Norway.
func (t truths) convincing() bool {
	pair := bits.TrailingZeros16(uint16(t)) &^ 1
	return t == trueOrFalse<<pair || t&^trueOrFalse == 0
}

// Merge takes in what a profile of the same column has seen.
func (p *Profile) Merge(other *Profile) {
	p.leader = cmp.Or(p.leader, other.leader)
	if !other.seen {
		return
	}
	if p.possible != 0 {
		p.spoiler = other.spoiler
	}
	p.twoWays = cmp.Or(p.twoWays, other.twoWays)
	p.possible &= other.possible
	p.seen, p.shortYear = true, p.shortYear || other.shortYear
	p.point.merge(other.point)
	p.comma.merge(other.comma)
	p.truths |= other.truths
	p.clocks |= other.clocks
}
