package define

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// List is one row of an array or map argument.
type List struct {
	// Values holds the elements in its rows From (inclusive) to To (exclusive).
	Values   *vector.Vector
	From, To int
}

// Len is the number of elements.
func (l List) Len() int { return l.To - l.From }

// List returns an array or map argument, which is empty if it is NULL.
func (r *Row) List(arg int) List { return ListAt(r.Args[arg], r.Index) }

// ListAt returns a row of a flat array or map vector, which is empty if it is NULL.
func ListAt(v *vector.Vector, row int) List {
	if v.IsNull(row) {
		return List{Values: v.Children[0]}
	}
	span := vector.Values[vector.Span](v)[row]
	return List{v.Children[0], int(span.Offset), int(span.Offset + span.Length)}
}

// IsNull reports whether an argument is NULL, in a function that sees NULLs.
func (r *Row) IsNull(arg int) bool { return r.Args[arg].IsNull(r.Index) }

// Lists adapts a function that appends the elements of its result to a vector.
func Lists(f func(r *Row, elements *vector.Vector)) expr.KernelMaker {
	return Of0(func(r *Row) vector.Span {
		elements := r.Out.Children[0]
		start := elements.Len()
		f(r, elements)
		r.WithinBudget()
		return vector.Span{Offset: int32(start), Length: int32(elements.Len() - start)}
	})
}

// CopiesFit is Fits for count elements that each copy an argument.
func (r *Row) CopiesFit(count int64, arg int) bool {
	v := r.Args[arg]
	return r.Fits(count, v.Type.RowBytes()+v.Weight(r.Index, r.Index+1))
}

// PushCopies appends an argument so many times.
func (r *Row) PushCopies(elements *vector.Vector, count int64, arg int) {
	same := make([]int32, min(max(count, 0), vector.DefaultBatchRows))
	for i := range same {
		same[i] = int32(r.Index)
	}
	for ; count > 0 && r.Worked(len(same)); count -= int64(len(same)) {
		elements.AppendSelected(r.Args[arg], same[:min(count, int64(len(same)))])
	}
}

// Push appends an element. A string must stay valid as long as the result does.
func Push[T vector.Element](elements *vector.Vector, value T) {
	elements.Resize(elements.Len() + 1)
	vector.Values[T](elements)[elements.Len()-1] = value
}

// Unnesting makes a set of the elements of the array that a function gives for the same arguments.
func Unnesting(kernel expr.KernelMaker) func(*expr.Env, *expr.Call) (expr.RowSource, error) {
	return func(env *expr.Env, call *expr.Call) (expr.RowSource, error) {
		layout, columns := asColumns(call.Args)
		f := &expr.Function{Name: call.Func.Name, Kernel: kernel}
		lists, err := expr.NewEvaluator(env, layout, &expr.Call{Func: f, Args: columns, Typ: vector.ListOf(call.Typ)})
		return &unnester{lists: lists}, err
	}
}

// Elements makes a set of the elements of the first argument.
func Elements(*expr.Env, *expr.Call) (expr.RowSource, error) { return &unnester{}, nil }

type unnester struct {
	lists         *expr.Evaluator
	current       *vector.Vector
	scratch, view vector.Vector
}

func (u *unnester) Start(args []*vector.Vector, counts []int64) error {
	if u.lists != nil {
		batch, err := u.lists.Eval(&vector.Batch{Columns: args, Rows: len(counts)})
		if err != nil {
			return err
		}
		args = batch.Columns
	}
	u.current = args[0].Flatten(&u.scratch)
	lists := SpansOf(u.current)
	for row := range counts {
		counts[row] = int64(lists.At(row).Len())
	}
	return nil
}

func (u *unnester) Lists() *vector.Vector { return u.current }

func (u *unnester) Append(out *vector.Vector, row int, skip int64, n int) {
	list := ListAt(u.current, row)
	u.view.Slice(list.Values, list.From+int(skip), list.From+int(skip)+n)
	out.Append(&u.view)
}
