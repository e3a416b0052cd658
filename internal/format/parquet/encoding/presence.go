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
	p.words = append(p.words[:0], make([]uint64, rows/64+2)...)
	p.Rows = 0
	p.Values = 0
}

// Read appends n levels of one bit, and returns how many of them are set.
func (p *Presence) Read(h *Hybrid, n int) (int, error) {
	const bitsPerLoad = 56
	at, end := uint(p.Rows), uint(p.Rows+n)
	for at < end {
		if h.left == 0 {
			at = p.readShortRuns(h, at, end)
			if at == end {
				break
			}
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
		putBits(p.words, at, count, word)
		at, h.left = at+count, h.left-int(count)
	}
	first := uint(p.Rows)
	values := -bits.OnesCount64(p.words[first/64] & (1<<(first&63) - 1))
	for _, word := range p.words[first/64 : end/64+1] {
		values += bits.OnesCount64(word)
	}
	p.Rows, p.Values = int(end), p.Values+values
	return values, nil
}

// putBits appends the low count bits of a word, fewer than 64.
func putBits(words []uint64, at, count uint, word uint64) {
	word &= 1<<(count&63) - 1
	words[at/64] |= word << (at & 63)
	words[at/64+1] = word >> 1 >> (^at & 63)
}

// readShortRuns takes whole runs that fit in one load, of which scattered NULLs make two each.
func (p *Presence) readShortRuns(h *Hybrid, at, end uint) uint {
	data, next, words := h.data, h.at, p.words
	for next+8 <= len(data) {
		word := binary.LittleEndian.Uint64(data[next:])
		header := uint(word & 0xff)
		count, size, short := header/2, uint(2), word&0xfe80 == 0
		word >>= 8
		if header&1 == 1 {
			count, size, short = 8*count, 1+count, count < 8
		} else {
			word = -(word & 1)
		}
		if !short || at+count > end {
			break
		}
		putBits(words, at, count, word)
		at, next = at+count, next+int(size)
	}
	h.at = next
	return at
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
	dst = dst[:8*len(masks)]
	nulls = nulls[:8*len(masks)]
	dense = dense[:p.Values+8]
	if len(masks) > 0 && !spreadGroups(dst, dense, nulls, masks) {
		spreadPortable(dst, dense, nulls, masks)
	}
}

func spreadPortable(dst, dense []int32, nulls []bool, masks []byte) {
	for i, mask := range masks {
		s := &spreadings[mask]
		from := (*[8]int32)(dense)
		to := (*[8]int32)(dst[8*i:])
		*(*[8]bool)(nulls[8*i:]) = s.nulls
		for row, lane := range s.lanes {
			to[row] = from[lane&7]
		}
		dense = dense[bits.OnesCount8(mask):]
	}
}
