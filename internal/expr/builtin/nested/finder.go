package nested

import (
	"cmp"
	"slices"
	"sort"

	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/vector"
)

// fewElements is up to which length going through a list beats sorting it.
const fewElements = 16

// appendRows adds all of a list's rows.
func appendRows(rows []int32, list define.List) []int32 {
	for i := list.From; i < list.To; i++ {
		rows = append(rows, int32(i))
	}
	return rows
}

// sorter returns a Chooser of a list's rows by value, and equal ones in their order. NULLs come last.
func sorter(elements *vector.Vector) define.Chooser {
	compare := vector.MemberComparer(elements, elements)
	order := func(i, j int32) int { return cmp.Or(compare(int(i), int(j)), int(i-j)) }
	return func(rows []int32, list define.List) []int32 {
		rows = appendRows(rows, list)
		slices.SortFunc(rows[len(rows)-list.Len():], order)
		return rows
	}
}

// finder searches lists of one vector's elements for rows of another.
type finder struct {
	scan    vector.Finder
	sort    define.Chooser
	compare func(wanted, element int) int

	list define.List
	// sorted has the rows of list, or none if it is gone through.
	sorted []int32
}

func newFinder(elements, wanted *vector.Vector) *finder {
	return &finder{scan: vector.NewFinder(elements, wanted), sort: sorter(elements), compare: vector.MemberComparer(wanted, elements)}
}

// open moves to a list, which will be searched so many times. A constant one comes again and again.
func (f *finder) open(list define.List, searches int) {
	isRepeated := list == f.list
	if !isRepeated {
		f.list = list
		f.sorted = f.sorted[:0]
	}
	if len(f.sorted) == 0 && list.Len() > fewElements && (isRepeated || searches > fewElements) {
		f.sorted = f.sort(f.sorted, list)
	}
}

// first returns the first element that is not distinct from a wanted row, or noElement.
func (f *finder) first(wanted int) int {
	if len(f.sorted) == 0 {
		return f.scan(f.list.From, f.list.To, wanted)
	}
	if at, found := sort.Find(len(f.sorted), func(i int) int { return f.compare(wanted, int(f.sorted[i])) }); found {
		return int(f.sorted[at])
	}
	return noElement
}

// has reports whether an element equals a row of the wanted list.
func (f *finder) has(wanted define.List, row int) bool {
	return !wanted.Values.IsNull(row) && f.first(row) != noElement
}
