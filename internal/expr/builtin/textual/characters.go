package textual

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/vector"
)

// The loops of this file take text a word of eight bytes at a time.
const (
	wordBytes = 8
	eachByte  = 0x0101010101010101
	highBits  = 0x80 * eachByte
)

func wordAt(s string, at int) uint64 { return binary.LittleEndian.Uint64(vector.BorrowBytes(s)[at:]) }

// continuations counts the bytes of a word that start no character.
func continuations(word uint64) int { return bits.OnesCount64(word &^ (word << 1) & highBits) }

func characterCount(s string) int {
	count := len(s)
	if len(s) < wordBytes {
		for at := range len(s) {
			count -= continuations(uint64(s[at]))
		}
		return count
	}
	at := 0
	for ; at+wordBytes < len(s); at += wordBytes {
		count -= continuations(wordAt(s, at))
	}
	counted := at + wordBytes - len(s)
	return count - continuations(wordAt(s, len(s)-wordBytes)>>(8*counted))
}

func isASCII(s string) bool { return characterCount(s) == len(s) }

func characterOffset(s string, index int64) int {
	if index >= int64(len(s)) {
		return len(s)
	}
	left := int(max(index, 0))
	at := 0
	for ; at+wordBytes <= len(s); at += wordBytes {
		starts := wordBytes - continuations(wordAt(s, at))
		if left < starts && starts == wordBytes {
			return at + left
		}
		if left < starts {
			break
		}
		left -= starts
	}
	for ; at < len(s); at++ {
		if utf8.RuneStart(s[at]) {
			if left == 0 {
				return at
			}
			left--
		}
	}
	return len(s)
}

// offsetFromEnd is where the last n characters start.
func offsetFromEnd(s string, n int64) int {
	at := len(s)
	for ; n > 0 && at > 0; at-- {
		if utf8.RuneStart(s[at-1]) {
			n--
		}
	}
	return at
}

// flipLetters changes the case of the 26 letters from first on, in a word of ASCII.
func flipLetters(word uint64, first byte) uint64 {
	fromFirst := word + uint64(0x80-first)*eachByte
	pastLast := word + uint64(0x80-first-26)*eachByte
	return word ^ (fromFirst&^pastLast&highBits)>>2
}

// changingCase flips ASCII letters without decoding, and starts over if the text has other characters.
func changingCase(first byte, convert func(rune) rune) expr.KernelMaker {
	return define.Of1(func(r *define.Row, s string) string {
		var seen uint64
		b := r.Out.Alloc(len(s))
		if len(s) < wordBytes {
			for at := range b {
				seen |= uint64(s[at])
				b[at] = byte(flipLetters(uint64(s[at]), first))
			}
		} else {
			for next := 0; next < len(s); next += wordBytes {
				at := min(next, len(s)-wordBytes)
				word := wordAt(s, at)
				seen |= word
				binary.LittleEndian.PutUint64(b[at:], flipLetters(word, first))
			}
		}
		if seen&highBits == 0 {
			return vector.Borrow(b)
		}
		b = r.Buffer()
		for _, c := range s {
			b = utf8.AppendRune(b, convert(c))
		}
		return r.Keep(b)
	})
}

func reverse(r *define.Row, s string) string {
	b := r.Out.Alloc(len(s))
	for at := 0; at < len(s); {
		end := len(s) - at
		if end >= wordBytes && wordAt(s, end-wordBytes)&highBits == 0 {
			binary.BigEndian.PutUint64(b[at:], wordAt(s, end-wordBytes))
			at += wordBytes
		} else if s[end-1] < utf8.RuneSelf {
			b[at] = s[end-1]
			at++
		} else {
			_, size := utf8.DecodeLastRuneInString(s[:end])
			at += copy(b[at:], s[end-size:end])
		}
	}
	return vector.Borrow(b)
}

// replaceByte takes text of at least a word.
func replaceByte(r *define.Row, s string, old, replacement byte) string {
	const lowBits = 0x7f * eachByte
	b := r.Out.Alloc(len(s))
	for next := 0; next < len(s); next += wordBytes {
		at := min(next, len(s)-wordBytes)
		word := wordAt(s, at)
		unlike := word ^ uint64(old)*eachByte
		matches := ^(unlike&lowBits + lowBits | unlike) & highBits >> 7
		binary.LittleEndian.PutUint64(b[at:], word^matches*uint64(old^replacement))
	}
	return vector.Borrow(b)
}

// translation is what translate does to each byte, where both of its lists are ASCII.
type translation struct {
	from, to string
	isASCII  bool
	// kept is 1 for a byte that stays, as its image.
	image, kept [256]byte
}

func (t *translation) prepare(from, to string) {
	t.from, t.to = strings.Clone(from), strings.Clone(to)
	t.isASCII = isASCII(from) && isASCII(to)
	for c := range t.image {
		t.image[c], t.kept[c] = byte(c), 1
	}
	// The first mention of a character counts.
	for at := len(from) - 1; at >= 0; at-- {
		t.kept[from[at]] = 0
		if at < len(to) {
			t.image[from[at]], t.kept[from[at]] = to[at], 1
		}
	}
}

func translating(*expr.Env, *expr.Call) expr.KernelMaker {
	var t translation
	return define.Of3(func(r *define.Row, s, from, to string) string {
		if from != t.from || to != t.to {
			t.prepare(from, to)
		}
		if !t.isASCII {
			return translate(r, s, from, to)
		}
		b := r.Out.Alloc(len(s))
		n := 0
		for at := range len(s) {
			b[n] = t.image[s[at]]
			n += int(t.kept[s[at]])
		}
		return vector.Borrow(b[:n])
	})
}
