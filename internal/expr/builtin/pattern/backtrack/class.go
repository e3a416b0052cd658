package backtrack

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// byteSet holds bytes, and textEnd.
type byteSet [5]uint64

const textEnd = 256

var (
	anything = byteSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0), 1}
	onlyEnd  = byteSet{4: 1}
)

func (s *byteSet) add(b int)      { s[b/64] |= 1 << (b % 64) }
func (s *byteSet) has(b int) bool { return s[uint(b)/64]>>(uint(b)%64)&1 != 0 }

// admits reports whether the set has what comes next in a text.
func (s *byteSet) admits(text string, at int) bool {
	if at < len(text) {
		return s.has(int(text[at]))
	}
	return s.has(textEnd)
}

func (s *byteSet) union(other byteSet) byteSet {
	for i, word := range s {
		other[i] |= word
	}
	return other
}

func (s *byteSet) meets(other byteSet) bool {
	for i, word := range s {
		if other[i]&word != 0 {
			return true
		}
	}
	return false
}

// class is a set of characters.
type class struct {
	// bytes has the members in ASCII, and all other bytes too if every other character is a member.
	bytes [256]bool
	// ranges are pairs of bounds. They are kept if only some characters beyond ASCII are members.
	ranges []rune
	first  byteSet
	// outsiders counts the bytes that bytes lacks, and outsider is the last of them.
	outsiders int
	outsider  byte
}

// classOf returns nil unless an expression matches one character.
func classOf(re *syntax.Regexp) *class {
	switch {
	case re.Op == syntax.OpCharClass:
		return newClass(re.Rune)
	case re.Op == syntax.OpAnyChar:
		return newClass([]rune{0, unicode.MaxRune})
	case re.Op == syntax.OpAnyCharNotNL:
		return newClass([]rune{0, '\n' - 1, '\n' + 1, unicode.MaxRune})
	case re.Op != syntax.OpLiteral || len(re.Rune) != 1:
		return nil
	}
	c := re.Rune[0]
	ranges := []rune{c, c}
	for other := unicode.SimpleFold(c); re.Flags&syntax.FoldCase != 0 && other != c; other = unicode.SimpleFold(other) {
		ranges = append(ranges, other, other)
	}
	slices.Sort(ranges)
	return newClass(ranges)
}

func newClass(ranges []rune) *class {
	c := &class{}
	var someWide, allWide bool
	for pair := range slices.Chunk(ranges, 2) {
		for b := pair[0]; b <= min(pair[1], unicode.MaxASCII); b++ {
			c.bytes[b] = true
		}
		someWide = pair[1] > unicode.MaxASCII
		allWide = pair[0] <= utf8.RuneSelf && pair[1] == unicode.MaxRune
	}
	if someWide && !allWide {
		c.ranges = ranges
	}
	for b := range c.bytes {
		wide := b > unicode.MaxASCII
		c.bytes[b] = c.bytes[b] || wide && allWide
		if c.bytes[b] || wide && someWide {
			c.first.add(b)
		}
		if !c.bytes[b] {
			c.outsiders++
			c.outsider = byte(b)
		}
	}
	return c
}

// sizeAt is the length of the member at a position, or 0 if there is none.
func (c *class) sizeAt(text string, at int) int {
	if at < len(text) && text[at] >= utf8.RuneSelf {
		return c.wideSize(text[at:])
	}
	if at < len(text) && c.bytes[text[at]] {
		return 1
	}
	return 0
}

func (c *class) wideSize(text string) int {
	r, size := utf8.DecodeRuneInString(text)
	if place, isBound := slices.BinarySearch(c.ranges, r); c.bytes[utf8.RuneSelf] || isBound || place%2 == 1 {
		return size
	}
	return 0
}

// skip passes over up to some members, and returns how many it lacked.
func (c *class) skip(text string, at, members int) (end, lacked int) {
	if c.ranges == nil && !c.bytes[utf8.RuneSelf] {
		for ; members > 0 && at < len(text) && c.bytes[text[at]]; members-- {
			at++
		}
		return at, members
	}
	for ; members > 0; members-- {
		size := c.sizeAt(text, at)
		if size == 0 {
			break
		}
		at += size
	}
	return at, members
}

// skipAll passes over all members.
func (c *class) skipAll(text string, at int) int {
	if c.outsiders <= 1 {
		if c.outsiders == 1 {
			if length := strings.IndexByte(text[at:], c.outsider); length >= 0 {
				return at + length
			}
		}
		return len(text)
	}
	for {
		for at < len(text) && c.bytes[text[at]] {
			at++
		}
		if c.ranges == nil {
			return at
		}
		size := c.sizeAt(text, at)
		if size == 0 {
			return at
		}
		at += size
	}
}
