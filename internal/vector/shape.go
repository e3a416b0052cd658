package vector

import (
	"cmp"
	"slices"
)

// Dimensions counts the lists that a type nests directly in each other.
func (t *Type) Dimensions() (n int) {
	for ; t.Kind == List; t = t.Element() {
		n++
	}
	return n
}

// HasArraysAsElements reports whether t is Delta's array of arrays, which PostgreSQL's rules do not cover.
func (t *Type) HasArraysAsElements() bool {
	return t.Kind == List && t.Element().Kind == List && !t.Matrix
}

// Stacked is ListOf for PostgreSQL's syntax, in which an array of its arrays has a further dimension.
func Stacked(element *Type) *Type {
	t := ListOf(element)
	t.Matrix = element.Kind == List && !element.HasArraysAsElements()
	return t
}

// SameShape reports whether two rows of lists have the same length and NULL lists at every level.
func SameShape(a *Vector, i int, b *Vector, j int) bool {
	if a.IsNull(i) || b.IsNull(j) {
		return a.IsNull(i) == b.IsNull(j)
	}
	a, i = a.Locate(i)
	b, j = b.Locate(j)
	return sameShapes(a.Children[0], Values[Span](a)[i], b.Children[0], Values[Span](b)[j])
}

func sameShapes(a *Vector, x Span, b *Vector, y Span) bool {
	if x.Length != y.Length || a.Type.Kind != List {
		return x.Length == y.Length
	}
	for k := range x.Length {
		if !SameShape(a, int(x.Offset+k), b, int(y.Offset+k)) {
			return false
		}
	}
	return true
}

// IsRectangular reports whether PostgreSQL could hold a list that is not NULL: the
// lists in it have one shape, and none is NULL or empty.
func IsRectangular(v *Vector, row int) bool {
	v, row = v.Locate(row)
	rows, span := v.Children[0], Values[Span](v)[row]
	if rows.Type.Kind != List || span.Length == 0 {
		return true
	}
	first := int(span.Offset)
	if rows.IsNull(first) || At[Span](rows, first).Length == 0 || !IsRectangular(rows, first) {
		return false
	}
	for k := 1; k < int(span.Length); k++ {
		if !SameShape(rows, first, rows, first+k) {
			return false
		}
	}
	return true
}

// compareUnlikeShapes begins the order of lists of lists as PostgreSQL does: by
// their innermost elements in turn, and then by their outer lengths.
func compareUnlikeShapes(a *Vector, x Span, b *Vector, y Span) int {
	xs, ys := appendInnermost(nil, a, x), appendInnermost(nil, b, y)
	for a.Type.Kind == List {
		a, b = a.Children[0], b.Children[0]
	}
	order := slices.CompareFunc(xs, ys, func(i, j int) int { return CompareMembers(a, i, b, j) })
	return cmp.Or(order, cmp.Compare(x.Length, y.Length))
}

func appendInnermost(rows []int, elements *Vector, span Span) []int {
	for i := int(span.Offset); i < int(span.Offset+span.Length); i++ {
		if elements.Type.Kind != List {
			rows = append(rows, i)
		} else if !elements.IsNull(i) {
			rows = appendInnermost(rows, elements.Children[0], Values[Span](elements)[i])
		}
	}
	return rows
}
