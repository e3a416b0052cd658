package codec

import (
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
type element struct{ length, offsetBase, offsetMask, _ uint16 }

var elements = func() (table [256]element) {
	for tag := range uint16(256) {
		switch length := tag>>2 + 1; {
		case tag&3 == tagLiteral && length <= longestShortLiteral:
			table[tag] = element{length: length, offsetBase: length}
		case tag&3 == tagCopy1:
			table[tag] = element{length: tag>>2&7 + 4, offsetBase: tag >> 5 << 8, offsetMask: 0xff}
		case tag&3 == tagCopy2:
			table[tag] = element{length: length, offsetMask: 0xffff}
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

// decodeSnappy fills dst, whose length is the one that src states.
func decodeSnappy(dst, src []byte) error {
	_, s := binary.Uvarint(src)
	d := 0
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
	if s += 1 + extraSize; s > len(src) {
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
		length, extra = int(elements[tag].length), extra+int(elements[tag].offsetBase)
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
