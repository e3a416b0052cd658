package group

import (
	"cmp"
	"math/bits"
	"slices"
	"strings"
	"sync"

	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// Fields take the bits below misfit, which marks a row with a value that has no code.
	fieldBits = 63
	misfit    = 1 << fieldBits
	// minFieldRows is the smallest batch from which fields are chosen.
	minFieldRows = 64
	// A field has codes for so many strings, of at most so many bytes.
	maxWords     = 1<<12 - 1
	maxWordBytes = 128
	// maxCoderBytes bounds what a worker remembers of the strings that it has met.
	maxCoderBytes = 1 << 20
)

// field is the place of one key in an integer. It holds a code, which is 0 for NULL.
type field struct {
	column      int
	typ         *vector.Type
	shift, bits int
	// An integer's code is its distance from base.
	base uint64

	// A string's code is its place in words, from 1.
	mu    sync.Mutex
	words []string
	codes map[string]uint64
}

func (f *field) isText() bool { return f.codes != nil }
func (f *field) mask() uint64 { return 1<<f.bits - 1 }

// chooseFields returns nil unless the keys seem to have many groups in no order, and packing spares a string or a column.
func chooseFields(batch *vector.Batch) (fields []*field) {
	if batch.Rows < minFieldRows || new(codeCache).covers(batch) {
		return nil
	}
	for column, v := range batch.Columns {
		f, isSorted := newField(v)
		if isSorted {
			return nil
		}
		if f != nil {
			f.column = column
			fields = append(fields, f)
		}
	}
	slices.SortStableFunc(fields, func(a, b *field) int { return cmp.Compare(a.bits, b.bits) })
	spare := fieldBits
	for i, f := range fields {
		if f.bits > spare {
			fields = fields[:i]
			break
		}
		spare -= f.bits
	}
	if len(fields) == 0 || len(fields) == 1 && !fields[0].isText() || 4*countDistinct(batch) < 3*batch.Rows {
		return nil
	}
	shift := 0
	for _, f := range fields {
		f.shift = shift
		f.bits += spare / len(fields)
		f.base -= f.mask() / 2
		shift += f.bits
	}
	return fields
}

// newField returns a field with room for four times the range of some values, and its base in their middle.
func newField(v *vector.Vector) (f *field, isSorted bool) {
	if v.Type.Physical() == vector.PhysicalString {
		if v.Type.HasTextKey() {
			return nil, false
		}
		words := countDistinct(&vector.Batch{Columns: []*vector.Vector{v}, Rows: v.Len()})
		if v.Form == vector.Dictionary && v.Dict.Len() <= maxWords/2 {
			words = v.Dict.Len()
		} else if 16*words > v.Len() {
			return nil, false
		}
		return &field{typ: v.Type, bits: bits.Len(uint(words)) + 2, codes: map[string]uint64{}}, false
	}
	v = v.Flatten(&vector.Vector{})
	low, high, ok := keys.Bounds(v)
	if !ok {
		return nil, false
	}
	span := uint64(high - low)
	return &field{typ: v.Type, bits: bits.Len64(span) + 3, base: uint64(low) + span/2}, isMonotonic(v)
}

// isMonotonic reports whether a flat vector seems to be a key by which the input is clustered.
func isMonotonic(v *vector.Vector) bool {
	if v.Type.Physical().Width() < 4 {
		return false
	}
	var rises, falls bool
	for row := 1; row < v.Len() && (!rises || !falls); row++ {
		order := vector.CompareRows(v, row, v, row-1)
		rises = rises || order > 0
		falls = falls || order < 0
	}
	return !rises || !falls
}

func countDistinct(batch *vector.Batch) int {
	table := keys.NewTable(spill.TypesOf(batch))
	table.Insert(batch.Columns, make([]int32, batch.Rows))
	return table.Len()
}

// appendCodes appends the shifted codes of some strings, which are added while there is room.
func (f *field) appendCodes(codes []uint64, v *vector.Vector, from int) []uint64 {
	f.mu.Lock()
	defer f.mu.Unlock()
	for row, word := range vector.Values[string](v)[from:] {
		if v.IsNull(from + row) {
			codes = append(codes, 0)
			continue
		}
		code, known := f.codes[word]
		switch {
		case known:
		case len(word) > maxWordBytes || uint64(len(f.words)) == min(f.mask(), maxWords):
			code = misfit
		default:
			word = strings.Clone(word)
			f.words = append(f.words, word)
			code = uint64(len(f.words)) << f.shift
			f.codes[word] = code
		}
		codes = append(codes, code)
	}
	return codes
}

// dictionary returns the strings once all have been met, and nil for a field of integers.
func (f *field) dictionary() *vector.Vector {
	if !f.isText() {
		return nil
	}
	words := f.words
	if len(words) == 0 {
		// The codes of NULL rows must be in range too.
		words = []string{""}
	}
	dictionary := vector.Of(f.typ, words)
	dictionary.Frozen = true
	return dictionary
}

// coder packs a field for one worker.
type coder struct {
	*field
	flat vector.Vector
	// met numbers the strings, and known has the code of each number.
	met   grouper
	known []uint64
}

// pack adds the codes of a vector's rows to words.
func (c *coder) pack(words []uint64, v *vector.Vector) {
	if c.isText() {
		c.packText(words, v)
		return
	}
	v = v.Flatten(&c.flat)
	switch v.Type.Physical() {
	case vector.PhysicalInt64:
		packIntegers(c.field, words, vector.Values[int64](v), v.Nulls)
	case vector.PhysicalInt32:
		packIntegers(c.field, words, vector.Values[int32](v), v.Nulls)
	case vector.PhysicalInt16:
		packIntegers(c.field, words, vector.Values[int16](v), v.Nulls)
	default:
		packIntegers(c.field, words, vector.Values[int8](v), v.Nulls)
	}
}

func packIntegers[T keys.Integer](f *field, words []uint64, values []T, nulls []bool) {
	base, mask, shift := f.base, f.mask(), f.shift&63
	for row, value := range values[:len(words)] {
		code := uint64(value) - base
		word := code << shift
		if code-1 >= mask {
			word = misfit
		}
		if nulls == nil || !nulls[row] {
			words[row] |= word
		}
	}
}

func (c *coder) packText(words []uint64, v *vector.Vector) {
	if c.met.table == nil || c.met.table.Bytes() > maxCoderBytes {
		c.met = newGrouper(keys.NewTable([]*vector.Type{c.typ}))
		c.known = c.known[:0]
	}
	c.met.findGroups(&vector.Batch{Columns: []*vector.Vector{v}, Rows: len(words)})
	if len(c.known) < c.met.table.Len() {
		c.known = c.appendCodes(c.known, c.met.table.Keys.Columns[0], len(c.known))
	}
	known := c.known
	for row, number := range c.met.groupOf[:len(words)] {
		words[row] |= known[number]
	}
}

// unpack makes out the field's values in some words.
func (f *field) unpack(out *vector.Vector, words []uint64, dictionary *vector.Vector) {
	mask, shift := f.mask(), f.shift&63
	if f.isText() {
		codes := out.ResetDictionary(dictionary, len(words))
		for row, word := range words {
			codes[row] = max(int32(word>>shift&mask)-1, 0)
		}
	} else {
		out.Reset(f.typ, len(words))
		f.unpackIntegers(out, words)
	}
	for row, word := range words {
		if word>>shift&mask == 0 {
			out.SetNull(row)
		}
	}
}

func (f *field) unpackIntegers(out *vector.Vector, words []uint64) {
	switch f.typ.Physical() {
	case vector.PhysicalInt64:
		unpackInto(f, vector.Values[int64](out), words)
	case vector.PhysicalInt32:
		unpackInto(f, vector.Values[int32](out), words)
	case vector.PhysicalInt16:
		unpackInto(f, vector.Values[int16](out), words)
	default:
		unpackInto(f, vector.Values[int8](out), words)
	}
}

func unpackInto[T keys.Integer](f *field, values []T, words []uint64) {
	base, mask, shift := f.base, f.mask(), f.shift&63
	for row, word := range words[:len(values)] {
		code := word >> shift & mask
		// A boolean must be 0 or 1 even where it is NULL.
		values[row] = T((code + base) * uint64(keys.One(code != 0)))
	}
}
