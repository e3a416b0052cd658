// Package logjson has what the JSON of a Delta log needs beyond scanning: above all, keeping
// the members of an object that are not understood, so that they can be written back.
package logjson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/internal/jsontext"
)

// Members are those that are not understood, kept to be written back.
type Members []jsontext.Pair

// Besides returns the members of an object that are not among the known.
func Besides(object string, known ...string) Members {
	var others Members
	for key, value := range jsontext.Members(object) {
		if !slices.Contains(known, key) {
			others = append(others, jsontext.Pair{Key: key, Value: value})
		}
	}
	return others
}

// CloseObject ends an open object with the members.
func (m Members) CloseObject(b []byte) []byte {
	for _, other := range m {
		b = append(jsontext.AppendKey(b, other.Key), other.Value...)
	}
	return append(b, '}')
}

// MarshalLine is json.Marshal with a line's end, and with < and > as they are.
func MarshalLine[T any](value T) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return line.Bytes(), err
}

// ParseCount reads a whole number that is not negative.
func ParseCount(text string) (int64, bool) {
	if text == "" {
		return 0, false
	}
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil && n >= 0
}

// FieldNames returns the members that a struct has fields for.
func FieldNames[T any]() []string {
	var names []string
	for field := range reflect.TypeFor[T]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}
