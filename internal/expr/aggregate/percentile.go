package aggregate

import (
	"math"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/calendar"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// onSorted is an aggregate whose finisher gets the non-NULL values in order.
func onSorted(finish finisher) holistic {
	return holistic{skipNulls: true, newFinisher: func(_ *expr.Env, f *Function) finisher {
		var sorter keys.Sorter
		order := []keys.Order{{Descending: f.descending}}
		return func(out *vector.Vector, args []*vector.Vector, rows []int32) error {
			sorter.Sort(rows, args, order)
			return finish(out, args, rows)
		}
	}}
}

// quantile appends the value at a fraction of the sorted rows to out.
type quantile func(out, values *vector.Vector, rows []int32, fraction float64) error

func discrete(out, values *vector.Vector, rows []int32, fraction float64) error {
	position := max(int(math.Ceil(fraction*float64(len(rows)))), 1)
	out.AppendSelected(values, rows[position-1:position])
	return nil
}

func continuous(out, values *vector.Vector, rows []int32, fraction float64) (err error) {
	position := fraction * float64(len(rows)-1)
	below, share := math.Modf(position)
	result := values.Value(int(rows[int(below)]))
	if share > 0 {
		above := values.Value(int(rows[int(below)+1]))
		if values.Type.Kind == vector.Interval {
			result.Interval, err = interpolateIntervals(result.Interval, above.Interval, share)
		} else {
			result.Float += share * (above.Float - result.Float)
		}
	}
	out.AppendValue(result)
	return err
}

func interpolateIntervals(low, high vector.IntervalValue, share float64) (vector.IntervalValue, error) {
	step, err := calendar.AddIntervals(high, low, -1)
	if err != nil {
		return step, err
	}
	if step, err = calendar.ScaleInterval(step, share, 1); err != nil {
		return step, err
	}
	return calendar.AddIntervals(low, step, 1)
}

// continuousType is the type in which values of t are interpolated, or nil.
func continuousType(t *vector.Type) *vector.Type {
	switch {
	case t.Kind == vector.Interval:
		return t
	case t.IsNumeric() || t.Kind == vector.Null:
		return vector.Float64Type
	}
	return nil
}

func bindPercentileCont(args []*vector.Type) *Function {
	if len(args) != 2 || continuousType(args[0]) == nil {
		return nil
	}
	return percentile(continuous, continuousType(args[0]), args[1])
}

func bindPercentileDisc(args []*vector.Type) *Function {
	if len(args) != 2 {
		return nil
	}
	return percentile(discrete, settled(args)[0], args[1])
}

// bindApproxPercentile is exact, so it meets any accuracy that a third argument asks for.
func bindApproxPercentile(args []*vector.Type) *Function {
	if len(args) == 3 && accepts(args[2:], vector.Float64Type) {
		if f := bindPercentileDisc(args[:2]); f != nil {
			return onSorted(atFractions(discrete)).function(f.Result, append(f.Params, vector.Float64Type)...)
		}
	}
	return bindPercentileDisc(args)
}

func percentile(pick quantile, value, fraction *vector.Type) *Function {
	switch {
	case accepts([]*vector.Type{fraction}, vector.Float64Type):
		return onSorted(atFractions(pick)).function(value, value, vector.Float64Type)
	case fraction.Kind == vector.List && accepts([]*vector.Type{fraction.Element()}, vector.Float64Type):
		return onSorted(atFractions(pick)).function(vector.ListOf(value), value, vector.ListOf(vector.Float64Type))
	}
	return nil
}

// atFractions reads the fraction, or the array of them, from a row of the group.
func atFractions(pick quantile) finisher {
	return func(out *vector.Vector, args []*vector.Vector, rows []int32) error {
		fractions := args[1].Value(int(rows[0]))
		if fractions.Null || fractions.Type.Kind != vector.List {
			return atFraction(pick, out, args[0], rows, fractions)
		}
		results := vector.New(args[0].Type, 0)
		for _, fraction := range fractions.Items {
			if err := atFraction(pick, results, args[0], rows, fraction); err != nil {
				return err
			}
		}
		appendList(out, results, vector.Identity(nil, results.Len()))
		return nil
	}
}

func atFraction(pick quantile, out, values *vector.Vector, rows []int32, fraction vector.Value) error {
	if fraction.Null {
		out.AppendNulls(1)
		return nil
	}
	if !(fraction.Float >= 0 && fraction.Float <= 1) {
		return sqlerr.New(sqlerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", fraction.Float)
	}
	return pick(out, values, rows, fraction.Float)
}

func bindMedian(args []*vector.Type) *Function {
	if len(args) != 1 || continuousType(args[0]) == nil {
		return nil
	}
	t := continuousType(args[0])
	return onSorted(func(out *vector.Vector, args []*vector.Vector, rows []int32) error {
		return continuous(out, args[0], rows, 0.5)
	}).function(t, t)
}

func bindMode(args []*vector.Type) *Function {
	if len(args) != 1 {
		return nil
	}
	t := settled(args)[0]
	return onSorted(mostFrequent).function(t, t)
}

func mostFrequent(out *vector.Vector, args []*vector.Vector, rows []int32) error {
	best, bestCount, start := 0, 0, 0
	for i, row := range rows {
		if vector.CompareRows(args[0], int(row), args[0], int(rows[start])) != 0 {
			start = i
		}
		if count := i - start + 1; count > bestCount {
			best, bestCount = start, count
		}
	}
	out.AppendSelected(args[0], rows[best:best+1])
	return nil
}

// standing is where a hypothetical row would sort among the rows of a group.
type standing struct{ rows, before, distinctBefore, peers int }

// bindHypothetical binds rank(value) WITHIN GROUP (ORDER BY key) and its relatives.
func bindHypothetical(result *vector.Type, compute func(standing) vector.Value) binder {
	return func(args []*vector.Type) *Function {
		if len(args) != 2 {
			return nil
		}
		t := commonType(args[0], args[1])
		if t == nil {
			return nil
		}
		return holistic{finishEmpty: true, newFinisher: func(_ *expr.Env, f *Function) finisher {
			key := keys.Order{Descending: f.descending, NullsFirst: f.nullsFirst}
			return func(out *vector.Vector, args []*vector.Vector, rows []int32) error {
				out.AppendValue(compute(standingIn(args, rows, key)))
				return nil
			}
		}}.function(result, t, t)
	}
}

func standingIn(args []*vector.Vector, rows []int32, key keys.Order) standing {
	new(keys.Sorter).Sort(rows, args, []keys.Order{key})
	s := standing{rows: len(rows)}
	for i, row := range rows {
		switch order := key.Compare(args[0], int(row), args[1], int(row)); {
		case order == 0:
			s.peers++
		case order < 0:
			s.before++
			if i == 0 || vector.CompareRows(args[0], int(row), args[0], int(rows[i-1])) != 0 {
				s.distinctBefore++
			}
		}
	}
	return s
}
