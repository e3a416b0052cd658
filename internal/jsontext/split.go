package jsontext

import (
	"strconv"
	"strings"
)

// Splitter checks an object and finds its members, in one pass. Its methods
// take the offset of what they read, and return the offset after it.
type Splitter struct {
	Members []Pair
	// HasEscapes says whether a backslash was seen in the object.
	HasEscapes bool
}

// Split reads the object at an offset.
func (s *Splitter) Split(text string, at int) int {
	s.Members = s.Members[:0]
	s.HasEscapes = false
	if byteAt(text, at) != '{' {
		return Malformed
	}
	return s.object(text, at, 1)
}

func (s *Splitter) object(text string, at, depth int) int {
	c, at := Token(text, at+1)
	if c == '}' {
		return at + 1
	}
	for c == '"' {
		keyFrom := at
		keyTo := s.quoted(text, at)
		if c, at = Token(text, keyTo); c != ':' {
			break
		}
		first, from := Token(text, at+1)
		at = s.value(text, first, from, depth)
		if at != Malformed && depth == 1 {
			key := text[keyFrom+1 : keyTo-1]
			if s.HasEscapes {
				key = Unquote(text[keyFrom:keyTo])
			}
			s.Members = append(s.Members, Pair{Key: key, Value: text[from:at]})
		}
		if c, at = Token(text, at); c == '}' {
			return at + 1
		} else if c != ',' {
			break
		}
		c, at = Token(text, at+1)
	}
	return Malformed
}

func (s *Splitter) array(text string, at, depth int) int {
	c, at := Token(text, at+1)
	if c == ']' {
		return at + 1
	}
	for {
		if c, at = Token(text, s.value(text, c, at, depth)); c == ']' {
			return at + 1
		} else if c != ',' {
			return Malformed
		}
		c, at = Token(text, at+1)
	}
}

// value reads the value whose first byte is c, within depth containers.
func (s *Splitter) value(text string, c byte, at, depth int) int {
	switch {
	case c == '"':
		return s.quoted(text, at)
	case c <= '9':
		if end := NumberEnd(text, at); end != Malformed {
			return end
		}
	case c == '{' && depth < MaxDepth:
		return s.object(text, at, depth+1)
	case c == '[' && depth < MaxDepth:
		return s.array(text, at, depth+1)
	case strings.HasPrefix(text[at:], "null"), strings.HasPrefix(text[at:], "true"):
		return at + len("true")
	case strings.HasPrefix(text[at:], "false"):
		return at + len("false")
	}
	// Python writes these where JSON has no number.
	for _, word := range [...]string{"NaN", "Infinity", "-Infinity"} {
		if strings.HasPrefix(text[at:], word) {
			return at + len(word)
		}
	}
	return Malformed
}

func (s *Splitter) quoted(text string, at int) int {
	for at++; ; at += 2 {
		at = plainRunEnd(text, at)
		if byteAt(text, at) == '"' {
			return at + 1
		} else if byteAt(text, at) != '\\' {
			return Malformed
		}
		s.HasEscapes = true
		if c := byteAt(text, at+1); c == 'u' && at+6 <= len(text) && isHex(text[at+2:at+6]) {
			at += 4
		} else if strings.IndexByte(`"\/bfnrt`, c) < 0 {
			return Malformed
		}
	}
}

func isHex(text string) bool {
	_, err := strconv.ParseUint(text, 16, 16)
	return err == nil
}
