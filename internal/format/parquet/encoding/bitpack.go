// Package encoding holds Parquet's value encodings, as functions of bytes alone.
//
// Levels and dictionary codes use the Hybrid encoding, a sequence of runs:
//
//	varint(count<<1)      value          count repeats of one value
//	varint(groups<<1 | 1) packed bytes   groups of 8 values, lowest bit first
//
// It is decoded a batch at a time. The rarer encodings are rewritten as PLAIN a
// page at a time, so that the reader has only two paths to keep fast.
package encoding

import (
	"encoding/binary"
	"errors"
)

// ErrTruncated says that a page holds fewer values than its header promises.
var ErrTruncated = errors.New("a page ends early")

// bitsAt returns the width bits from a bit position. Bytes past the end read as zero.
func bitsAt(src []byte, position, width int) uint64 {
	var window [9]byte
	copy(window[:], src[min(position/8, len(src)):])
	shift := position % 8
	value := binary.LittleEndian.Uint64(window[:])>>shift | uint64(window[8])<<(64-shift)
	return value & (1<<width - 1)
}

// unpack fills dst with the packed values from index first on, and returns the highest.
func unpack(dst []int32, src []byte, first, width int) uint32 {
	if first%8 == 0 && len(dst)%8 == 0 {
		if done, highest := unpackGroups(dst, src[first/8*width:], width); done == len(dst) {
			return highest
		}
	}
	head := min(-first&7, len(dst))
	highest := unpackPortable(dst[:head], src, first, width)
	done, bodyHighest := unpackGroups(dst[head:], src[min((first+head)/8*width, len(src)):], width)
	done += head
	return max(highest, bodyHighest, unpackPortable(dst[done:], src, first+done, width))
}

func unpackPortable(dst []int32, src []byte, first, width int) uint32 {
	var highest uint32
	mask := uint64(1)<<width - 1
	position := uint(first * width)
	for i := range dst {
		var value uint32
		if at := position / 8; at+8 <= uint(len(src)) {
			value = uint32(binary.LittleEndian.Uint64(src[at:]) >> (position % 8) & mask)
		} else {
			value = uint32(bitsAt(src, int(position), width))
		}
		dst[i], highest = int32(value), max(highest, value)
		position += uint(width)
	}
	return highest
}

// appendPacked packs values, padding them with zeros to a multiple of 8.
func appendPacked(dst []byte, values []int32, width int) []byte {
	size := (len(values) + 7) / 8 * width
	start := len(dst)
	dst = append(dst, make([]byte, size+8)...)
	out := dst[start:]
	var pending uint64
	var bits uint
	for _, value := range values {
		pending |= uint64(uint32(value)) << (bits & 63)
		bits += uint(width)
		if bits >= 64 {
			binary.LittleEndian.PutUint64(out, pending)
			bits -= 64
			out = out[8:]
			pending = uint64(uint32(value)) >> ((uint(width) - bits) & 63)
		}
	}
	binary.LittleEndian.PutUint64(out, pending)
	return dst[:start+size]
}

// AppendPackedBools appends booleans in the PLAIN encoding, a bit each.
func AppendPackedBools(dst []byte, values []int32) []byte { return appendPacked(dst, values, 1) }

// ExpandBits appends the first count bits of src as a byte each.
func ExpandBits(dst, src []byte, count int) []byte {
	for i := range min(count, 8*len(src)) {
		dst = append(dst, src[i/8]>>(i%8)&1)
	}
	return dst
}
