package delta

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/expr/jsontext"
)

// The functions here pick values out of JSON text without decoding the rest or
// allocating, which is what makes statistics cheap to read one column at a time.
// Malformed text yields no value.

// jsonMember returns the text of the value at a path of object keys, or "".
func jsonMember(text string, path ...string) string {
	for _, want := range path {
		found := ""
		for key, value := range jsonMembers(text) {
			if key == want {
				found = value
				break
			}
		}
		text = found
	}
	return text
}

// jsonMembers yields the keys of an object with the text of their values.
func jsonMembers(object string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		rest, more := strings.CutPrefix(skipSpace(object), "{")
		for more {
			var quoted, value string
			quoted, rest = cutJSONValue(rest)
			key, isString := jsonString(quoted)
			if rest, more = strings.CutPrefix(rest, ":"); !more || !isString {
				return
			}
			if value, rest = cutJSONValue(rest); rest == "" || !yield(key, value) {
				return
			}
			rest, more = strings.CutPrefix(rest, ",")
		}
	}
}

// cutJSONValue splits off the first value and the space around it.
func cutJSONValue(s string) (value, rest string) {
	s = skipSpace(s)
	if n := plainLength(s); n > 0 {
		return s[:n], skipSpace(s[n:])
	}
	value, rest = jsontext.CutValue(s)
	return value, skipSpace(rest)
}

// plainLength is the length of a leading string or flat object without escapes, or else 0.
// Those are most of all statistics, and are found by searches that take many bytes at a time.
func plainLength(s string) int {
	if s == "" || s[0] != '"' && s[0] != '{' {
		return 0
	}
	closing := s[0]
	if closing == '{' {
		closing = '}'
	}
	end := strings.IndexByte(s[1:], closing) + 1
	if end == 0 {
		return 0
	}
	inside := s[1:end]
	if strings.IndexByte(inside, '\\') >= 0 ||
		closing == '}' && (strings.IndexByte(inside, '{') >= 0 || strings.Count(inside, `"`)%2 != 0) {
		return 0
	}
	return end + 1
}

func skipSpace(s string) string {
	for s != "" && s[0] <= ' ' {
		s = s[1:]
	}
	return s
}

// jsonString decodes a JSON string.
func jsonString(value string) (string, bool) {
	if len(value) < 2 || value[0] != '"' || value[len(value)-1] != '"' {
		return "", false
	}
	if strings.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1], true
	}
	var s string
	err := json.Unmarshal([]byte(value), &s)
	return s, err == nil
}

// jsonText is a string's content, and any other value's text.
func jsonText(value string) string {
	if s, ok := jsonString(value); ok {
		return s
	}
	return value
}

// appendComma separates an item from the one before it, if there is one.
func appendComma(b []byte) []byte {
	if last := b[len(b)-1]; last == '{' || last == '[' {
		return b
	}
	return append(b, ',')
}

func appendJSONKey(b []byte, key string) []byte {
	return append(jsontext.AppendQuoted(appendComma(b), key), ':')
}

// member is a key of an object with the text of its value.
type member struct{ key, value string }

// members are those that are not understood, kept to be written back.
type members []member

func membersBesides(object string, known ...string) members {
	var others members
	for key, value := range jsonMembers(object) {
		if !slices.Contains(known, key) {
			others = append(others, member{key, value})
		}
	}
	return others
}

// closeObject ends an open object with the members.
func (m members) closeObject(b []byte) []byte {
	for _, other := range m {
		b = append(appendJSONKey(b, other.key), other.value...)
	}
	return append(b, '}')
}

// marshalLine is json.Marshal with a line's end, and with < and > as they are.
func marshalLine[T any](value T) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return line.Bytes(), err
}

// JSONList spells names or predicates as a commit's parameters hold them: a JSON array in a string.
func JSONList(items []string) string {
	b := []byte{'['}
	for _, item := range items {
		b = jsontext.AppendQuoted(appendComma(b), item)
	}
	return string(append(b, ']'))
}
