package parquet

import (
	"bytes"
	"math"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/deltasql/deltasql/internal/format/parquet/encoding"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	initialSlots = 8
	// cachedSlots is the size up to which a table is kept sparse, which spares mispredicted probes.
	cachedSlots = 16 << 10
	// windowPerValue is how thinly numbers may be spread over a window.
	windowPerValue = 16
	unmapped       = -1
)

// dictionary numbers the distinct values of a chunk. Floats count as their bits.
type dictionary struct {
	values vector.Vector
	// bytes is about the size of the dictionary page.
	bytes int
	// slots is an open-addressing table, at most half full.
	slots []slot
	// hashed counts the values in slots.
	hashed int
	// window replaces slots for the numbers from base on, once they lie close together. It holds codes plus one.
	window []int32
	base   uint64

	// foreign is the last frozen dictionary that rows came in, and translation our codes for its.
	foreign     *vector.Vector
	translation []int32

	seen          []bool
	distinctCodes []int32
}

// slot keeps a number, or a string's hash.
type slot struct {
	key uint64
	// code is one more than the value's, so that the zero slot is empty.
	code int32
}

func (d *dictionary) reset(t *vector.Type) {
	d.values.Reset(t, 0)
	d.bytes, d.hashed, d.foreign = 0, 0, nil
	// The next chunk is likely to need as large a table as the last.
	d.slots = resize(d.slots, max(len(d.slots), initialSlots))
	clear(d.slots)
	clear(d.window)
}

func (d *dictionary) codeWidth() int { return max(bits.Len(uint(max(d.values.Len(), 1)-1)), 1) }

// pays reports whether the dictionary and the codes are smaller than the plain values.
func (d *dictionary) pays(codes []int32) bool {
	n := d.values.Len()
	return n > 0 && d.bytes+len(codes)*d.codeWidth()/8 < d.bytes/n*len(codes)*7/8
}

// ascends reports whether each of some integers is above the one before, as keys are, for which no dictionary pays.
func ascends(v *vector.Vector) bool {
	switch {
	case v.Form != vector.Flat:
		return false
	case v.Type.Physical() == vector.PhysicalInt32:
		return rises(vector.Values[int32](v))
	case v.Type.Physical() == vector.PhysicalInt64:
		return rises(vector.Values[int64](v))
	}
	return false
}

func rises[T integer](values []T) bool {
	for i := 1; i < len(values); i++ {
		if values[i] <= values[i-1] {
			return false
		}
	}
	return true
}

// allSame compares the values with themselves, one place on.
func allSame[T integer](values []T) bool {
	return len(values) > 1 && bytes.Equal(plainBytes(values[1:]), plainBytes(values[:len(values)-1]))
}

// appendCodes adds the values that are missing. The vector has no NULLs.
func (d *dictionary) appendCodes(codes []int32, v, scratch *vector.Vector) []int32 {
	at := len(codes)
	codes = resize(codes, at+v.Len())
	switch p := d.values.Type.Physical(); {
	case p == vector.PhysicalString && v.Form == vector.Dictionary && v.Dict.Frozen && (v.Dict == d.foreign || v.Dict.Len() <= 8*v.Len()):
		d.translate(codes[at:], v)
	case p == vector.PhysicalString:
		for i, s := range vector.Values[string](v.Flatten(scratch)) {
			codes[at+i] = d.codeOfString(s)
		}
	case p.Width() == 1:
		codeNumbers(d, codes[at:], vector.Values[int8](v.Flatten(scratch)))
	case p.Width() == 2:
		codeNumbers(d, codes[at:], vector.Values[int16](v.Flatten(scratch)))
	case p.Width() == 4:
		codeNumbers(d, codes[at:], vector.Values[int32](v.Flatten(scratch)))
	default:
		codeNumbers(d, codes[at:], vector.Values[int64](v.Flatten(scratch)))
	}
	return codes
}

// translate hashes each entry of another dictionary once, however many rows have it.
func (d *dictionary) translate(codes []int32, v *vector.Vector) {
	if v.Dict != d.foreign {
		d.foreign = v.Dict
		d.translation = resize(d.translation, v.Dict.Len())
		encoding.Fill(d.translation, unmapped)
	}
	values := vector.Values[string](v.Dict)
	if allSame(v.Codes) {
		encoding.Fill(codes, d.codeOfString(values[v.Codes[0]]))
		return
	}
	for i, foreign := range v.Codes {
		if d.translation[foreign] == unmapped {
			d.translation[foreign] = d.codeOfString(values[foreign])
		}
		codes[i] = d.translation[foreign]
	}
}

// home is the first slot to try, before masking.
func home(key uint64) int {
	high, low := bits.Mul64(key, 0x9E3779B97F4A7C15)
	return int((high ^ low) >> 32)
}

func codeNumbers[T integer](d *dictionary, codes []int32, values []T) {
	if allSame(values) {
		codeNumbers(d, codes[:1], values[:1])
		encoding.Fill(codes, codes[0])
		return
	}
	for done := 0; ; done++ {
		done += findNumbers(d, codes[done:], values[done:])
		if done == len(values) {
			return
		}
		codes[done] = d.insert(uint64(values[done]), max(d.values.Type.Physical().Width(), 4))
		vector.Values[T](&d.values)[codes[done]] = values[done]
	}
}

// findNumbers codes values up to the first that is missing.
func findNumbers[T integer](d *dictionary, codes []int32, values []T) (found int) {
	slots, window, base := d.slots, d.window, d.base
	for i, value := range values {
		var code int32
		if key := uint64(value); key-base < uint64(len(window)) {
			code = window[key-base]
		} else {
			at := home(key) & (len(slots) - 1)
			for slots[at].key != key && slots[at].code != 0 {
				at = (at + 1) & (len(slots) - 1)
			}
			code = slots[at].code
		}
		if code == 0 {
			return i
		}
		codes[i] = code - 1
	}
	return len(values)
}

func (d *dictionary) codeOfString(s string) int32 {
	key := xxh3.HashString(s)
	mask := len(d.slots) - 1
	for at := home(key) & mask; d.slots[at].code != 0; at = (at + 1) & mask {
		if found := d.slots[at]; found.key == key && vector.Values[string](&d.values)[found.code-1] == s {
			return found.code - 1
		}
	}
	code := d.insert(key, 4+len(s))
	vector.Values[string](&d.values)[code] = d.values.Keep(s)
	return code
}

// insert adds a row to values for the caller to set.
func (d *dictionary) insert(key uint64, size int) int32 {
	count := d.values.Len() + 1
	d.values.Resize(count)
	d.place(slot{key, int32(count)})
	d.bytes += size
	if 2*d.hashed > len(d.slots) || 8*d.hashed > len(d.slots) && len(d.slots) < cachedSlots {
		d.grow()
	}
	return int32(count - 1)
}

func (d *dictionary) place(s slot) {
	if s.key-d.base < uint64(len(d.window)) {
		d.window[s.key-d.base] = s.code
		return
	}
	at := home(s.key) & (len(d.slots) - 1)
	for d.slots[at].code != 0 {
		at = (at + 1) & (len(d.slots) - 1)
	}
	d.slots[at] = s
	d.hashed++
}

// grow doubles the slots, unless a window can take every number.
func (d *dictionary) grow() {
	used := make([]slot, 0, d.values.Len())
	for _, s := range d.slots {
		if s.code != 0 {
			used = append(used, s)
		}
	}
	for i, code := range d.window {
		if code != 0 {
			used = append(used, slot{d.base + uint64(i), code})
		}
	}
	if !d.placeWindow(used) {
		d.slots = resize(d.slots, max(2*len(d.slots), 2<<bits.Len(uint(len(used)))))
		d.window = nil
	}
	clear(d.slots)
	d.hashed = 0
	for _, s := range used {
		d.place(s)
	}
}

// placeWindow leaves a margin on both sides, so that drifting numbers move it only now and then.
func (d *dictionary) placeWindow(used []slot) bool {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for _, s := range used {
		low, high = min(low, int64(s.key)), max(high, int64(s.key))
	}
	span := uint64(high-low) + 1
	if d.values.Type.Physical() == vector.PhysicalString || span-1 >= uint64(windowPerValue*len(used)) {
		return false
	}
	d.base = uint64(low) - span/4
	d.window = resize(d.window, int(span+span/2))
	clear(d.window)
	return true
}

// distinct lists the codes that occur, so that a page's bounds cost a comparison for each.
func (d *dictionary) distinct(codes []int32) []int32 {
	d.seen = resize(d.seen, d.values.Len())
	d.distinctCodes = d.distinctCodes[:0]
	clear(d.seen)
	for _, code := range codes {
		d.seen[code] = true
	}
	for code, seen := range d.seen {
		if seen {
			d.distinctCodes = append(d.distinctCodes, int32(code))
		}
	}
	return d.distinctCodes
}
