package numeric

import (
	"math"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

func defineSeries(s *define.Set) {
	rows := func(_ *expr.Env, call *expr.Call) (expr.RowSource, error) { return newSeries(call.Typ), nil }
	for _, t := range []*vector.Type{define.Int, define.Bigint} {
		s.Func("generate_series", t, t, t).ReturnsRows(t, rows).Defaults(vector.IntValue(t, 1)).
			Doc("The values from a start to a stop, inclusive, by a step.").Example("generate_series(1, 7, 3)")
	}
	n := expr.Numeric
	one := vector.Value{Type: vector.DecimalOf(1, 0), Decimal: vector.Int128From(1)}
	s.Func("generate_series", n, n, n).ReturnsRows(n, rows).Defaults(one).Bind(func(_ *expr.Registry, call *expr.Call) (expr.Expr, error) {
		args, err := expr.Unify("generate_series", call.Args)
		if err != nil {
			return nil, err
		}
		return &expr.Call{Func: call.Func, Args: args, Typ: args[0].Type()}, nil
	})
	b := define.Bigint
	s.Func("range", b).Means(b, func(b *define.Builder, args []expr.Expr) expr.Expr {
		return b.Call("range", define.Integer(0), args[0])
	}).Doc("The integers from a start, or 0, up to but without a stop, by a step.").Example("range(3)")
	s.Func("range", b, b, b).Means(b, func(b *define.Builder, args []expr.Expr) expr.Expr {
		inward := b.Cast(b.Call("sign", args[2]), define.Bigint)
		return b.Call("generate_series", args[0], b.Call("-", args[1], inward), args[2])
	}).Defaults(vector.Int64Value(1))
}

// series counts in decimals of one scale.
type series struct{ args []*vector.Vector }

// integerSeries is the series of int or bigint.
type integerSeries[T int32 | int64] struct{ starts, steps []T }

func newSeries(t *vector.Type) expr.RowSource {
	switch t.Kind {
	case vector.Int32:
		return &integerSeries[int32]{}
	case vector.Int64:
		return &integerSeries[int64]{}
	}
	return &series{}
}

func zeroStep() error { return sqlerr.New(sqlerr.InvalidParameterValue, "step size cannot equal zero") }

func (s *integerSeries[T]) Start(args []*vector.Vector, counts []int64) error {
	s.starts = vector.Values[T](args[0])
	s.steps = vector.Values[T](args[2])
	for row, stop := range vector.Values[T](args[1]) {
		start, step := s.starts[row], s.steps[row]
		distance, stride := uint64(stop)-uint64(start), uint64(step)
		switch {
		case args[0].IsNull(row) || args[1].IsNull(row) || args[2].IsNull(row):
		case step == 0:
			return zeroStep()
		case step > 0 && start <= stop:
			counts[row] = int64(min(distance/stride, math.MaxInt64-1)) + 1
		case step < 0 && start >= stop:
			counts[row] = int64(min(-distance/-stride, math.MaxInt64-1)) + 1
		}
	}
	return nil
}

func (s *integerSeries[T]) Append(out *vector.Vector, row int, skip int64, n int) {
	at := out.Len()
	out.Resize(at + n)
	count(vector.Values[T](out)[at:], s.starts[row]+T(skip)*s.steps[row], s.steps[row])
}

func (s *series) arg(i, row int) vector.Int128 { return decimal.At(s.args[i], row) }

func (s *series) Start(args []*vector.Vector, counts []int64) error {
	s.args = args
	for row := range counts {
		if args[0].IsNull(row) || args[1].IsNull(row) || args[2].IsNull(row) {
			continue
		}
		start := s.arg(0, row)
		stop := s.arg(1, row)
		step := s.arg(2, row)
		if step.Sign() == 0 {
			return zeroStep()
		}
		if start.Compare(stop) != step.Sign() {
			steps, _ := decimal.QuoRem(stop.Sub(start).Abs(), step.Abs())
			counts[row] = math.MaxInt64
			if steps.Less(vector.Int128From(math.MaxInt64)) {
				counts[row] = int64(steps.Lo) + 1
			}
		}
	}
	return nil
}

func (s *series) Append(out *vector.Vector, row int, skip int64, n int) {
	step := s.arg(2, row)
	at := out.Len()
	skipped, _ := step.Mul(vector.Int128From(skip))
	next := s.arg(0, row).Add(skipped)
	out.Resize(at + n)
	switch out.Type.Physical() {
	case vector.PhysicalInt64:
		count(vector.Values[int64](out)[at:], int64(next.Lo), int64(step.Lo))
	default:
		for i := range n {
			decimal.Set(out, at+i, next)
			next = next.Add(step)
		}
	}
}

func count[T integer](results []T, next, step T) {
	for i := range results {
		results[i], next = next, next+step
	}
}
