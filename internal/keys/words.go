package keys

import (
	"encoding/binary"
	"math"

	"github.com/deltasql/deltasql/internal/vector"
)

// IsWhole reports whether rows that tie on this word have equal values.
func IsWhole(physical vector.Physical, word uint64) bool {
	switch physical {
	case vector.PhysicalString:
		return byte(word) <= wordBytes
	case vector.PhysicalInt128, vector.PhysicalInterval:
		return word != 0 && word != math.MaxUint64
	case vector.PhysicalSpan, vector.PhysicalStruct:
		return false
	}
	return true
}

// loadWords sets the words of entries, whose rows are not NULL, for an ascending order.
func loadWords(entries []entry, v *vector.Vector, depth int) {
	switch v.Type.Physical() {
	case vector.PhysicalBool, vector.PhysicalInt8:
		loadIntegers(entries, vector.Values[int8](v))
	case vector.PhysicalInt16:
		loadIntegers(entries, vector.Values[int16](v))
	case vector.PhysicalInt32:
		loadIntegers(entries, vector.Values[int32](v))
	case vector.PhysicalInt64:
		loadIntegers(entries, vector.Values[int64](v))
	case vector.PhysicalInt128:
		loadValues(entries, vector.Values[vector.Int128](v), saturatedWord)
	case vector.PhysicalFloat32:
		loadValues(entries, vector.Values[float32](v), func(f float32) uint64 { return floatWord(float64(f)) })
	case vector.PhysicalFloat64:
		values := vector.Values[float64](v)
		for i := range entries {
			entries[i].word = floatWord(values[entries[i].row])
		}
	case vector.PhysicalInterval:
		loadValues(entries, vector.Values[vector.IntervalValue](v), func(i vector.IntervalValue) uint64 { return saturatedWord(i.Span()) })
	case vector.PhysicalString:
		values := vector.Values[string](v)
		for i := range entries {
			entries[i].word = stringWord(values[entries[i].row][depth*wordBytes:])
		}
	default:
		for i := range entries {
			entries[i].word = signBit
		}
	}
}

func loadIntegers[T Integer](entries []entry, values []T) {
	for i := range entries {
		entries[i].word = uint64(values[entries[i].row]) ^ signBit
	}
}

func loadValues[T any](entries []entry, values []T, word func(T) uint64) {
	for i := range entries {
		entries[i].word = word(values[entries[i].row])
	}
}

func saturatedWord(n vector.Int128) uint64 {
	switch {
	case n.IsInt64():
		return n.Lo ^ signBit
	case n.Hi < 0:
		return 0
	}
	return math.MaxUint64
}

func stringWord(s string) uint64 {
	if len(s) > wordBytes {
		return binary.BigEndian.Uint64(vector.BorrowBytes(s))&^0xff | (wordBytes + 1)
	}
	// Loads that overlap spare a loop whose end cannot be predicted.
	b := vector.BorrowBytes(s)
	n := len(b)
	switch {
	case n >= 4:
		return uint64(binary.BigEndian.Uint32(b))<<32 | uint64(binary.BigEndian.Uint32(b[n-4:]))<<((64-8*n)&63) | uint64(n)
	case n > 0:
		return uint64(b[0])<<56 | uint64(b[n/2])<<((56-8*(n/2))&63) | uint64(b[n-1])<<((64-8*n)&63) | uint64(n)
	}
	return 0
}

// loadPlainPrefixes is loadWords for all rows of a vector without NULLs, and reports false for a rare type.
func loadPlainPrefixes(words []uint64, v *vector.Vector, flip uint64) bool {
	switch v.Type.Physical() {
	case vector.PhysicalInt32:
		for row, value := range vector.Values[int32](v) {
			words[row] = uint64(value) ^ signBit ^ flip
		}
	case vector.PhysicalInt64:
		for row, value := range vector.Values[int64](v) {
			words[row] = uint64(value) ^ signBit ^ flip
		}
	case vector.PhysicalFloat64:
		for row, value := range vector.Values[float64](v) {
			words[row] = floatWord(value) ^ flip
		}
	case vector.PhysicalInt128:
		for row, value := range vector.Values[vector.Int128](v) {
			words[row] = saturatedWord(value) ^ flip
		}
	case vector.PhysicalInterval:
		for row, value := range vector.Values[vector.IntervalValue](v) {
			words[row] = saturatedWord(value.Span()) ^ flip
		}
	case vector.PhysicalString:
		for row, value := range vector.Values[string](v) {
			words[row] = stringWord(value) ^ flip
		}
	default:
		return false
	}
	return true
}
