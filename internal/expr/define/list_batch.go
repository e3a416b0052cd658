package define

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Spans is ListAt for many rows of one vector.
type Spans struct {
	values *vector.Vector
	spans  []vector.Span
	nulls  []bool
}

// SpansOf takes a flat array or map vector.
func SpansOf(v *vector.Vector) Spans {
	return Spans{v.Children[0], vector.Values[vector.Span](v), v.Nulls}
}

// At returns a row, which is empty if it is NULL.
func (s *Spans) At(row int) List {
	if s.nulls != nil && s.nulls[row] {
		return List{Values: s.values}
	}
	span := s.spans[row]
	return List{s.values, int(span.Offset), int(span.Offset + span.Length)}
}

// OfList adapts a function of the first argument, an array or map. It is made anew for each batch, from the Row's vectors.
func OfList[R vector.Element](prepare func(*Row) func(List) R) expr.KernelMaker {
	return Batchwise(func(r *Row) {
		results := vector.Values[R](r.Out)
		lists := SpansOf(r.Args[0])
		f := prepare(r)
		for ; r.Index < len(results) && r.err == nil; r.Index++ {
			list := lists.At(r.Index)
			results[r.Index] = f(list)
			r.Worked(list.Len())
		}
	})
}

// Chooser appends the rows of a list's Values that its result holds.
type Chooser func(rows []int32, list List) []int32

// Choosing is OfList for a function whose result has some elements of the array, in any order, or is NULL if that is.
func Choosing(prepare func(*Row) Chooser) expr.KernelMaker {
	return Picking(func(v *vector.Vector) *vector.Vector { return v.Children[0] }, prepare)
}

// Picking is Choosing among the rows of what source returns for the first argument.
func Picking(source func(*vector.Vector) *vector.Vector, prepare func(*Row) Chooser) expr.KernelMaker {
	return PerCall(func(*expr.Env, *expr.Call) expr.KernelMaker {
		var rows []int32
		return Batchwise(func(r *Row) {
			results := vector.Values[vector.Span](r.Out)
			lists := SpansOf(r.Args[0])
			choose := prepare(r)
			elements := r.Out.Children[0]
			size := elements.Type.RowBytes()
			rows = rows[:0]
			for ; r.Index < len(results) && r.err == nil; r.Index++ {
				start := len(rows)
				list := lists.At(r.Index)
				rows = choose(rows, list)
				results[r.Index] = vector.Span{Offset: int32(start), Length: int32(len(rows) - start)}
				if r.IsNull(0) {
					r.Null()
				}
				if r.Worked(list.Len()) {
					r.Check(r.Env.Afford(len(rows) * size))
				}
			}
			if r.err == nil && len(rows) > 0 {
				t := elements.Type
				elements.Gather(source(r.Args[0]), rows)
				elements.Type = t
			}
		})
	})
}

// Texts collects the elements of arrays that are stored as strings. They must stay valid as long as the result does.
type Texts struct {
	values []string
	nulls  []int
}

// Add appends an element.
func (t *Texts) Add(s string) { t.values = append(t.values, s) }

// AddWithin is Add for a row whose number of elements is not known beforehand. It fails the row when they outgrow their room.
func (t *Texts) AddWithin(r *Row, s string) {
	if len(t.values) < cap(t.values) || r.Check(r.Env.Afford(len(t.values)*Text.RowBytes())) {
		t.Add(s)
	}
}

// AddNull appends a NULL.
func (t *Texts) AddNull() {
	t.nulls = append(t.nulls, len(t.values))
	t.Add("")
}

// TextLists is Lists for such elements, at a fraction of the cost for each.
func TextLists(f func(*Row, *Texts)) expr.KernelMaker {
	return PerCall(func(*expr.Env, *expr.Call) expr.KernelMaker {
		var texts Texts
		return Batchwise(func(r *Row) {
			results := vector.Values[vector.Span](r.Out)
			elements := r.Out.Children[0]
			size := elements.Type.RowBytes()
			texts = Texts{texts.values[:0], texts.nulls[:0]}
			for ; r.Index < len(results) && r.err == nil; r.Index++ {
				start := len(texts.values)
				f(r, &texts)
				results[r.Index] = vector.Span{Offset: int32(start), Length: int32(len(texts.values) - start)}
				r.Check(r.Env.Afford(len(texts.values) * size))
			}
			vector.View(elements, elements.Type, texts.values)
			for _, row := range texts.nulls {
				elements.SetNull(row)
			}
		})
	})
}
