package delta

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"

	"github.com/deltasql/deltasql/internal/jsontext"
)

func jsonMember(text string, path ...string) string { return jsontext.Find(text, path...) }

func jsonMembers(object string) iter.Seq2[string, string] { return jsontext.Members(object) }

func jsonString(value string) (string, bool) { return jsontext.String(value) }

func jsonText(value string) string { return jsontext.Unquote(value) }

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
