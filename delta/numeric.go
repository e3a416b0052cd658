package delta

import (
	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/vector"
)

// How field metadata names the decimals whose scale nobody declared.
const (
	bareNumeric    = "numeric"
	derivedNumeric = "derived numeric"
)

func decimalType(stored Type, noted string) *vector.Type {
	whole := stored.Precision - stored.Scale
	switch noted {
	case bareNumeric:
		return decimal.Sized(whole, stored.Scale, decimal.Unconstrained)
	case derivedNumeric:
		return decimal.Sized(whole, stored.Scale)
	}
	return vector.DecimalOf(stored.Precision, stored.Scale)
}

func noteDecimalType(t *vector.Type, owner *Field, key string) {
	switch {
	case decimal.IsUnconstrained(t):
		owner.Metadata = owner.Metadata.WithText(key, bareNumeric)
	case t.ScaleOrigin != vector.DeclaredScale:
		owner.Metadata = owner.Metadata.WithText(key, derivedNumeric)
	}
}

// WithScaleOriginOf returns a copy that says of a decimal's scale what another field's metadata does.
func (m FieldMetadata) WithScaleOriginOf(other FieldMetadata) FieldMetadata {
	if !other.Has(keySQLType) {
		return m.Without(keySQLType)
	}
	return m.with(keySQLType, other[keySQLType])
}
