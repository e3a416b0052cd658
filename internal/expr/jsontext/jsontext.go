// Package jsontext reads and writes JSON as text, without building a tree.
//
// A json value is kept as it was written, and a jsonb value in the normal form
// that PostgreSQL prints. Functions that take a document expect valid
// JSON without space around it, and return substrings.
package jsontext

import (
	"cmp"
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Validate checks that s is one JSON document.
func Validate(s string) error {
	if json.Valid(vector.BorrowBytes(s)) {
		return nil
	}
	cause := json.Unmarshal([]byte(s), &json.RawMessage{})
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json").WithDetail("%v", cause)
}

// Trim removes the space around a document.
func Trim(s string) string { return strings.TrimSpace(s) }

// Kind names the kind of a document: object, array, string, number, boolean or null.
func Kind(doc string) string {
	switch doc[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// IsObject reports whether doc is an object.
func IsObject(doc string) bool { return doc[0] == '{' }

// IsArray reports whether doc is an array.
func IsArray(doc string) bool { return doc[0] == '[' }

// IsString reports whether doc is a string.
func IsString(doc string) bool { return doc[0] == '"' }

// IsScalar reports whether doc is neither an object nor an array.
func IsScalar(doc string) bool { return !IsObject(doc) && !IsArray(doc) }

// CutValue splits off the next value or key of a container, which is empty at the container's end.
func CutValue(s string) (value, rest string) {
	for s != "" && (s[0] <= ' ' || s[0] == ',' || s[0] == ':') {
		s = s[1:]
	}
	depth := 0
	for i := 0; i < len(s); i++ {
		switch s[i] {
		case '"':
			for i++; i < len(s) && s[i] != '"'; i++ {
				if s[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			depth--
			if depth < 0 {
				return s[:i], s[i:]
			}
		case ',', ':', ' ', '\t', '\n', '\r':
			if depth == 0 {
				return s[:i], s[i:]
			}
		}
	}
	return s, ""
}

// Elements yields the values of an array.
func Elements(array string) iter.Seq[string] {
	return func(yield func(string) bool) {
		value, rest := CutValue(array[1:])
		for value != "" && yield(value) {
			value, rest = CutValue(rest)
		}
	}
}

// Members yields the unquoted keys and the values of an object.
func Members(object string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for key, rest := CutValue(object[1:]); key != ""; key, rest = CutValue(rest) {
			var value string
			if value, rest = CutValue(rest); !yield(Unquote(key), value) {
				return
			}
		}
	}
}

// Member returns an object's last value of a key, or "".
func Member(doc, key string) (found string) {
	if IsObject(doc) {
		for name, value := range Members(doc) {
			if name == key {
				found = value
			}
		}
	}
	return found
}

// Length counts an array's elements.
func Length(array string) (n int) {
	for range Elements(array) {
		n++
	}
	return n
}

// Element returns an array's value at an index from 0, or back from its end if negative; or "".
func Element(doc string, index int) string {
	if !IsArray(doc) {
		return ""
	}
	if index < 0 {
		index += Length(doc)
	}
	for value := range Elements(doc) {
		if index == 0 {
			return value
		}
		index--
	}
	return ""
}

// Unquote returns a string's text, and any other document as it is.
func Unquote(doc string) string {
	if len(doc) < 2 || !IsString(doc) {
		return doc
	}
	if strings.IndexByte(doc, '\\') < 0 {
		return doc[1 : len(doc)-1]
	}
	text := make([]byte, 0, len(doc))
	rest := doc[1 : len(doc)-1]
	for {
		plain, escape, _ := strings.Cut(rest, `\`)
		text = append(text, plain...)
		if escape == "" {
			return vector.Borrow(text)
		}
		var r rune
		r, rest = cutCharacter(escape)
		text = utf8.AppendRune(text, r)
	}
}

// cutEscape reads what follows a backslash.
func cutEscape(s string) (r rune, rest string) {
	if s[0] == 'u' && len(s) >= len("u0000") {
		code, _ := strconv.ParseUint(s[1:5], 16, 16)
		return rune(code), s[5:]
	}
	if short := strings.IndexByte("bfnrt", s[0]); short >= 0 {
		return rune("\b\f\n\r\t"[short]), s[1:]
	}
	return rune(s[0]), s[1:]
}

// AppendQuoted writes text as a JSON string, escaping only what must be.
func AppendQuoted(dst []byte, s string) []byte {
	const hexDigits = "0123456789abcdef"
	dst = append(dst, '"')
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[short])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hexDigits[c>>4], hexDigits[c&15])
		}
	}
	return append(dst, '"')
}

// Pair is a member of an object: an unquoted key and a document.
type Pair struct{ Key, Value string }

// Pairs lists the members of an object.
func Pairs(object string) (pairs []Pair) {
	for key, value := range Members(object) {
		pairs = append(pairs, Pair{key, value})
	}
	return pairs
}

// appendNormal writes a document as jsonb: keys once each, shorter ones first, and numbers without exponents.
func appendNormal(dst []byte, doc string) []byte {
	switch Kind(doc) {
	case "object":
		return AppendObject(dst, Pairs(doc))
	case "array":
		return AppendArray(dst, Elements(doc))
	case "string":
		return AppendQuoted(dst, Unquote(doc))
	case "number":
		if number, err := decimal.Scan(doc); err == nil {
			return number.Append(dst)
		}
	}
	return append(dst, doc...)
}

// AppendArray writes documents as a jsonb array.
func AppendArray(dst []byte, elements iter.Seq[string]) []byte {
	dst = append(dst, '[')
	separator := ""
	for element := range elements {
		dst = appendNormal(append(dst, separator...), element)
		separator = ", "
	}
	return append(dst, ']')
}

// AppendObject writes pairs, which it reorders, as a jsonb object. The last value of a key wins.
func AppendObject(dst []byte, pairs []Pair) []byte {
	slices.SortStableFunc(pairs, func(a, b Pair) int {
		return cmp.Or(cmp.Compare(len(a.Key), len(b.Key)), strings.Compare(a.Key, b.Key))
	})
	dst = append(dst, '{')
	separator := ""
	for i, pair := range pairs {
		if i+1 == len(pairs) || pairs[i+1].Key != pair.Key {
			dst = append(AppendQuoted(append(dst, separator...), pair.Key), ": "...)
			dst = appendNormal(dst, pair.Value)
			separator = ", "
		}
	}
	return append(dst, '}')
}
