package nested

import (
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/expr/spark"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// find returns the first row of a list that is not distinct from a vector's row, or noElement.
func find(list define.List, v *vector.Vector, row int) int {
	for i := list.From; i < list.To; i++ {
		if vector.CompareMembers(list.Values, i, v, row) == 0 {
			return i
		}
	}
	return noElement
}

// sortedRows lists a list's rows by value, and equal ones in their order. NULLs come last.
func sortedRows(list define.List) []int32 {
	rows := make([]int32, list.Len())
	for i := range rows {
		rows[i] = int32(list.From + i)
	}
	slices.SortStableFunc(rows, func(i, j int32) int { return vector.CompareMembers(list.Values, int(i), list.Values, int(j)) })
	return rows
}

// finder is find for many searches of one list.
func finder(list define.List) func(v *vector.Vector, row int) int {
	const fewElements = 16
	if list.Len() <= fewElements {
		return func(v *vector.Vector, row int) int { return find(list, v, row) }
	}
	rows := sortedRows(list)
	return func(v *vector.Vector, row int) int {
		if at, found := sort.Find(len(rows), func(i int) int { return vector.CompareMembers(v, row, list.Values, int(rows[i])) }); found {
			return int(rows[at])
		}
		return noElement
	}
}

// countShared counts the second argument's elements that equal one of the first's.
func countShared(r *define.Row) (n int) {
	search := finder(r.List(0))
	wanted := r.List(1)
	for i := wanted.From; i < wanted.To; i++ {
		if !wanted.Values.IsNull(i) && search(wanted.Values, i) != noElement {
			n++
		}
	}
	return n
}

// rebuilding adapts a function that sees NULLs, but is NULL when its first argument is.
func rebuilding(f func(r *define.Row, list define.List, elements *vector.Vector)) expr.KernelMaker {
	return define.Lists(func(r *define.Row, elements *vector.Vector) {
		f(r, r.List(0), elements)
		if r.IsNull(0) {
			r.Null()
		}
	})
}

// eachMatch visits every element, and says whether it is the second argument.
func eachMatch(visit func(r *define.Row, elements *vector.Vector, list define.List, i int, matches bool)) expr.KernelMaker {
	return rebuilding(func(r *define.Row, list define.List, elements *vector.Vector) {
		for i := list.From; i < list.To; i++ {
			visit(r, elements, list, i, vector.CompareMembers(list.Values, i, r.Args[1], r.Index) == 0)
		}
	})
}

// bindComparing refuses to search an array whose elements have no equality.
func bindComparing(_ *expr.Registry, call *expr.Call) (expr.Expr, error) {
	if element := call.Args[0].Type().Element(); !expr.IsComparable(element) {
		return nil, sqlerr.New(sqlerr.UndefinedFunction, "could not identify an equality operator for type %s", expr.TypeName(element))
	}
	return call, nil
}

func defineSearching(s *define.Set) {
	a, e := expr.AnyArray, expr.AnyElement
	s.Func("@>", a, a).Returns(define.Bool, define.Of0(func(r *define.Row) bool { return countShared(r) == r.List(1).Len() })).
		Infallible().Bind(bindInnermost).Doc("Whether the first array has every element of the second.")
	s.Func("<@", a, a).Means(define.Bool, define.Swapped("@>")).Doc("Whether the second array has every element of the first.")
	overlaps := define.Of0(func(r *define.Row) bool { return countShared(r) > 0 })
	s.Func("&&", a, a).Returns(define.Bool, overlaps).Infallible().Bind(bindInnermost).Doc("Whether the arrays share an element.")
	s.Func("arrays_overlap", a, a).Returns(define.Bool, overlaps).Infallible().Doc("The same, for the elements of the outer level.").
		Spark(spark.Emulates("list list", spark.Overlap).When(spark.ShareType))
	s.Func("array_contains", a, e).Returns(define.Bool, nil).Bind(func(r *expr.Registry, call *expr.Call) (expr.Expr, error) {
		return r.Quantified("=", false, call.Args[1], call.Args[0])
	}).Doc("`x = ANY (array)`.").Spark(spark.Emulates("list plain", spark.Strict).When(spark.HoldsElement))
	s.Func("array_position", a, e, define.Int).Returns(define.Int, define.Of0(position)).Defaults(vector.Int32Value(1)).SeesNulls().
		Bind(bindComparing).Doc("The subscript of a value's first occurrence from a position on, or NULL.").Example("array_position(ARRAY['a', 'b'], 'b')")
	s.Func("array_positions", a, e).Returns(vector.ListOf(define.Int), eachMatch(func(_ *define.Row, out *vector.Vector, list define.List, i int, matches bool) {
		if matches {
			define.Push(out, int32(i-list.From+1))
		}
	})).SeesNulls().Infallible().Bind(bindComparing).Doc("The subscripts of all its occurrences.")
	s.Func("array_remove", a, e).Returns(a, eachMatch(func(_ *define.Row, out *vector.Vector, list define.List, i int, matches bool) {
		if !matches {
			out.AppendRow(list.Values, i)
		}
	})).SeesNulls().Infallible().Bind(bindComparing).Doc("Removes every occurrence of a value.").Example("array_remove(ARRAY[1, 2, 1], 1)").
		Spark(spark.Emulates("list plain", spark.Strict).When(spark.HoldsSameKind))
	s.Func("array_replace", a, e, e).Returns(a, eachMatch(func(r *define.Row, out *vector.Vector, list define.List, i int, matches bool) {
		if !matches {
			out.AppendRow(list.Values, i)
		} else if r.CopiesFit(1, 2) {
			out.AppendRow(r.Args[2], r.Index)
		}
	})).SeesNulls().Infallible().Bind(bindComparing).Doc("Replaces every occurrence of a value.")
	s.Func("width_bucket", e, a).Returns(define.Int, define.Of0(func(r *define.Row) int32 {
		bounds := r.List(1)
		if hasNull(bounds) {
			r.Fail(sqlerr.NullValueNotAllowed, "thresholds array must not contain NULLs")
		}
		return int32(sort.Search(bounds.Len(), func(i int) bool { return vector.CompareMembers(bounds.Values, bounds.From+i, r.Args[0], r.Index) > 0 }))
	})).Doc("How many of the ascending bounds the value reaches.")
	s.Func("array_compact", a).Returns(a, rebuilding(func(_ *define.Row, list define.List, elements *vector.Vector) {
		for i := list.From; i < list.To; i++ {
			if !list.Values.IsNull(i) {
				elements.AppendRow(list.Values, i)
			}
		}
	})).Infallible().Doc("Removes the NULLs.").Spark(spark.Reads("list"))
	s.Func("array_distinct", a).Returns(a, distinct(false)).Infallible().Doc("Keeps the first of equal elements.").
		Example("array_distinct(ARRAY[2, 1, 2])").Spark(spark.Reads("list"))
	s.Func("array_intersect", a, a).Returns(a, distinct(true)).Infallible().Doc("The distinct elements of the first array that the second has.").
		Spark(spark.Reads("list list").When(spark.ShareType))
	s.Func("array_except", a, a).Returns(a, distinct(false)).Infallible().Doc("The distinct elements of the first array that the second lacks.").
		Example("array_except(ARRAY[1, 2, 3], ARRAY[2])").Spark(spark.Reads("list list").When(spark.ShareType))
	s.Func("array_union", a, a).Composes(a, func(b *define.Builder, args []expr.Expr) expr.Expr {
		return b.Call("array_distinct", appended(b, args))
	}).Doc("The distinct elements of both arrays.").Spark(spark.Reads("list list").When(spark.ShareType))
}

func position(r *define.Row) int32 {
	if r.IsNull(2) && !r.IsNull(0) {
		r.Fail(sqlerr.NullValueNotAllowed, "initial position must not be null")
	}
	list := r.List(0)
	lower := int(lowerBound(r.Args[0].Type))
	first := list.From
	list.From += max(int(define.Arg[int32](r, 2))-1, 0)
	at := find(list, r.Args[1], r.Index)
	if at == noElement {
		r.Null()
	}
	return int32(at - first + lower)
}

// distinct keeps the first of equal elements, if the second argument, where there is one, has or lacks it.
func distinct(inOther bool) expr.KernelMaker {
	return rebuilding(func(r *define.Row, list define.List, elements *vector.Vector) {
		own, other := finder(list), finder(define.List{})
		if len(r.Args) > 1 {
			other = finder(r.List(1))
		}
		for i := list.From; i < list.To; i++ {
			if own(list.Values, i) == i && (other(list.Values, i) != noElement) == inOther {
				elements.AppendRow(list.Values, i)
			}
		}
	})
}

// reordering adapts a function that rearranges the rows of the first argument's elements.
func reordering(arrange func(r *define.Row, list define.List) []int32) expr.KernelMaker {
	return rebuilding(func(r *define.Row, list define.List, elements *vector.Vector) {
		elements.AppendSelected(list.Values, arrange(r, list))
	})
}

// present is the part of sorted rows that is not NULL.
func present(list define.List, sorted []int32) []int32 {
	return sorted[:sort.Search(len(sorted), func(i int) bool { return list.Values.IsNull(int(sorted[i])) })]
}

func shuffled(_ *define.Row, list define.List) []int32 {
	rows := sortedRows(list)
	rand.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return rows
}

func sampled(r *define.Row, list define.List) []int32 {
	n := int(define.Arg[int32](r, 1))
	if n < 0 || n > list.Len() {
		r.Fail(sqlerr.InvalidParameterValue, "sample size must be between 0 and %d", list.Len())
		return nil
	}
	return shuffled(r, list)[:n]
}

func defineOrdering(s *define.Set) {
	a := expr.AnyArray
	s.Func("array_sort", a).Returns(a, reordering(func(_ *define.Row, list define.List) []int32 { return sortedRows(list) })).
		Infallible().Doc("Sorts, with NULLs last.").Spark(spark.Reads("list"))
	s.Func("sort_array", a, define.Bool).Returns(a, reordering(func(r *define.Row, list define.List) []int32 {
		rows := sortedRows(list)
		values := present(list, rows)
		rows = slices.Concat(rows[len(values):], values)
		if !define.Arg[bool](r, 1) {
			slices.Reverse(rows)
		}
		return rows
	})).Defaults(vector.BoolValue(true)).Infallible().Doc("Sorts with NULLs first, or the other way round if the second argument is false.").
		Example("sort_array(ARRAY[1, 3, 2], false)").Spark(spark.Reads("list flag?"))
	s.Func("reverse", a).Returns(a, rebuilding(func(_ *define.Row, list define.List, elements *vector.Vector) {
		for i := list.To - 1; i >= list.From; i-- {
			elements.AppendRow(list.Values, i)
		}
	})).Infallible().Also("array_reverse").Doc("Reverses the elements.").Spark(spark.Same("array"))
	s.Func("array_shuffle", a).Returns(a, reordering(shuffled)).Volatile().Infallible().Also("shuffle").Doc("Puts the elements in random order.")
	s.Func("array_sample", a, define.Int).Returns(a, reordering(sampled)).Volatile().Doc("That many elements, chosen at random.")
	for _, f := range []struct {
		name, what string
		order      int
	}{{"array_min", "lowest", -1}, {"array_max", "highest", 1}} {
		s.Func(f.name, a).Returns(expr.AnyElement, picking(elementsOf, func(r *define.Row) int {
			list := r.List(0)
			best := noElement
			for i := list.From; i < list.To; i++ {
				if !list.Values.IsNull(i) && (best == noElement || vector.CompareMembers(list.Values, i, list.Values, best) == f.order) {
					best = i
				}
			}
			return best
		})).Infallible().Doc("The " + f.what + " element that is not NULL.").Spark(spark.Reads("list"))
	}
}
