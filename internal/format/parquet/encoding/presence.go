package encoding

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// Presence has a bit for each row of a flat column, set if the row has a value.
// It serves the commonest levels, those of one bit, without widening them.
type Presence struct {
	words        []uint64
	Rows, Values int
}

// Reset empties p, and makes room for that many rows.
func (p *Presence) Reset(rows int) {
	p.words, p.Rows, p.Values = append(p.words[:0], make([]uint64, rows/64+2)...), 0, 0
}

// Read appends n levels of one bit, and returns how many of them are set.
func (p *Presence) Read(h *Hybrid, n int) (int, error) {
	const bitsPerLoad = 56
	at, end, values := uint(p.Rows), uint(p.Rows+n), 0
	for at < end {
		if h.left == 0 {
			if err := h.nextRun(); err != nil {
				return 0, err
			}
		}
		count := uint(min(h.left, int(end-at), bitsPerLoad))
		word := -uint64(h.repeated)
		if h.isPacked {
			word = wordAt(h.data, uint(8*h.start+h.next))
			h.next += int(count)
		} else if h.repeated > 1 {
			return 0, errOutOfRange
		}
		word &= 1<<(count&63) - 1
		p.words[at/64] |= word << (at & 63)
		p.words[at/64+1] = word >> 1 >> (^at & 63)
		at, values, h.left = at+count, values+bits.OnesCount64(word), h.left-int(count)
	}
	p.Rows, p.Values = int(end), p.Values+values
	return values, nil
}

// wordAt returns at least 57 bits from a bit position.
func wordAt(src []byte, position uint) uint64 {
	if at := position / 8; at+8 <= uint(len(src)) {
		return binary.LittleEndian.Uint64(src[at:]) >> (position % 8)
	}
	return bitsAt(src, int(position), 64)
}

func (p *Presence) bytes() []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&p.words[0])), (p.Rows+7)/8)
}

// spreading says, for each byte of a Presence, which rows are NULL and which value each takes.
type spreading struct {
	nulls [8]bool
	lanes [8]uint8
}

var spreadings = func() (table [256]spreading) {
	for mask := range table {
		for row := range 8 {
			table[mask].nulls[row] = mask>>row&1 == 0
			table[mask].lanes[row] = uint8(bits.OnesCount(uint(mask) & (1<<row - 1)))
		}
	}
	return table
}()

// Spread gives each row its flag in nulls, and its value out of dense in dst. A
// NULL row gets any of dense's. All three must have room for 8 elements more.
func (p *Presence) Spread(dst, dense []int32, nulls []bool) {
	masks := p.bytes()
	dst, nulls, dense = dst[:8*len(masks)], nulls[:8*len(masks)], dense[:p.Values+8]
	if len(masks) > 0 && !spreadGroups(dst, dense, nulls, masks) {
		spreadPortable(dst, dense, nulls, masks)
	}
}

func spreadPortable(dst, dense []int32, nulls []bool, masks []byte) {
	for i, mask := range masks {
		s, from, to := &spreadings[mask], (*[8]int32)(dense), (*[8]int32)(dst[8*i:])
		*(*[8]bool)(nulls[8*i:]) = s.nulls
		for row, lane := range s.lanes {
			to[row] = from[lane&7]
		}
		dense = dense[bits.OnesCount8(mask):]
	}
}
