package codec

import (
	"cmp"
	"encoding/binary"

	"github.com/klauspost/compress/s2"
)

// Pages of numbers compress to literals and copies of a few bytes each, in an
// order that no branch predictor learns. The library branches on each one; this
// decoder does not, and is about twice as fast on them.

// The low two bits of an element's first byte, its tag.
const (
	tagLiteral = iota
	tagCopy1
	tagCopy2
	tagCopy4
)

const (
	longestShortLiteral = 60
	// slack is how far the kernel may read or write beyond an element's start.
	slack = 66
	// uncommon is a length that sends an element to decodeElement.
	uncommon = 1 << 15
)

// element is what a tag says. A copy's offset is the next two bytes, masked, plus
// offsetBase. A literal has a made-up offset that passes the kernel's checks.
type element struct{ length, offsetBase, offsetMask, size uint16 }

var elements = func() (table [256]element) {
	for tag := range uint16(256) {
		switch length := tag>>2 + 1; {
		case tag&3 == tagLiteral && length <= longestShortLiteral:
			table[tag] = element{length: length, offsetBase: length, size: 1 + length}
		case tag&3 == tagCopy1:
			table[tag] = element{length: tag>>2&7 + 4, offsetBase: tag >> 5 << 8, offsetMask: 0xff, size: 2}
		case tag&3 == tagCopy2:
			table[tag] = element{length: length, offsetMask: 0xffff, size: 3}
		default:
			table[tag] = element{length: uncommon}
		}
	}
	return table
}()

// decodeCommon decodes from d and s, which are below their limits, until either
// reaches its limit or an element is uncommon or invalid.
//
//go:noescape
func decodeCommon(dst, src *byte, d, s, dLimit, sLimit int, table *[256]element) (nextD, nextS int)

// decodeCommonPair decodes an element of each stream in every round. If one is
// uncommon or invalid, it stops there and returns 1 for a or 2 for b.
//
//go:noescape
func decodeCommonPair(a, b *stream, rounds int, table *[256]element) (stuck int)

// stream is a page that is decoded up to dst[d] and src[s].
type stream struct {
	dst, src []byte
	d, s     int
}

func newStream(dst, src []byte) stream {
	_, s := binary.Uvarint(src)
	return stream{dst: dst, src: src, s: s}
}

// decodeSnappy fills dst, whose length is the one that src states.
func decodeSnappy(dst, src []byte) error { return newStream(dst, src).finish() }

// decodeSnappyPair is decodeSnappy for two pages. An element's place follows from
// the one before it, so the processor can overlap only those of different pages.
func decodeSnappyPair(first, second Page) error {
	streams := [2]stream{newStream(first.Dst, first.Src), newStream(second.Dst, second.Src)}
	a, b := &streams[0], &streams[1]
	for rounds := min(a.safeRounds(), b.safeRounds()); rounds > 0; rounds = min(a.safeRounds(), b.safeRounds()) {
		if stuck := decodeCommonPair(a, b, rounds, &elements); stuck > 0 {
			x, ok := &streams[stuck-1], false
			if x.d, x.s, ok = decodeElement(x.dst, x.src, x.d, x.s); !ok {
				return s2.ErrCorrupt
			}
		}
	}
	return cmp.Or(a.finish(), b.finish())
}

// safeRounds is how many common elements can be decoded without looking at the limits.
func (x *stream) safeRounds() int { return min(len(x.dst)-x.d, len(x.src)-x.s) / slack }

func (x stream) finish() error {
	dst := x.dst
	src := x.src
	d := x.d
	s := x.s
	for s < len(src) {
		if d < len(dst)-slack && s < len(src)-slack {
			d, s = decodeCommon(&dst[0], &src[0], d, s, len(dst)-slack, len(src)-slack, &elements)
		}
		var ok bool
		if d, s, ok = decodeElement(dst, src, d, s); !ok {
			return s2.ErrCorrupt
		}
	}
	if d != len(dst) {
		return errWrongSize
	}
	return nil
}

// decodeElement decodes any one element, and checks everything.
func decodeElement(dst, src []byte, d, s int) (nextD, nextS int, ok bool) {
	tag := int(src[s])
	kind, length := tag&3, tag>>2+1
	extraSize := [...]int{tagLiteral: max(length-longestShortLiteral, 0), tagCopy1: 1, tagCopy2: 2, tagCopy4: 4}[kind]
	s += 1 + extraSize
	if s > len(src) {
		return 0, 0, false
	}
	extra := 0
	for i := range extraSize {
		extra = extra<<8 | int(src[s-1-i])
	}
	switch {
	case kind == tagLiteral && extraSize > 0:
		length = extra + 1
	case kind == tagCopy1:
		length = int(elements[tag].length)
		extra = extra + int(elements[tag].offsetBase)
	}
	end := d + length
	if kind == tagLiteral {
		if end > len(dst) || s+length > len(src) {
			return 0, 0, false
		}
		return end, s + copy(dst[d:end], src[s:]), true
	}
	if end > len(dst) || extra == 0 || extra > d {
		return 0, 0, false
	}
	for from := d - extra; d < end; { // A copy that overlaps its source repeats it.
		d += copy(dst[d:end], dst[from:d])
	}
	return end, s, true
}
