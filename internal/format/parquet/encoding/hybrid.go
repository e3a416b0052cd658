package encoding

import (
	"encoding/binary"
	"errors"
	"math"
	"unsafe"
)

// MaxHybridWidth is the most bits that a level or a dictionary code has.
const MaxHybridWidth = 32

var errOutOfRange = errors.New("a level or dictionary code is out of range")

// Hybrid decodes levels or dictionary codes.
type Hybrid struct {
	data  []byte
	at    int // where the next run starts
	width int
	limit uint32 // every value must be below it

	left     int // values left in the current run
	isPacked bool
	repeated uint32 // the value of a repeating run
	start    int    // where a packed run's bytes start
	next     int    // and the index of its next value
}

// NewHybrid decodes values of width bits that must be less than limit.
func NewHybrid(data []byte, width, limit int) Hybrid {
	return Hybrid{data: data, width: width, limit: uint32(limit)}
}

func (h *Hybrid) nextRun() error {
	if h.at >= len(h.data) {
		return ErrTruncated
	}
	header, n := uint64(h.data[h.at]), 1
	if header >= 0x80 {
		if header, n = binary.Uvarint(h.data[h.at:]); n <= 0 || header > math.MaxUint32 {
			return ErrTruncated
		}
	}
	h.start = h.at + n
	h.isPacked = header&1 == 1
	h.next = 0
	h.left = int(header >> 1)
	if h.isPacked {
		h.at, h.left = h.start+h.left*h.width, 8*h.left
		if h.at > len(h.data) { // Some writers leave out the last group's padding.
			h.left = 8 * (len(h.data) - h.start) / h.width
		}
		return nil
	}
	size := uint(h.width+7) / 8
	h.at = h.start + int(size)
	if h.at > len(h.data) {
		h.left = 0
		return ErrTruncated
	}
	h.repeated = uint32(wordAt(h.data, 8*uint(h.start)) & (1<<(8*size&63) - 1))
	return nil
}

// Read fills dst.
func (h *Hybrid) Read(dst []int32) error {
	for len(dst) > 0 {
		if h.left == 0 {
			dst = h.readShortRepeats(dst)
			if err := h.nextRun(); err != nil {
				return err
			}
		}
		n := min(h.left, len(dst))
		if n == 0 {
			continue
		}
		highest := h.repeated
		if h.isPacked {
			highest = unpack(dst[:n], h.data[h.start:], h.next, h.width)
			h.next += n
		} else {
			Fill(dst[:n], int32(h.repeated))
		}
		if highest >= h.limit {
			return errOutOfRange
		}
		h.left -= n
		dst = dst[n:]
	}
	return nil
}

// readShortRepeats takes whole repeating runs of under 64 values, and returns the rest of dst.
func (h *Hybrid) readShortRepeats(dst []int32) []int32 {
	const longest = 64
	data, next, size := h.data, h.at, (h.width+7)/8
	mask := uint32(uint64(1)<<(8*size) - 1)
	for next+8 <= len(data) && len(dst) >= longest {
		word := binary.LittleEndian.Uint64(data[next:])
		count, value := int(word&0xff)/2, uint32(word>>8)&mask
		if word&0x81 != 0 || value >= h.limit {
			break
		}
		// Blocks of 16 are written in pairs; what lies beyond the run is overwritten later.
		pair := uint64(value)<<32 | uint64(value)
		pairs := (*[longest / 16][8]uint64)(unsafe.Pointer(&dst[0]))
		for block := 0; 16*block < count; block++ {
			to := &pairs[block&3]
			to[0], to[1], to[2], to[3], to[4], to[5], to[6], to[7] = pair, pair, pair, pair, pair, pair, pair, pair
		}
		dst, next = dst[count:], next+1+size
	}
	h.at = next
	return dst
}

// SkipRepeats consumes the next n values if they are one run of the value.
func (h *Hybrid) SkipRepeats(value int32, n int) bool {
	if h.left == 0 && h.nextRun() != nil {
		return false
	}
	if h.isPacked || h.repeated != uint32(value) || h.left < n {
		return false
	}
	h.left -= n
	return true
}

// Fill sets every element of dst.
func Fill[T any](dst []T, value T) {
	done := min(len(dst), 32)
	for i := range dst[:done] {
		dst[i] = value
	}
	for done < len(dst) {
		done += copy(dst[done:], dst[:done])
	}
}

// AppendHybrid encodes values of width bits.
func AppendHybrid(dst []byte, values []int32, width int) []byte {
	const shortestRun = 16 // A shorter one costs readers more than it saves.
	packedFrom := 0
	for at := 0; at+shortestRun <= len(values); {
		value := values[at]
		end := at + 1
		if value == values[at+shortestRun-1] {
			for end < len(values) && values[end] == value {
				end++
			}
		}
		if end-at < shortestRun {
			at += 8
			continue
		}
		dst = AppendRepeats(appendPackedRun(dst, values[packedFrom:at], width), value, end-at, width)
		at, packedFrom = end, end
	}
	return appendPackedRun(dst, values[packedFrom:], width)
}

// AppendRepeats encodes one repeating run.
func AppendRepeats(dst []byte, value int32, count, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(count)<<1)
	return binary.LittleEndian.AppendUint32(dst, uint32(value))[:len(dst)+(width+7)/8]
}

func appendPackedRun(dst []byte, values []int32, width int) []byte {
	if len(values) == 0 {
		return dst
	}
	return appendPacked(binary.AppendUvarint(dst, uint64(len(values)+7)/8<<1|1), values, width)
}

// LegacyLevels rewrites count levels in the deprecated BIT_PACKED encoding,
// highest bit first, as Hybrid runs. It also returns what follows them.
func LegacyLevels(src []byte, count, width int) (levels, rest []byte, err error) {
	size := (count*width + 7) / 8
	if size > len(src) {
		return nil, nil, ErrTruncated
	}
	values := make([]int32, count)
	for position := range count * width {
		value := &values[position/width]
		*value = *value<<1 | int32(src[position/8]>>(7-position%8)&1)
	}
	return AppendHybrid(nil, values, width), src[size:], nil
}

// ExpandHybridBools appends count booleans in the RLE encoding as a byte each.
func ExpandHybridBools(dst, src []byte, count int) []byte {
	runs := NewHybrid(src[min(4, len(src)):], 1, 2)
	var value [1]int32
	// The count includes NULLs, so the runs may end first.
	for ; count > 0 && runs.Read(value[:]) == nil; count-- {
		dst = append(dst, byte(value[0]))
	}
	return dst
}
