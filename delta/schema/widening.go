package schema

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/sqlerr"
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
	changes = fmt.Appendf(jsontext.AppendComma(changes), `{"fromType":"%s","toType":"%s"`, from, to)
	if path != "" {
		changes = jsontext.AppendQuoted(jsontext.AppendKey(changes, "fieldPath"), path)
	}
	return m.with(KeyTypeChanges, append(changes, "}]"...))
}

// CheckTypeChanges refuses a schema whose older files hold a type that cannot be read as the present one.
func (s Schema) CheckTypeChanges() error {
	for f := range s.Named() {
		if !f.Metadata.Has(KeyTypeChanges) {
			continue
		}
		var changes []struct{ FromType, ToType string }
		if json.Unmarshal(f.Metadata[KeyTypeChanges], &changes) != nil {
			return sqlerr.Unsupported("the type change %s of column %q", f.Metadata[KeyTypeChanges], f.Name)
		}
		for _, change := range changes {
			if !isReadableChange(change.FromType, change.ToType) {
				return sqlerr.Unsupported("the type change of column %q from %s to %s", f.Name, change.FromType, change.ToType)
			}
		}
	}
	return nil
}

// textType matches Spark's names for what is stored as a string. It records changes among them too.
var textType = regexp.MustCompile(`^(string|(var)?char\(\d+\))$`)

func isReadableChange(fromName, toName string) bool {
	if fromName == toName || textType.MatchString(fromName) && textType.MatchString(toName) {
		return true
	}
	from, fromErr := parsePrimitive(fromName)
	to, toErr := parsePrimitive(toName)
	return fromErr == nil && toErr == nil && (from.Name == Void || CanWiden(from, to))
}

// WasFloat reports whether older files hold this double column in four bytes.
func (f Field) WasFloat() bool {
	return f.Type.Name == Double && strings.Contains(string(f.Metadata[KeyTypeChanges]), `"float"`)
}
