// Package keys hashes, compares and sorts rows by some of their columns, a
// batch at a time. Joins, grouping, DISTINCT, sorting and windows build on it.
//
// Keys compare as GROUP BY and ORDER BY have it: NULL equals NULL, NaN equals
// NaN, the two zeros are equal, and so are intervals of the same length and jsonb
// of the same value. Vectors are flat unless a function says otherwise, and loops are
// chosen once per column.
package keys

import (
	"math"
	"math/bits"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/deltasql/deltasql/internal/vector"
)

const (
	hashSeed = 0x243f6a8885a308d3
	nullWord = 0xa4093822299f31d0
)

// mix folds a word into a hash so that all its bits depend on all of both.
func mix(hash, word uint64) uint64 {
	hi, lo := bits.Mul64(hash^word, 0x9e3779b97f4a7c15)
	return (hi ^ lo) * 0xd6e8feb86659fd93
}

// mixMember is mix for the members of a nested value. It is lopsided, or a
// member's hash would cancel that of an equal value before it.
func mixMember(hash, word uint64) uint64 { return mix(bits.RotateLeft64(hash, 23), word) }

// Sized returns n elements of unspecified value, in buffer if it has room.
func Sized[T any](buffer []T, n int) []T {
	if n > cap(buffer) {
		return vector.Make[T](n, max(n, cap(buffer)+cap(buffer)/2))
	}
	return buffer[:n]
}

// Hash returns the hash of each row, in buffer if it has room.
func Hash(buffer []uint64, columns []*vector.Vector, rows int) []uint64 {
	hashes := Sized(buffer, rows)
	for i := range hashes {
		hashes[i] = hashSeed
	}
	for _, column := range columns {
		hashColumn(hashes, column)
	}
	return hashes
}

func hashColumn(hashes []uint64, v *vector.Vector) {
	switch v.Type.Physical() {
	case vector.PhysicalBool, vector.PhysicalInt8:
		hashIntegers(hashes, vector.Values[int8](v), v.Nulls)
	case vector.PhysicalInt16:
		hashIntegers(hashes, vector.Values[int16](v), v.Nulls)
	case vector.PhysicalInt32:
		hashIntegers(hashes, vector.Values[int32](v), v.Nulls)
	case vector.PhysicalInt64:
		hashIntegers(hashes, vector.Values[int64](v), v.Nulls)
	case vector.PhysicalString:
		if v.Type.EqualsByKey() {
			hashValues(hashes, vector.Values[string](v), v.Nulls, textKeyHasher(v.Type))
		} else {
			hashValues(hashes, vector.Values[string](v), v.Nulls, xxh3.HashString)
		}
	case vector.PhysicalFloat64:
		hashValues(hashes, vector.Values[float64](v), v.Nulls, floatWord)
	case vector.PhysicalInt128:
		hashValues(hashes, vector.Values[vector.Int128](v), v.Nulls, hashInt128)
	default:
		for row := range hashes {
			hashes[row] = mix(hashes[row], hashRow(v, row))
		}
	}
}

// Integer is a type that integers, dates, times and short decimals are stored as.
type Integer interface{ int8 | int16 | int32 | int64 }

func hashIntegers[T Integer](hashes []uint64, values []T, nulls []bool) {
	values = values[:len(hashes)]
	if nulls == nil {
		for i, value := range values {
			hashes[i] = mix(hashes[i], uint64(value))
		}
		return
	}
	for i, value := range values {
		word := uint64(value)
		if nulls[i] {
			word = nullWord
		}
		hashes[i] = mix(hashes[i], word)
	}
}

func hashValues[T any](hashes []uint64, values []T, nulls []bool, hash func(T) uint64) {
	for i := range hashes {
		word := uint64(nullWord)
		if nulls == nil || !nulls[i] {
			word = hash(values[i])
		}
		hashes[i] = mix(hashes[i], word)
	}
}

func hashInt128(n vector.Int128) uint64 { return mixMember(hashSeed, uint64(n.Hi)) ^ n.Lo }

// hashRow serves nested types, their members, and the rare flat ones.
func hashRow(v *vector.Vector, row int) uint64 {
	if v.IsNull(row) {
		return nullWord
	}
	v, row = v.Locate(row)
	hash := uint64(hashSeed)
	switch v.Type.Physical() {
	case vector.PhysicalString:
		text := vector.Values[string](v)[row]
		if v.Type.EqualsByKey() {
			return textKeyHasher(v.Type)(text)
		}
		if v.Type.Alias == vector.AliasBpchar {
			text = strings.TrimRight(text, " ")
		}
		return xxh3.HashString(text)
	case vector.PhysicalStruct:
		for _, field := range v.Children {
			hash = mixMember(hash, hashRow(field, row))
		}
	case vector.PhysicalSpan:
		span := vector.Values[vector.Span](v)[row]
		for i := range span.Length {
			hash = mixMember(hash, hashRow(v.Children[0], int(span.Offset+i)))
		}
	case vector.PhysicalInt128:
		return hashInt128(vector.Values[vector.Int128](v)[row])
	default:
		entry := [1]entry{{row: int32(row)}}
		loadWords(entry[:], v, 0)
		return entry[0].word
	}
	return hash
}

// floatWord maps floats to words in the same order, with NaN highest.
func floatWord(f float64) uint64 {
	switch {
	case math.IsNaN(f):
		return math.MaxUint64 - 1
	case f == 0:
		return signBit
	}
	word := math.Float64bits(f)
	return word ^ (uint64(int64(word)>>63) | signBit)
}

// Hasher hashes columns of any form as Hash does flat ones. It remembers the
// hashes of a frozen dictionary's strings.
type Hasher struct {
	columns []hashedColumn
	flat    []*vector.Vector
	hashes  []uint64
}

type hashedColumn struct {
	scratch    vector.Vector
	dictionary *vector.Vector
	// rows counts those seen of the dictionary, until they pay for hashing all of it into words.
	rows  int
	words []uint64
}

func isFrozenText(v *vector.Vector) bool {
	return v.Form == vector.Dictionary && v.Dict.Frozen && v.Type.Physical() == vector.PhysicalString && !v.Type.EqualsByKey()
}

// Hash returns the columns made flat and the rows' hashes, valid until the next call.
func (h *Hasher) Hash(columns []*vector.Vector, rows int) ([]*vector.Vector, []uint64) {
	if len(h.columns) < len(columns) {
		h.columns = make([]hashedColumn, len(columns))
	}
	h.flat = Sized(h.flat, len(columns))
	h.hashes = Hash(h.hashes, nil, rows)
	for i, v := range columns {
		h.flat[i] = v.Flatten(&h.columns[i].scratch)
		if words := h.columns[i].dictionaryWords(v); len(words) > 0 {
			hashCodes(h.hashes, words, v)
		} else {
			hashColumn(h.hashes, h.flat[i])
		}
	}
	return h.flat, h.hashes
}

func (c *hashedColumn) dictionaryWords(v *vector.Vector) []uint64 {
	if !isFrozenText(v) {
		return nil
	}
	if c.dictionary != v.Dict {
		c.dictionary, c.rows, c.words = v.Dict, 0, c.words[:0]
	}
	c.rows += v.Len()
	if len(c.words) == 0 && c.rows >= v.Dict.Len() {
		for _, s := range vector.Values[string](v.Dict) {
			c.words = append(c.words, xxh3.HashString(s))
		}
	}
	return c.words
}

func hashCodes(hashes, words []uint64, v *vector.Vector) {
	nulls := v.Nulls
	for row, code := range v.Codes[:len(hashes)] {
		word := words[code]
		if nulls != nil && nulls[row] {
			word = nullWord
		}
		hashes[row] = mix(hashes[row], word)
	}
}

// Flattener makes some columns of batches flat, reusing its buffers.
type Flattener struct {
	flat    []*vector.Vector
	scratch []vector.Vector
}

// Flatten returns the batch's columns at the positions, valid until the next call.
func (f *Flattener) Flatten(batch *vector.Batch, positions []int) []*vector.Vector {
	if len(f.scratch) < len(positions) {
		f.scratch = make([]vector.Vector, len(positions))
	}
	f.flat = Sized(f.flat, len(positions))
	for i, position := range positions {
		f.flat[i] = batch.Columns[position].Flatten(&f.scratch[i])
	}
	return f.flat
}

// Positions returns 0 to n-1.
func Positions(n int) []int {
	positions := make([]int, n)
	for i := range positions {
		positions[i] = i
	}
	return positions
}
