package prune

import (
	"math"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

var (
	x         = &expr.Column{ID: 1, Typ: vector.Float64Type}
	partition = &expr.Column{ID: 2, Typ: vector.Float64Type}
	null      = expr.Null(vector.Float64Type)
)

func number(f float64) expr.Expr { return expr.Const(vector.Float64Value(f)) }

func compare(left expr.Expr, op expr.CompareOp, right expr.Expr) expr.Expr {
	return &expr.Compare{Op: op, Left: left, Right: right}
}

// sampleZones are: 0 from 1 to 3; 1 only 5; 2 only NULLs; 3 unknown; 4 from 7 to 9, with a NULL and perhaps NaN.
func sampleZones() Zones {
	low := vector.Of(vector.Float64Type, []float64{1, 5, 0, 0, 7})
	high := vector.Of(vector.Float64Type, []float64{3, 5, 0, 0, 9})
	low.Nulls = []bool{false, false, true, true, false}
	high.Nulls = low.Nulls
	bounds := &Bounds{low, high, []int64{0, 0, 4, -1, 1}, []int64{4, 4, 4, -1, 4}, []bool{false, false, false, true, true}}
	return Zones{
		Bounds: func(Field) *Bounds { return bounds },
		Values: func(expr.ColumnID) *vector.Vector { return vector.Of(vector.Float64Type, []float64{0, 1, 2, 3, 4}) },
	}
}

func TestKeep(t *testing.T) {
	for _, c := range []struct {
		predicate expr.Expr
		want      []int32
	}{
		{compare(x, expr.Eq, number(3)), []int32{0, 3}},
		{compare(x, expr.Lt, number(5)), []int32{0, 3}},
		{compare(number(5), expr.Ge, x), []int32{0, 1, 3}},
		{compare(x, expr.Gt, number(100)), []int32{3, 4}},
		{compare(x, expr.Eq, number(math.NaN())), []int32{3, 4}},
		{compare(x, expr.Ne, number(5)), []int32{0, 3, 4}},
		{compare(x, expr.Distinct, number(5)), []int32{0, 2, 3, 4}},
		{compare(x, expr.NotDistinct, null), []int32{2, 3, 4}},
		{&expr.Not{Arg: compare(x, expr.Eq, null)}, nil},
		{&expr.Not{Arg: &expr.IsNull{Arg: x}}, []int32{0, 1, 3, 4}},
		{&expr.InList{Arg: x, List: []expr.Expr{number(8), null, number(4), number(0)}}, []int32{3, 4}},
		{&expr.InList{Arg: x, List: []expr.Expr{number(5), number(2)}, Negated: true}, []int32{0, 3, 4}},
		{&expr.InList{Arg: x, List: []expr.Expr{number(5), null}, Negated: true}, nil},
		{compare(&expr.Cast{Arg: x, To: vector.Int32Type}, expr.Eq, expr.Const(vector.Int32Value(2))), []int32{0, 3, 4}},
		{expr.AnyOf(compare(partition, expr.Eq, number(2)), compare(x, expr.Eq, number(5))), []int32{1, 2, 3}},
		{compare(x, expr.Eq, partition), []int32{0, 1, 2, 3, 4}},
	} {
		got := New(&expr.Env{}, c.predicate, []expr.ColumnID{partition.ID}).Keep(sampleZones(), vector.Identity(nil, 5))
		if !slices.Equal(got, c.want) {
			t.Errorf("%s keeps %v, want %v", expr.String(c.predicate), got, c.want)
		}
	}
}
