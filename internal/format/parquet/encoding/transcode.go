package encoding

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
)

var errBadDelta = errors.New("a DELTA-encoded page is malformed")

// deltaReader consumes the parts of DELTA_BINARY_PACKED, remembering a failure.
type deltaReader struct {
	rest []byte
	bad  bool
}

func (r *deltaReader) uvarint() uint64 {
	value, n := binary.Uvarint(r.rest)
	r.bad = r.bad || n <= 0
	r.rest = r.rest[max(n, 0):]
	return value
}

func (r *deltaReader) varint() int64 {
	zigzag := r.uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

func (r *deltaReader) take(n int) []byte {
	n = min(n, len(r.rest))
	taken := r.rest[:n]
	r.rest = r.rest[n:]
	return taken
}

// deltaIntegers decodes at most limit integers, and returns the bytes after them.
func deltaIntegers(src []byte, limit int) ([]int64, []byte, error) {
	r := deltaReader{rest: src}
	blockSize := r.uvarint()
	miniblocks := r.uvarint()
	count := r.uvarint()
	value := r.varint()
	if r.bad || count > uint64(limit) || blockSize > math.MaxInt32 || miniblocks == 0 || miniblocks > blockSize {
		return nil, nil, errBadDelta
	}
	perMiniblock := int(blockSize / miniblocks)
	values := append(make([]int64, 0, min(count, 1<<16)), value)[:min(count, 1)]
	for len(values) < int(count) {
		least := r.varint()
		for _, width := range r.take(int(miniblocks)) {
			n := min(perMiniblock, int(count)-len(values))
			if n == 0 {
				break
			}
			packed := r.take(perMiniblock * int(width) / 8)
			if width > 64 || n*int(width) > 8*len(packed) {
				return nil, nil, errBadDelta
			}
			for i := range n {
				value += least + int64(bitsAt(packed, i*int(width), int(width)))
				values = append(values, value)
			}
		}
		if r.bad {
			return nil, nil, errBadDelta
		}
	}
	return values, r.rest, nil
}

// DeltaIntegers appends at most limit DELTA_BINARY_PACKED integers of 4 or 8 bytes as PLAIN.
func DeltaIntegers(dst, src []byte, limit, size int) ([]byte, error) {
	values, _, err := deltaIntegers(src, limit)
	for _, value := range values {
		dst = binary.LittleEndian.AppendUint64(dst, uint64(value))[:len(dst)+size]
	}
	return dst, err
}

// DeltaLengthStrings appends at most limit DELTA_LENGTH_BYTE_ARRAY values as PLAIN.
func DeltaLengthStrings(dst, src []byte, limit int) ([]byte, error) {
	lengths, text, err := deltaIntegers(src, limit)
	if err != nil {
		return nil, err
	}
	return joinStrings(dst, make([]int64, len(lengths)), lengths, text, true)
}

// DeltaStrings appends at most limit DELTA_BYTE_ARRAY values as PLAIN, which has
// lengths unless the values are of a fixed size.
func DeltaStrings(dst, src []byte, limit int, withLengths bool) ([]byte, error) {
	prefixes, rest, err := deltaIntegers(src, limit)
	if err != nil {
		return nil, err
	}
	suffixes, text, err := deltaIntegers(rest, limit)
	if err != nil || len(suffixes) != len(prefixes) {
		return nil, errBadDelta
	}
	return joinStrings(dst, prefixes, suffixes, text, withLengths)
}

// joinStrings builds each value from a prefix of the one before and a suffix out of text.
func joinStrings(dst []byte, prefixes, suffixes []int64, text []byte, withLengths bool) ([]byte, error) {
	var previous []byte
	for i := range prefixes {
		prefix, suffix := int(uint32(prefixes[i])), int(uint32(suffixes[i]))
		if prefix > len(previous) || suffix > len(text) || len(dst) > math.MaxInt32 {
			return nil, errBadDelta
		}
		if withLengths {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(prefix+suffix))
		}
		start := len(dst)
		dst = append(append(dst, previous[:prefix]...), text[:suffix]...)
		previous, text = dst[start:], text[suffix:]
	}
	return dst, nil
}

// JoinStreams appends BYTE_STREAM_SPLIT values of the size as PLAIN.
func JoinStreams(dst, src []byte, size int) ([]byte, error) {
	if len(src)%size != 0 {
		return nil, ErrTruncated
	}
	start, count := len(dst), len(src)/size
	dst = slices.Grow(dst, len(src))[:start+len(src)]
	for stream := range size {
		for i, b := range src[stream*count : (stream+1)*count] {
			dst[start+i*size+stream] = b
		}
	}
	return dst, nil
}

// SplitStrings fills dst with views of PLAIN values, and returns the bytes after them.
func SplitStrings(dst []string, src string) (string, error) {
	at := 0
	for i := range dst {
		if at+4 > len(src) {
			return "", ErrTruncated
		}
		prefix := src[at : at+4]
		end := at + 4 + int(uint32(prefix[0])|uint32(prefix[1])<<8|uint32(prefix[2])<<16|uint32(prefix[3])<<24)
		if end > len(src) {
			return "", ErrTruncated
		}
		dst[i], at = src[at+4:end], end
	}
	return src[at:], nil
}
