package nested

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

func tooManyDimensions(n int) error {
	return sqlerr.New(sqlerr.ProgramLimitExceeded, "number of array dimensions (%d) exceeds the maximum allowed (%d)", n, expr.MaxDimensions)
}

// Rectangular gives a call of array the rules of PostgreSQL's ARRAY[…]: the arrays
// in it have one shape, or are all empty or NULL, and then so is the whole.
func Rectangular(array expr.Expr) (expr.Expr, error) {
	call, ok := array.(*expr.Call)
	dimensions := array.Type().Dimensions()
	switch {
	case !ok || !vector.Stacked(array.Type().Element()).Matrix:
		return array, nil
	case dimensions > expr.MaxDimensions:
		return nil, tooManyDimensions(dimensions)
	}
	call.Typ = vector.Stacked(call.Typ.Element())
	f := define.Refine(call)
	f.Name = "ARRAY"
	f.Infallible = false
	f.Kernel = stacking
	return call, nil
}

func stacking(env *expr.Env, call *expr.Call) (expr.Kernel, error) {
	var joiner nestedJoiner
	return define.Batchwise(func(r *define.Row) {
		joiner.join(r)
		spans := vector.Values[vector.Span](r.Out)
		if len(r.Args) == 0 {
			return
		}
		first := define.SpansOf(r.Args[0])
		for _, arg := range r.Args {
			lists := define.SpansOf(arg)
			for row := range spans {
				switch length := first.At(row).Len(); {
				case length != lists.At(row).Len(), length > 0 && arg.Type.Dimensions() > 1 && !vector.SameShape(r.Args[0], row, arg, row):
					r.Check(sqlerr.New(sqlerr.ArraySubscriptError, "multidimensional arrays must have array expressions with matching dimensions").
						WithHint("array(…) makes an array of arrays of any length."))
					return
				case length == 0:
					spans[row].Length = 0
				}
			}
		}
	})(env, call)
}

func bindConcatenation(_ *expr.Registry, call *expr.Call) (expr.Expr, error) {
	if call.Typ.Matrix {
		f := define.Refine(call)
		f.Infallible = false
		f.Kernel = define.Lists(joinRows)
	}
	return call, nil
}

// joinRows is joining for arrays of several dimensions. Operands that PostgreSQL could hold must give a result that it could.
func joinRows(r *define.Row, rows *vector.Vector) {
	start := rows.Len()
	wereRectangular := true
	for i, arg := range r.Args {
		if r.List(i).Len() == 0 {
			continue
		}
		wereRectangular = wereRectangular && vector.IsRectangular(arg, r.Index)
		if arg.Type.Dimensions() == rows.Type.Dimensions() {
			rows.AppendRow(arg, r.Index)
		} else {
			pushAll(rows, r.List(i))
		}
	}
	if r.IsNull(0) && r.IsNull(1) {
		r.Null()
	}
	if wereRectangular && rows.Len() > start && !vector.SameShape(rows, start, rows, rows.Len()-1) {
		r.Check(sqlerr.New(sqlerr.ArraySubscriptError, "cannot concatenate incompatible arrays").
			WithHint("flatten(array(a, b)) joins arrays whose rows have any length."))
	}
}

// pushAll appends a list's elements.
func pushAll(elements *vector.Vector, list define.List) {
	var run vector.Vector
	run.Slice(list.Values, list.From, list.To)
	elements.Append(&run)
}

// bindFill counts the dimensions, which are part of the type. There is one unless the call shows more.
func bindFill(_ *expr.Registry, call *expr.Call) (expr.Expr, error) {
	if call.Args[0].Type().Kind == vector.List {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "array_fill cannot repeat an array").WithHint("Use array_repeat.")
	}
	lengths, _ := define.ConstantArg(call.Args[1])
	dimensions := len(lengths.Items)
	if listed, ok := call.Args[1].(*expr.Call); ok && listed.Func.Traits.Has(expr.BuildsArray) {
		dimensions = len(listed.Args)
	}
	if dimensions > expr.MaxDimensions {
		return nil, tooManyDimensions(dimensions)
	}
	for range dimensions - 1 {
		call.Typ = vector.Stacked(call.Typ)
	}
	return call, nil
}

func fill(r *define.Row, elements *vector.Vector) {
	given := r.List(1)
	lengths := vector.Values[int32](given.Values)[given.From:given.To]
	switch {
	case r.IsNull(1) || hasNull(given):
		r.Fail(sqlerr.NullValueNotAllowed, "dimension values cannot be null")
	case len(lengths) == 0:
	case slices.Min(lengths) < 0:
		r.Fail(sqlerr.ProgramLimitExceeded, "the length of a dimension cannot be negative")
	case slices.Contains(lengths, 0):
	case len(lengths) != r.Call.Typ.Dimensions():
		r.Check(sqlerr.Unsupported("array_fill with several dimensions that are not listed in ARRAY[…]"))
	default:
		count := int64(1)
		for _, length := range lengths {
			count *= int64(length)
			if !r.CopiesFit(count, 0) {
				return
			}
		}
		fillLevel(r, elements, lengths)
	}
}

func fillLevel(r *define.Row, elements *vector.Vector, lengths []int32) {
	if len(lengths) == 1 {
		r.PushCopies(elements, int64(lengths[0]), 0)
		return
	}
	for range lengths[0] {
		inner := elements.Children[0]
		define.Push(elements, vector.Span{Offset: int32(inner.Len()), Length: lengths[1]})
		fillLevel(r, inner, lengths[1:])
	}
}

func hasNull(list define.List) bool { return list.Values.FirstNull(list.From, list.To) >= 0 }

// bindInnermost makes an operator of two arrays of several dimensions work on their innermost elements.
func bindInnermost(r *expr.Registry, call *expr.Call) (expr.Expr, error) {
	if !call.Args[0].Type().Matrix || !call.Args[1].Type().Matrix {
		return bindComparing(r, call)
	}
	for i, arg := range call.Args {
		var err error
		if call.Args[i], err = r.Innermost(arg); err != nil {
			return nil, err
		}
	}
	return bindComparing(r, call)
}
