package aggregate

import (
	"math"
	"unsafe"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/calendar"
	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/expr/exact"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Clustered is implemented by States that add many rows to one group faster
// than Update does, by keeping the running value in registers.
type Clustered interface {
	// UpdateGroup adds the listed rows of the flat arguments to a group.
	UpdateGroup(group int32, rows []int32, args []*vector.Vector) error
}

// flat is a state of fixed size for each group, whose zero value has seen no rows.
type flat[S any] struct{ states []S }

func (f *flat[S]) Resize(groups int) { f.states = resized(f.states, groups) }

func (f *flat[S]) Bytes() int {
	var state S
	return cap(f.states) * int(unsafe.Sizeof(state))
}

// resized adds zero values, doubling the capacity so that little is copied.
func resized[S any](states []S, n int) []S {
	if n > cap(states) {
		return append(vector.Make[S](0, max(n, 2*cap(states))), states...)[:n]
	}
	return states[:max(n, len(states))]
}

func isNull(nulls []bool, row int) bool { return nulls != nil && nulls[row] }

func bindCount(args []*vector.Type) *Function {
	if len(args) > 1 {
		return nil
	}
	return &Function{Params: settled(args), Result: vector.Int64Type, Compact: true,
		newStates: func(*expr.Env) States { return &counts{} }}
}

// CountRows returns count(*).
func CountRows() *Function { return counting.describe(bindCount(nil)) }

type counts struct{ flat[int64] }

func nullsOf(args []*vector.Vector) []bool {
	if len(args) == 0 {
		return nil
	}
	return args[0].Nulls
}

func (c *counts) Update(groups []int32, args []*vector.Vector) error {
	states := c.states
	nulls := nullsOf(args)
	for row, group := range groups {
		if !isNull(nulls, row) {
			states[group]++
		}
	}
	return nil
}

func (c *counts) UpdateGroup(group int32, rows []int32, args []*vector.Vector) error {
	count := int64(len(rows))
	if nulls := nullsOf(args); nulls != nil {
		for _, row := range rows {
			if nulls[row] {
				count--
			}
		}
	}
	c.states[group] += count
	return nil
}

func (c *counts) Merge(to []int32, other States, from []int32) error {
	source := other.(*counts).states
	for i, group := range to {
		c.states[group] += source[from[i]]
	}
	return nil
}

func (c *counts) Results(out *vector.Vector, first int) error {
	copy(vector.Values[int64](out), c.states[first:])
	return nil
}

func bindSum(args []*vector.Type) *Function { return bindTotal(args, false) }
func bindAvg(args []*vector.Type) *Function { return bindTotal(args, true) }

func bindTotal(args []*vector.Type, average bool) *Function {
	if len(args) != 1 {
		return nil
	}
	switch t := args[0]; {
	case t.IsInteger() || t.Kind == vector.Decimal:
		return &Function{Params: args, Result: exactTotalType(t, average), Compact: true,
			newStates: func(*expr.Env) States { return &exactSums{scale: t.Scale, average: average} }}
	case t.IsFloat() || t.Kind == vector.Null:
		if t.Kind == vector.Float32 && !average {
			return floatTotal[float32](t, average)
		}
		return floatTotal[float64](vector.Float64Type, average)
	case t.Kind == vector.Interval:
		return intervalTotal(average)
	}
	return nil
}

// averageDigits is how many fractional digits an average adds to its input's, if they fit.
const averageDigits = 20

func exactTotalType(t *vector.Type, average bool) *vector.Type {
	if !average && t.IsInteger() && t.Kind != vector.Int64 {
		return vector.Int64Type
	}
	t = decimal.TypeOf(t)
	if !average {
		return decimal.Sized(vector.MaxPrecision, t.Scale, t)
	}
	whole := decimal.IntegerDigits(t)
	room := max(vector.MaxPrecision-whole, decimal.SignificantDigits, t.Scale)
	return decimal.Inexact(decimal.Sized(whole, min(t.Scale+averageDigits, room), t))
}

// exactSum cannot overflow on 64-bit values, so only 128-bit ones are checked.
type exactSum struct {
	total vector.Int128
	count int64
}

func (s *exactSum) add(other exactSum) error {
	before := s.total
	s.total = before.Add(other.total)
	s.count += other.count
	if (before.Hi^s.total.Hi)&(other.total.Hi^s.total.Hi) < 0 {
		return errSumOverflow()
	}
	return nil
}

type exactSums struct {
	flat[exactSum]
	scale   int
	average bool
	present []int32
}

func (s *exactSums) Update(groups []int32, args []*vector.Vector) error {
	switch v := args[0]; v.Type.Physical() {
	case vector.PhysicalInt8:
		addIntegers(s.states, groups, vector.Values[int8](v), v.Nulls)
	case vector.PhysicalInt16:
		addIntegers(s.states, groups, vector.Values[int16](v), v.Nulls)
	case vector.PhysicalInt32:
		addIntegers(s.states, groups, vector.Values[int32](v), v.Nulls)
	case vector.PhysicalInt64:
		addIntegers(s.states, groups, vector.Values[int64](v), v.Nulls)
	default:
		for row, value := range vector.Values[vector.Int128](v) {
			if isNull(v.Nulls, row) {
				continue
			}
			if err := s.states[groups[row]].add(exactSum{value, 1}); err != nil {
				return err
			}
		}
	}
	return nil
}

func addIntegers[T keys.Integer](states []exactSum, groups []int32, values []T, nulls []bool) {
	values = values[:len(groups)]
	for row, group := range groups {
		if !isNull(nulls, row) {
			state := &states[group]
			state.total = state.total.Add(vector.Int128From(int64(values[row])))
			state.count++
		}
	}
}

func (s *exactSums) UpdateGroup(group int32, rows []int32, args []*vector.Vector) error {
	state, v := &s.states[group], args[0]
	if v.Nulls != nil {
		s.present = keys.DropNulls(append(s.present[:0], rows...), v)
		rows = s.present
	}
	added := exactSum{count: int64(len(rows))}
	switch v.Type.Physical() {
	case vector.PhysicalInt8:
		added.total = exact.Sum(vector.Values[int8](v), rows)
	case vector.PhysicalInt16:
		added.total = exact.Sum(vector.Values[int16](v), rows)
	case vector.PhysicalInt32:
		added.total = exact.Sum(vector.Values[int32](v), rows)
	case vector.PhysicalInt64:
		added.total = exact.Sum(vector.Values[int64](v), rows)
	default:
		var fits bool
		if state.total, fits = exact.SumWide(state.total, vector.Values[vector.Int128](v), rows); !fits {
			return errSumOverflow()
		}
	}
	return state.add(added)
}

func errSumOverflow() error { return decimal.Overflow(vector.DecimalOf(vector.MaxPrecision, 0)) }

func (s *exactSums) Merge(to []int32, other States, from []int32) error {
	source := other.(*exactSums).states
	for i, group := range to {
		if err := s.states[group].add(source[from[i]]); err != nil {
			return err
		}
	}
	return nil
}

func (s *exactSums) Results(out *vector.Vector, first int) error {
	for row, state := range s.states[first : first+out.Len()] {
		switch {
		case state.count == 0:
			out.SetNull(row)
		case out.Type.Kind == vector.Int64:
			if !state.total.IsInt64() {
				return sqlerr.New(sqlerr.NumericValueOutOfRange, "bigint out of range")
			}
			vector.Values[int64](out)[row] = int64(state.total.Lo)
		default:
			result, fits := state.total, true
			if s.average {
				result, fits = decimal.Divide(result, vector.Int128From(state.count), out.Type.Scale-s.scale)
			}
			if !fits || !result.IsInt64() && !result.FitsPrecision(out.Type.Precision) {
				return decimal.Overflow(out.Type)
			}
			decimal.Set(out, row, result)
		}
	}
	return nil
}

// floatSum keeps infinite inputs apart, so that an infinite total is an overflow.
type floatSum[F float32 | float64] struct {
	total, infinite F
	count           int64
}

func (s *floatSum[F]) add(value F) {
	if value-value == 0 {
		s.total += value
	} else {
		s.infinite += value
	}
	s.count++
}

func floatTotal[F float32 | float64](t *vector.Type, average bool) *Function {
	return &Function{Params: []*vector.Type{t}, Result: t, Compact: true,
		newStates: func(*expr.Env) States { return &floatSums[F]{average: average} }}
}

type floatSums[F float32 | float64] struct {
	flat[floatSum[F]]
	average bool
}

func (s *floatSums[F]) Update(groups []int32, args []*vector.Vector) error {
	states, nulls := s.states, args[0].Nulls
	for row, value := range vector.Values[F](args[0]) {
		if !isNull(nulls, row) {
			states[groups[row]].add(value)
		}
	}
	return nil
}

func (s *floatSums[F]) UpdateGroup(group int32, rows []int32, args []*vector.Vector) error {
	state := s.states[group]
	values := vector.Values[F](args[0])
	nulls := args[0].Nulls
	for _, row := range rows {
		if !isNull(nulls, int(row)) {
			state.add(values[row])
		}
	}
	s.states[group] = state
	return nil
}

func (s *floatSums[F]) Merge(to []int32, other States, from []int32) error {
	source := other.(*floatSums[F]).states
	for i, group := range to {
		state, added := &s.states[group], source[from[i]]
		*state = floatSum[F]{state.total + added.total, state.infinite + added.infinite, state.count + added.count}
	}
	return nil
}

func (s *floatSums[F]) Results(out *vector.Vector, first int) error {
	for row, state := range s.states[first : first+out.Len()] {
		result := state.total + state.infinite
		if s.average {
			result /= F(state.count)
		}
		switch {
		case state.count == 0:
			out.SetNull(row)
		case state.infinite == 0 && !(math.Abs(float64(result)) <= math.MaxFloat64):
			return errFloatOverflow()
		default:
			vector.Values[F](out)[row] = result
		}
	}
	return nil
}

func errFloatOverflow() error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: overflow")
}

func intervalTotal(average bool) *Function {
	type sum struct {
		total vector.IntervalValue
		count int64
	}
	combine := func(s, other *sum) (err error) {
		s.count += other.count
		s.total, err = calendar.AddIntervals(s.total, other.total, 1)
		return err
	}
	return fold[sum]{
		add: func(states []sum, groups, rows []int32, args []*vector.Vector) error {
			values := vector.Values[vector.IntervalValue](args[0])
			for _, row := range rows {
				if err := combine(&states[groups[row]], &sum{values[row], 1}); err != nil {
					return err
				}
			}
			return nil
		},
		combine: combine,
		isEmpty: func(s *sum) bool { return s.count == 0 },
		result: func(s *sum, out *vector.Vector, row int) (err error) {
			result := s.total
			if average {
				result, err = calendar.ScaleInterval(result, 1, float64(s.count))
			}
			vector.Values[vector.IntervalValue](out)[row] = result
			return err
		},
	}.function(vector.IntervalType, vector.IntervalType)
}
