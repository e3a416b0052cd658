package delta

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/internal/jsontext"
)

// members are those that are not understood, kept to be written back.
type members []jsontext.Pair

// membersBesides returns the members of an object that are not among the known.
func membersBesides(object string, known ...string) members {
	var others members
	for key, value := range jsontext.Members(object) {
		if !slices.Contains(known, key) {
			others = append(others, jsontext.Pair{Key: key, Value: value})
		}
	}
	return others
}

// closeObject ends an open object with the members.
func (m members) closeObject(b []byte) []byte {
	for _, other := range m {
		b = append(jsontext.AppendKey(b, other.Key), other.Value...)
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

// parseCount reads a whole number that is not negative.
func parseCount(text string) (int64, bool) {
	if text == "" {
		return 0, false
	}
	n, err := strconv.ParseInt(text, 10, 64)
	return n, err == nil && n >= 0
}

// fieldNames returns the members that a struct has fields for.
func fieldNames[T any]() []string {
	var names []string
	for field := range reflect.TypeFor[T]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			names = append(names, name)
		}
	}
	return names
}
