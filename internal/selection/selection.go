// Package selection narrows a selection, the ascending numbers of some of a column's rows, without branching on the data.
//
// Each function writes the rows that pass to out, which may be the selection itself. On amd64 a kernel
// takes the rows 8 at a time, and leaves the rest to the portable loop.
package selection

import "math/bits"

// Integer is how whole numbers, dates, times and small decimals are stored.
type Integer interface{ int8 | int16 | int32 | int64 }

func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

// ByCode keeps the rows whose code has -1 in passes, and drops those whose code has 0. Every code must be in passes.
func ByCode(out, rows, codes, passes []int32) []int32 {
	done, n := groupsByCode(out, rows, codes, passes)
	for _, row := range rows[done:] {
		out[n] = row
		n -= int(passes[codes[row]])
	}
	return out[:n]
}

// ByFlag keeps the rows whose flag is the one wanted.
func ByFlag(out, rows []int32, flags []bool, wanted bool) []int32 {
	done, n := groupsByFlag(out, rows, flags, wanted)
	for _, row := range rows[done:] {
		out[n] = row
		n += one(flags[row] == wanted)
	}
	return out[:n]
}

// InSpan keeps the rows whose value is from low to low+width, on the circle of 64-bit integers.
func InSpan[T Integer](out, rows []int32, values []T, low int64, width uint64) []int32 {
	done, n := groupsInSpan(out, rows, values, low, width)
	for _, row := range rows[done:] {
		out[n] = row
		n += one(uint64(int64(values[row])-low) <= width)
	}
	return out[:n]
}

// Less keeps the rows where x < y is as wanted.
func Less[T Integer](out, rows []int32, xs, ys []T, wanted bool) []int32 {
	done, n := groupsLess(out, rows, xs, ys, wanted)
	for _, row := range rows[done:] {
		out[n] = row
		n += one(xs[row] < ys[row] == wanted)
	}
	return out[:n]
}

// Bitmap is a set of integers, with a bit for each of Size values from Low on.
type Bitmap struct {
	Low  int64
	Size uint64
	// Words has one bit more, which is never set, and stands for all other values.
	Words []uint64
}

// InBitmap keeps the rows whose value is in the set.
func InBitmap[T Integer](out, rows []int32, values []T, set Bitmap) []int32 {
	done, n := groupsInBitmap(out, rows, values, set)
	for _, row := range rows[done:] {
		bit := uint64(int64(values[row]) - set.Low)
		// A conditional move would become a branch here, as a load depends on it.
		_, inside := bits.Sub64(bit, set.Size, 0)
		bit = set.Size + (bit-set.Size)&-inside
		out[n] = row
		n += int(set.Words[bit/64] >> (bit % 64) & 1)
	}
	return out[:n]
}
