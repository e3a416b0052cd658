package vector

import (
	"fmt"
	"strings"
)

// MaxSecondDigits is the number of fractional digits that a second has.
const MaxSecondDigits = 6

// Resolution is what a time, timestamp or interval keeps of a value that is converted to it.
// The zero value keeps everything.
type Resolution struct {
	// Digits is the p of timestamp(p), if HasDigits.
	Digits    int
	HasDigits bool
	// Fields are an interval's, such as "year" or "day to second".
	Fields string
}

// SecondDigits is the number of fractional digits that are kept.
func (r Resolution) SecondDigits() int {
	if r.HasDigits {
		return r.Digits
	}
	return MaxSecondDigits
}

// LastField is the smallest of an interval's fields, or empty.
func (r Resolution) LastField() string { return r.Fields[strings.LastIndexByte(r.Fields, ' ')+1:] }

// Spell puts the modifier into the name of a type, as in timestamp(3) with time zone.
func (r Resolution) Spell(typeName string) string {
	name, _, _ := strings.Cut(typeName, " ")
	zone := typeName[len(name):]
	if r.Fields != "" {
		name += " " + r.Fields
	}
	if r.HasDigits {
		name += fmt.Sprintf("(%d)", r.Digits)
	}
	return name + zone
}

// WithDigits returns a time, timestamp or interval type that rounds seconds to that many digits.
func (t *Type) WithDigits(digits int) *Type {
	rounded := *t
	rounded.Resolution.Digits = min(digits, MaxSecondDigits)
	rounded.Resolution.HasDigits = true
	return &rounded
}
