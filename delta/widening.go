package delta

import (
	"fmt"
	"strings"

	"github.com/deltasql/deltasql/internal/expr/jsontext"
)

// integerDigits is the width that the protocol assumes of an integer type that widens to a decimal.
var integerDigits = map[TypeName]int{Byte: 10, Short: 10, Integer: 10, Long: 20}

var integerRank = map[TypeName]int{Byte: 1, Short: 2, Integer: 3, Long: 4}

// CanWiden reports whether files of one type can be read as another under type widening.
func CanWiden(from, to Type) bool {
	rank, isInteger := integerRank[from.Name]
	switch to.Name {
	case Short, Integer, Long:
		return isInteger && rank < integerRank[to.Name]
	case Double:
		return from.Name == Float || isInteger && from.Name != Long
	case TimestampNTZ:
		return from.Name == Date
	case Decimal:
		if isInteger {
			return to.Precision-to.Scale >= integerDigits[from.Name]
		}
		return from.Name == Decimal && to.Precision > from.Precision &&
			to.Scale >= from.Scale && to.Precision-to.Scale >= from.Precision-from.Scale
	default:
		return false
	}
}

// WithTypeChange returns a copy that records a widening. The path is "" for the field
// itself, or leads through its arrays and maps, as in "element.value".
func (m FieldMetadata) WithTypeChange(from, to Type, path string) FieldMetadata {
	changes := []byte("[")
	if earlier, ok := strings.CutSuffix(strings.TrimSpace(string(m[KeyTypeChanges])), "]"); ok {
		changes = []byte(strings.TrimSpace(earlier))
	}
	changes = fmt.Appendf(appendComma(changes), `{"fromType":"%s","toType":"%s"`, from, to)
	if path != "" {
		changes = jsontext.AppendQuoted(appendJSONKey(changes, "fieldPath"), path)
	}
	return m.with(KeyTypeChanges, append(changes, "}]"...))
}

// wasFloat reports whether older files hold this double column in four bytes.
func (f Field) wasFloat() bool {
	return f.Type.Name == Double && strings.Contains(string(f.Metadata[KeyTypeChanges]), `"float"`)
}
