package json

import (
	"math/bits"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/internal/expr/jsontext"
)

const (
	// malformed stands for the offset after text that is not JSON.
	malformed = -1
	// maxDepth is the limit of encoding/json, which explains what is malformed.
	maxDepth = 10_000
)

// splitter checks an object and finds its members, in one pass. Its methods
// take the offset of what they read, and return the offset after it.
type splitter struct {
	members []jsontext.Pair
	// hasEscapes says whether a backslash was seen in the object.
	hasEscapes bool
}

// split reads the object at an offset.
func (s *splitter) split(text string, at int) int {
	s.members, s.hasEscapes = s.members[:0], false
	if byteAt(text, at) != '{' {
		return malformed
	}
	return s.object(text, at, 1)
}

// byteAt returns 0 beyond the text, and at the malformed offset.
func byteAt(text string, at int) byte {
	if uint(at) < uint(len(text)) {
		return text[at]
	}
	return 0
}

// token returns the first byte from an offset on that is not blank, and where it is.
func token(text string, at int) (byte, int) {
	for ; ; at++ {
		if c := byteAt(text, at); c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c, at
		}
	}
}

func (s *splitter) object(text string, at, depth int) int {
	c, at := token(text, at+1)
	if c == '}' {
		return at + 1
	}
	for c == '"' {
		keyFrom := at
		keyTo := s.quoted(text, at)
		if c, at = token(text, keyTo); c != ':' {
			break
		}
		first, from := token(text, at+1)
		at = s.value(text, first, from, depth)
		if at != malformed && depth == 1 {
			key := text[keyFrom+1 : keyTo-1]
			if s.hasEscapes {
				key = jsontext.Unquote(text[keyFrom:keyTo])
			}
			s.members = append(s.members, jsontext.Pair{Key: key, Value: text[from:at]})
		}
		if c, at = token(text, at); c == '}' {
			return at + 1
		} else if c != ',' {
			break
		}
		c, at = token(text, at+1)
	}
	return malformed
}

func (s *splitter) array(text string, at, depth int) int {
	c, at := token(text, at+1)
	if c == ']' {
		return at + 1
	}
	for {
		if c, at = token(text, s.value(text, c, at, depth)); c == ']' {
			return at + 1
		} else if c != ',' {
			return malformed
		}
		c, at = token(text, at+1)
	}
}

// value reads the value whose first byte is c, within depth containers.
func (s *splitter) value(text string, c byte, at, depth int) int {
	switch {
	case c == '"':
		return s.quoted(text, at)
	case c <= '9':
		if end := number(text, at); end != malformed {
			return end
		}
	case c == '{' && depth < maxDepth:
		return s.object(text, at, depth+1)
	case c == '[' && depth < maxDepth:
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
	return malformed
}

func (s *splitter) quoted(text string, at int) int {
	for at++; ; at += 2 {
		at = plainRunEnd(text, at)
		if byteAt(text, at) == '"' {
			return at + 1
		} else if byteAt(text, at) != '\\' {
			return malformed
		}
		s.hasEscapes = true
		if c := byteAt(text, at+1); c == 'u' && at+6 <= len(text) && isHex(text[at+2:at+6]) {
			at += 4
		} else if strings.IndexByte(`"\/bfnrt`, c) < 0 {
			return malformed
		}
	}
}

func isHex(text string) bool {
	_, err := strconv.ParseUint(text, 16, 16)
	return err == nil
}

// plainRunEnd finds the next quote, backslash or control character, eight bytes at a time.
func plainRunEnd(text string, at int) int {
	const ones = 0x0101010101010101
	for ; at+8 <= len(text); at += 8 {
		b := text[at : at+8]
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// A subtraction sets the high bit of the first byte that it takes below zero.
		below := ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones) | (word - ones*' ')
		if found := below &^ word & (ones * 0x80); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

func number(text string, at int) int {
	if byteAt(text, at) == '-' {
		at++
	}
	if byteAt(text, at) == '0' {
		at++
	} else {
		at = digits(text, at)
	}
	if byteAt(text, at) == '.' {
		at = digits(text, at+1)
	}
	if c := byteAt(text, at); c != 'e' && c != 'E' {
		return at
	}
	if sign := byteAt(text, at+1); sign == '+' || sign == '-' {
		at++
	}
	return digits(text, at+1)
}

// digits reads one or more.
func digits(text string, from int) int {
	at := from
	for byteAt(text, at)-'0' <= 9 {
		at++
	}
	if at == from {
		return malformed
	}
	return at
}
