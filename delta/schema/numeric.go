package schema

import (
	"strings"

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

// WithRemarksOf returns a copy that says of decimals' scales and arrays' dimensions what another field's metadata does.
// The path leads through arrays and maps to the part that the other field stands for.
func (m FieldMetadata) WithRemarksOf(other FieldMetadata, path ...string) FieldMetadata {
	prefix := strings.Join(append([]string{keySQLType}, path...), ".")
	for key := range m {
		if strings.HasPrefix(key, prefix) && m.isRemark(key) {
			m = m.Without(key)
		}
	}
	for key, note := range other {
		if rest, ok := strings.CutPrefix(key, keySQLType); ok && other.isRemark(key) {
			m = m.with(prefix+rest, note)
		}
	}
	return m
}

// isRemark reports whether a note can change without regard to the stored values.
func (m FieldMetadata) isRemark(key string) bool {
	return m.Text(key) == bareNumeric || m.Text(key) == derivedNumeric || m.Text(key) == matrixNote
}
