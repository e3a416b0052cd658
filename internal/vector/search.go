package vector

import (
	"cmp"
	"slices"
	"strings"
)

// comparesAsStored reports whether a type's values are equal only if their bits or bytes are, and order as those do.
func (t *Type) comparesAsStored() bool { return !t.HasTextKey() && t.Alias != AliasBpchar }

// MemberComparer is CompareMembers for many rows of two flat vectors.
func MemberComparer(a, b *Vector) func(i, j int) int {
	var compare func(i, j int) int
	switch p := a.Type.Physical(); {
	case p == PhysicalInt32:
		compare = comparer[int32](a, b)
	case p == PhysicalInt64:
		compare = comparer[int64](a, b)
	case p == PhysicalFloat64:
		left, right := Values[float64](a), Values[float64](b)
		compare = func(i, j int) int { return CompareFloats(left[i], right[j]) }
	case p == PhysicalString && a.Type.comparesAsStored():
		left, right := Values[string](a), Values[string](b)
		compare = func(i, j int) int { return strings.Compare(left[i], right[j]) }
	default:
		return func(i, j int) int { return CompareMembers(a, i, b, j) }
	}
	if a.Nulls == nil && b.Nulls == nil {
		return compare
	}
	return func(i, j int) int {
		if aNull, bNull := a.IsNull(i), b.IsNull(j); aNull || bNull {
			return compareBools(aNull, bNull)
		}
		return compare(i, j)
	}
}

// Inlined, this function and finder would have their closures compiled without inlining.
//
//go:noinline
func comparer[T int32 | int64](a, b *Vector) func(i, j int) int {
	left, right := Values[T](a), Values[T](b)
	return func(i, j int) int { return cmp.Compare(left[i], right[j]) }
}

// Finder returns the first of the elements from (inclusive) to (exclusive) that is not distinct from a wanted row, or -1.
type Finder func(from, to, wanted int) int

// NewFinder searches one flat vector for rows of another.
func NewFinder(elements, wanted *Vector) Finder {
	switch p := elements.Type.Physical(); {
	case p == PhysicalInt32:
		return finder[int32](elements, wanted)
	case p == PhysicalInt64:
		return finder[int64](elements, wanted)
	case p == PhysicalString && elements.Type.comparesAsStored():
		return finder[string](elements, wanted)
	}
	compare := MemberComparer(elements, wanted)
	return func(from, to, row int) int {
		for i := from; i < to; i++ {
			if compare(i, row) == 0 {
				return i
			}
		}
		return -1
	}
}

//go:noinline
func finder[T int32 | int64 | string](elements, wanted *Vector) Finder {
	values, sought := Values[T](elements), Values[T](wanted)
	return func(from, to, row int) int {
		if wanted.IsNull(row) {
			return elements.FirstNull(from, to)
		}
		value := sought[row]
		for i, element := range values[from:to] {
			if element == value && !elements.IsNull(from+i) {
				return from + i
			}
		}
		return -1
	}
}

// FirstNull returns a flat vector's first NULL row from (inclusive) to (exclusive), or -1.
func (v *Vector) FirstNull(from, to int) int {
	if v.Nulls == nil {
		return -1
	}
	if at := slices.Index(v.Nulls[from:to], true); at >= 0 {
		return from + at
	}
	return -1
}
