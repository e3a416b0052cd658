package prune

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// argument stands for the field in a term's function.
const argument expr.ColumnID = 0

// term is an operand whose bounds follow from those of one field.
type term struct {
	field Field
	// function is monotonic in argument, and NULL just where that is.
	function expr.Expr
}

func fieldOf(e expr.Expr) (Field, bool) {
	switch e := e.(type) {
	case *expr.Column:
		return Field{Column: e.ID}, true
	case *expr.Field:
		field, ok := fieldOf(e.Arg)
		field.Path = append(field.Path, e.Index)
		return field, ok
	}
	return Field{}, false
}

func termOf(e expr.Expr) (term, bool) {
	if field, ok := fieldOf(e); ok {
		return term{field, &expr.Column{ID: argument, Typ: e.Type()}}, true
	}
	if !expr.IsMonotonic(e) || !expr.IsStrict(e) {
		return term{}, false
	}
	operands := slices.Clone(expr.Children(e))
	varies := func(operand expr.Expr) bool {
		value, ok := expr.ValueOf(operand)
		return !ok || value.Null
	}
	at := slices.IndexFunc(operands, varies)
	if at < 0 || slices.ContainsFunc(operands[at+1:], varies) {
		return term{}, false
	}
	t, ok := termOf(operands[at])
	if ok {
		operands[at] = t.function
		t.function = expr.WithChildren(e, operands)
	}
	return t, ok
}

// apply turns the field's bounds into the term's.
func (t term) apply(env *expr.Env, field *Bounds) *Bounds {
	if _, bare := t.function.(*expr.Column); bare {
		return field
	}
	// ends holds the function of every Min, and then of every Max.
	zones := field.Min.Len()
	ends := vector.New(t.function.Type(), 0)
	t.evaluate(env, ends, field.Min)
	t.evaluate(env, ends, field.Max)
	result := &Bounds{Min: &vector.Vector{}, Max: &vector.Vector{}, Nulls: field.Nulls, Rows: field.Rows, MayHaveNaN: make([]bool, zones)}
	lows := make([]int32, zones)
	highs := make([]int32, zones)
	unknown := make([]bool, zones)
	compare := Comparer(ends, ends)
	keepsNaN := !expr.Contains(t.function, changesNaN)
	makesNaN := expr.Contains(t.function, mayMakeNaN)
	for zone := range zones {
		low, high := zone, zones+zone
		unknown[zone] = ends.IsNull(low) || ends.IsNull(high) || field.NaNPossible(zone) && !keepsNaN
		if !unknown[zone] && compare(low, high) > 0 {
			low, high = high, low
		}
		lows[zone] = int32(low)
		highs[zone] = int32(high)
		result.MayHaveNaN[zone] = makesNaN || field.NaNPossible(zone)
	}
	result.Min.Gather(ends, lows)
	result.Max.Gather(ends, highs)
	result.Min.Nulls, result.Max.Nulls = unknown, unknown
	return result
}

// changesNaN is false of the nodes that are known to take NaN to NaN.
func changesNaN(e expr.Expr) bool {
	_, isCall := e.(*expr.Call)
	return isCall || !e.Type().IsFloat()
}

func mayMakeNaN(e expr.Expr) bool {
	_, isCall := e.(*expr.Call)
	return isCall && e.Type().IsFloat()
}

// evaluate appends the function of some bounds, and NULLs for a run in which it fails.
func (t term) evaluate(env *expr.Env, out, bounds *vector.Vector) {
	evaluator, err := expr.NewEvaluator(env, []expr.ColumnID{argument}, t.function)
	if err != nil {
		out.AppendNulls(bounds.Len())
		return
	}
	all, part := &vector.Batch{Columns: []*vector.Vector{bounds}}, &vector.Batch{}
	for from := 0; from < bounds.Len(); from += part.Rows {
		part.Slice(all, from, min(from+vector.DefaultBatchRows, bounds.Len()))
		if result, err := evaluator.Eval(part); err == nil {
			out.Append(result.Columns[0])
		} else {
			out.AppendNulls(part.Rows)
		}
	}
}
