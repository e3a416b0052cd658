package jsonvalue

import (
	"iter"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/jsontext"
)

const separator = ", "

// AppendNormal writes a document as jsonb: keys once each, shorter ones first, and numbers without exponents.
// Malformed text, which only another engine can have stored, is written as it is.
func AppendNormal(dst []byte, doc string) []byte {
	normal, end := appendValue(dst, doc, 0, 0)
	if end == jsontext.Malformed {
		return append(dst, doc...)
	}
	return normal
}

// appendValue reads the next value, within depth containers, and returns the offset after it or Malformed.
func appendValue(dst []byte, doc string, at, depth int) ([]byte, int) {
	switch first, from := jsontext.Token(doc, at); {
	case first == 0 || depth > jsontext.MaxDepth:
		return dst, jsontext.Malformed
	case first == '{':
		return appendMembers(dst, doc, from, depth+1)
	case first == '[':
		return appendElements(dst, doc, from, depth+1)
	case first == '"':
		dst, _, at = appendString(dst, doc, from)
		return dst, at
	default:
		return appendBare(dst, doc, from)
	}
}

func appendString(dst []byte, doc string, from int) (_ []byte, text string, end int) {
	text, end = jsontext.ReadString(doc, from)
	if end-from == len(text)+len(`""`) { // Any escape is longer than its character.
		return append(dst, doc[from:end]...), text, end
	}
	return jsontext.AppendQuoted(dst, text), text, end
}

func isBare(c byte) bool { return c > ',' && c != ']' && c != '}' || c == '+' }

// appendBare writes a number or a word.
func appendBare(dst []byte, doc string, from int) ([]byte, int) {
	end := from
	hasLetter := false
	for ; end < len(doc) && isBare(doc[end]); end++ {
		hasLetter = hasLetter || doc[end] > '9'
	}
	word := doc[from:end]
	if word == "" {
		return dst, jsontext.Malformed
	}
	// A zero may have a sign to lose.
	if word[0] <= '9' && (hasLetter || strings.HasPrefix(word, "-0")) {
		if number, err := decimal.Scan(word); err == nil {
			return number.Append(dst), end
		}
	}
	return append(dst, word...), end
}

func appendElements(dst []byte, doc string, at, depth int) ([]byte, int) {
	dst = append(dst, '[')
	if next, end := jsontext.Token(doc, at+1); next == ']' {
		return append(dst, ']'), end + 1
	}
	for {
		dst, at = appendValue(dst, doc, at+1, depth)
		var next byte
		if next, at = jsontext.Token(doc, at); next == ']' {
			return append(dst, ']'), at + 1
		} else if next != ',' {
			return dst, jsontext.Malformed
		}
		dst = append(dst, separator...)
	}
}

// member is a key, and where it and its value were written, with a separator after them.
type member struct {
	key      string
	from, to int
}

func compareKeys(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}

func appendMembers(dst []byte, doc string, at, depth int) ([]byte, int) {
	const usualMembers = 12
	dst = append(dst, '{')
	if next, end := jsontext.Token(doc, at+1); next == '}' {
		return append(dst, '}'), end + 1
	}
	members := make([]member, 0, usualMembers)
	for next := byte(','); next != '}'; {
		if next != ',' {
			return dst, jsontext.Malformed
		}
		m := member{from: len(dst)}
		_, at = jsontext.Token(doc, at+1)
		dst, m.key, at = appendString(dst, doc, at)
		if next, at = jsontext.Token(doc, at); next != ':' {
			return dst, jsontext.Malformed
		}
		dst, at = appendValue(append(dst, ':', ' '), doc, at+1, depth)
		dst = append(dst, separator...)
		m.to = len(dst)
		members = append(members, m)
		next, at = jsontext.Token(doc, at)
	}
	return closeObject(dst, members), at + 1
}

// closeObject puts the members that end dst in order, and keeps the last of each key.
func closeObject(dst []byte, members []member) []byte {
	inOrder := true
	for i := 1; i < len(members) && inOrder; i++ {
		inOrder = compareKeys(members[i-1].key, members[i].key) < 0
	}
	if !inOrder {
		start, end := members[0].from, len(dst)
		sortMembers(members)
		for i, m := range members {
			if i+1 == len(members) || members[i+1].key != m.key {
				dst = append(dst, dst[m.from:m.to]...)
			}
		}
		dst = append(dst[:start], dst[end:]...)
	}
	return append(dst[:len(dst)-len(separator)], '}')
}

// sortMembers is stable. Few members are spared the calls of a general sort.
func sortMembers(members []member) {
	const few = 24
	if len(members) > few {
		slices.SortStableFunc(members, func(a, b member) int { return compareKeys(a.key, b.key) })
		return
	}
	for i := 1; i < len(members); i++ {
		m := members[i]
		at := i
		for ; at > 0 && len(members[at-1].key) >= len(m.key) && compareKeys(members[at-1].key, m.key) > 0; at-- {
			members[at] = members[at-1]
		}
		members[at] = m
	}
}

// AppendArray writes documents as a jsonb array.
func AppendArray(dst []byte, elements iter.Seq[string]) []byte {
	dst = append(dst, '[')
	before := ""
	for element := range elements {
		dst = AppendNormal(append(dst, before...), element)
		before = separator
	}
	return append(dst, ']')
}

// AppendObject writes pairs as a jsonb object. The last value of a key wins.
func AppendObject(dst []byte, pairs []jsontext.Pair) []byte {
	if len(pairs) == 0 {
		return append(dst, "{}"...)
	}
	dst = append(dst, '{')
	members := make([]member, len(pairs))
	for i, pair := range pairs {
		from := len(dst)
		dst = append(jsontext.AppendQuoted(dst, pair.Key), ": "...)
		dst = append(AppendNormal(dst, pair.Value), separator...)
		members[i] = member{pair.Key, from, len(dst)}
	}
	return closeObject(dst, members)
}
