package vector

import (
	"strings"

	"github.com/deltasql/deltasql/internal/vector/jsonb"
)

// HasTextKey reports whether t is stored as text that equal values may spell differently:
// jsonb, and the character type without a length, whose trailing spaces do not count.
func (t *Type) HasTextKey() bool { return t.IsJSONB() || t.Length == 0 && t.Alias == AliasBpchar }

// AppendTextKey appends bytes that compare as a value of such a type does.
func (t *Type) AppendTextKey(dst []byte, s string) []byte {
	if t.Kind == JSON {
		return jsonb.AppendKey(dst, s)
	}
	return append(dst, strings.TrimRight(s, " ")...)
}

func (t *Type) compareTextKeys(a, b string) int {
	if t.Kind == JSON {
		return jsonb.Compare(a, b)
	}
	return strings.Compare(strings.TrimRight(a, " "), strings.TrimRight(b, " "))
}
