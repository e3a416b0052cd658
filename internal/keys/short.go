package keys

import (
	"encoding/binary"
	"math/bits"

	"github.com/deltasql/deltasql/internal/vector"
)

const (
	maxShortText  = 24
	minShortSlots = 1 << 8
	maxShortSlots = 1 << 19
	// shortSlotBytes is half a cache line.
	shortSlotBytes = 32
	// trialRows is the smallest batch that tells whether keys repeat.
	trialRows = 128
)

// shortTexts remembers the numbers of short strings in slots that hold the strings themselves.
// Finding one reads one cache line, where a Table reads a slot, a string's header and its bytes.
type shortTexts struct {
	slots []shortSlot
	used  int

	sought       []shortSlot
	homes        []uint32
	missed, late []int32
	picked       vector.Vector
	// touched keeps the compiler from dropping the reads that prefetch.
	touched int32
}

type shortSlot struct {
	// These may overlap, and together with the size they determine the string.
	first, middle, last uint64
	// size is the length plus one. It is 0 in a free slot, and for NULL or a long string.
	size, number int32
}

func (s *shortSlot) set(text string) {
	b, n := vector.BorrowBytes(text), len(text)
	*s = shortSlot{size: int32(n) + 1}
	switch {
	case n > maxShortText:
		s.size = 0
	case n >= 8:
		s.first = binary.LittleEndian.Uint64(b)
		s.middle = binary.LittleEndian.Uint64(b[min(8, n-8):])
		s.last = binary.LittleEndian.Uint64(b[n-8:])
	case n >= 4:
		s.first = uint64(binary.LittleEndian.Uint32(b)) | uint64(binary.LittleEndian.Uint32(b[n-4:]))<<32
	case n > 0:
		s.first = uint64(b[0]) | uint64(b[n/2])<<8 | uint64(b[n-1])<<16
	}
}

func (s *shortSlot) hash() uint32 {
	hash := mix(hashSeed+uint64(s.size), s.first)
	return uint32(mix(mix(hash, s.middle), bits.RotateLeft64(s.last, 23)) >> 32)
}

// place returns the slot that has a string, or else the free one where it belongs.
func (s *shortSlot) place(slots []shortSlot, home uint32) *shortSlot {
	for at := home; ; at++ {
		slot := &slots[at&uint32(len(slots)-1)]
		if (slot.first^s.first)|(slot.middle^s.middle)|(slot.last^s.last)|uint64(slot.size^s.size) == 0 || slot.size == 0 {
			return slot
		}
	}
}

// find writes the numbers of the strings that it has, and lists the other rows as missed.
func (c *shortTexts) find(v *vector.Vector, numbers []int32) {
	c.sought = Sized(c.sought, len(numbers))
	c.homes = Sized(c.homes, len(numbers))
	slots, sought, homes := c.slots, c.sought, c.homes
	for row, text := range vector.Values[string](v)[:len(sought)] {
		if v.Nulls != nil && v.Nulls[row] {
			sought[row] = shortSlot{}
		} else {
			sought[row].set(text)
		}
		homes[row] = sought[row].hash()
	}
	if len(slots)*shortSlotBytes > 8*cachedSlots {
		touched := int32(0)
		for _, home := range homes {
			touched += slots[home&uint32(len(slots)-1)].size
		}
		c.touched = touched
	}
	missed, count := Sized(c.missed, len(numbers)), 0
	for row, home := range homes {
		slot := sought[row].place(slots, home)
		numbers[row] = slot.number
		missed[count] = int32(row)
		count += One(slot.size == 0)
	}
	c.missed = missed[:count]
}

// learn takes the numbers of the missed rows, and returns how many of them it cannot keep.
func (c *shortTexts) learn(numbers []int32) (unkept int) {
	for _, row := range c.missed {
		key := c.sought[row]
		if key.size == 0 || 2*c.used >= len(c.slots) && !c.grow() {
			unkept++
			continue
		}
		slot := key.place(c.slots, c.homes[row])
		c.used += One(slot.size == 0)
		key.number = numbers[row]
		*slot = key
	}
	return unkept
}

func (c *shortTexts) grow() bool {
	size := 2 * len(c.slots)
	if size > maxShortSlots {
		return false
	}
	slots := vector.Make[shortSlot](size, size)
	for _, slot := range c.slots {
		if slot.size != 0 {
			*slot.place(slots, slot.hash()) = slot
		}
	}
	c.slots = slots
	return true
}

func isFlatText(columns []*vector.Vector) bool {
	return len(columns) == 1 && columns[0].Form == vector.Flat &&
		columns[0].Type.Physical() == vector.PhysicalString && !columns[0].Type.HasTextKey()
}

// insertText is Insert for one flat column of strings. It starts to remember the short ones when
// most rows repeat a key, and stops for good when most are long or too many.
func (t *Table) insertText(columns []*vector.Vector, numbers []int32) (added []int32) {
	c := t.short
	if c == nil {
		added = t.insert(columns, numbers)
		if len(numbers) >= trialRows && 2*len(added) < len(numbers) && t.Len() < maxShortSlots/4 {
			t.short = &shortTexts{slots: make([]shortSlot, minShortSlots)}
		}
		return added
	}
	c.find(columns[0], numbers)
	if len(c.missed) == 0 {
		return nil
	}
	c.picked.Gather(columns[0], c.missed)
	c.late = Sized(c.late, len(c.missed))
	added = t.insert([]*vector.Vector{&c.picked}, c.late)
	for i, row := range c.missed {
		numbers[row] = c.late[i]
	}
	if unkept := c.learn(numbers); unkept > max(len(numbers)/2, trialRows/2) {
		t.short = nil
		t.hasLongTexts = true
	}
	return Pick(added, c.missed, added)
}
