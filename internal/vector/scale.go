package vector

import "slices"

// ScaleOrigin says where a decimal type's scale comes from, and so whether it may round a value.
type ScaleOrigin uint8

// The origins.
const (
	// DeclaredScale was written down, as in numeric(10,2). It rounds.
	DeclaredScale ScaleOrigin = iota
	// DerivedScale follows from columns or from a file's values. It refuses what it would round.
	DerivedScale
	// OpenScale stands in for no scale at all: that of a literal, a parameter or a bare numeric. It refuses too.
	OpenScale
)

// SameScaleOrigins compares what Equal leaves out of two equal types, which only casts and new columns heed.
func (t *Type) SameScaleOrigins(other *Type) bool {
	return t.ScaleOrigin == other.ScaleOrigin && t.Inexact == other.Inexact &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool { return a.Type.SameScaleOrigins(b.Type) })
}
