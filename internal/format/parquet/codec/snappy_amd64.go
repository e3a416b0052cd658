package codec

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sys/cpu"
)

// Pages of numbers compress to literals and copies of a few bytes each. The library branches on each
// one, in an order that no predictor learns, and cannot look at one before it has sized the one before.
//
// This decoder takes a sequence at a time: a copy, with the short literal before it if there is one.
// It first parsed, with vector instructions, the sequence that would start at each byte of a block.
// The step from one to the next is then a single load.

// The low two bits of an element's first byte, its tag.
const (
	tagLiteral = iota
	tagCopy1
	tagCopy2
	tagCopy4
)

const (
	longestShortLiteral = 60
	// slack is how far the kernels may read or write beyond a sequence's start.
	slack     = 96
	blockSize = 1024
)

// sequences describes the sequence that would start at each byte of a block.
//
//nolint:unused // The assembly uses the fields.
type sequences struct {
	// size is what it takes of the block, or zero unless one move makes it, from bytes before its own.
	size [blockSize]uint8
	// Of the length bytes that it makes, up to 8 are the literal's.
	literalLength, length [blockSize]uint8
	// offset is that of the copy, and zero if there is none that the kernel knows.
	offset [blockSize]uint16
	// literal is the block from its second byte on, so that one pointer serves for all.
	literal [blockSize + 32]uint8
}

// parseSequences fills in the first n, rounded up to 32.
//
//go:noescape
func parseSequences(out *sequences, block *byte, n int)

// decodeSequences decodes from dst[d] and block[s], which are below their limits, until either
// reaches its limit or an element is uncommon or invalid.
//
//go:noescape
func decodeSequences(dst, block *byte, d, s, dLimit, sLimit int, parsed *sequences) (nextD, nextS int)

// decodeSnappy fills dst, whose length is the one that src states.
func decodeSnappy(dst, src []byte) error {
	if !cpu.X86.HasAVX2 {
		_, err := s2.Decode(dst, src)
		return err
	}
	var parsed sequences
	_, s := binary.Uvarint(src)
	d, start, end := 0, 0, 0
	for s < len(src) {
		if d < len(dst)-slack && s < len(src)-slack {
			if s >= end {
				start, end = s, min(s+blockSize, len(src)-slack)
				parseSequences(&parsed, &src[start], end-start)
			}
			d, s = decodeSequences(&dst[0], &src[start], d, s-start, len(dst)-slack, end-start, &parsed)
			s += start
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
		length = tag>>2&7 + 4
		extra |= tag >> 5 << 8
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
