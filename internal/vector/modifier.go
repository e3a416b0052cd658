package vector

import (
	"fmt"
	"slices"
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

// HasSeconds reports whether t is a time, a timestamp or an interval.
func (t *Type) HasSeconds() bool { return t.Kind >= Time && t.Kind <= Interval }

// WithDigits returns a time, timestamp or interval type that rounds seconds to that many digits.
func (t *Type) WithDigits(digits int) *Type {
	rounded := *t
	rounded.Resolution.Digits = min(digits, MaxSecondDigits)
	rounded.Resolution.HasDigits = true
	return &rounded
}

// Rounds reports whether t, or a type inside it, drops part of a time or an interval.
func (t *Type) Rounds() bool {
	last := t.Resolution.LastField()
	return t.Resolution.SecondDigits() < MaxSecondDigits || last != "" && last != "second" ||
		slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Rounds() })
}

// LimitsText reports whether t is text of a bounded length.
func (t *Type) LimitsText() bool { return t.Length > 0 || t.Alias == AliasName || t.Alias == AliasChar }

// Unlimited returns t without a length, a resolution or a domain at any depth, and t itself if it has none.
// A composite type keeps its attributes as they were declared.
func (t *Type) Unlimited() *Type {
	if !t.isLimited() {
		return t
	}
	plain := *t
	plain.Length = 0
	plain.Resolution = Resolution{}
	plain.Domains = nil
	if t.Named == nil {
		plain.Fields = slices.Clone(t.Fields)
		for i, field := range t.Fields {
			plain.Fields[i].Type = field.Type.Unlimited()
		}
	}
	return &plain
}

func (t *Type) isLimited() bool {
	return t.Length > 0 || t.Resolution != Resolution{} || len(t.Domains) > 0 ||
		t.Named == nil && slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.isLimited() })
}
