// Package jsontext is the one scanner of JSON text. It builds no tree: what it finds is a substring.
//
// scan.go finds where a token or a value ends. On it stand the checker of text of unknown
// origin, which [Valid], the [Splitter] and the [Picker] share, and the functions of this file, which
// pass over what they are not asked for without checking it. They stop where the text is malformed.
package jsontext

import (
	"iter"
	"strings"
)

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

// Elements yields the values of an array.
func Elements(array string) iter.Seq[string] {
	return func(yield func(string) bool) {
		c, at := Token(array, 0)
		for before := byte('['); c == before; before = ',' {
			var value string
			value, at = cutValue(array, at+1)
			if value == "" || !yield(value) {
				return
			}
			c, at = Token(array, at)
		}
	}
}

// Members yields the unquoted keys and the values of an object.
func Members(object string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		c, at := Token(object, 0)
		for before := byte('{'); c == before; before = ',' {
			var key, value string
			key, at = ReadString(object, at+1)
			c, at = Token(object, at)
			if c != ':' {
				return
			}
			value, at = cutValue(object, at+1)
			c, at = Token(object, at)
			if at == len(object) || !yield(key, value) {
				return
			}
		}
	}
}

// Find returns the value at a path of keys, or "". It stops at the first member that has a key.
func Find(doc string, path ...string) string {
	for _, want := range path {
		found := ""
		for key, value := range Members(doc) {
			if key == want {
				found = value
				break
			}
		}
		doc = found
	}
	return doc
}

// Member returns an object's last value of a key, as PostgreSQL does, or "".
func Member(doc, key string) (found string) {
	for name, value := range Members(doc) {
		if name == key {
			found = value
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

// Pair is a member of an object: an unquoted key and a document.
type Pair struct{ Key, Value string }

// Pairs lists the members of an object.
func Pairs(object string) (pairs []Pair) {
	for key, value := range Members(object) {
		pairs = append(pairs, Pair{key, value})
	}
	return pairs
}
