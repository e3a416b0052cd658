package aggregate

import (
	"math"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

func floatTotal[F float32 | float64](t *vector.Type, average bool) *Function {
	return &Function{Params: []*vector.Type{t}, Result: t, Compact: true,
		newStates: func(*expr.Env) States { return &floatSums[F]{tally: tally{average: average}} }}
}

// floatSums keeps infinite inputs apart, so that an infinite total is an overflow.
type floatSums[F float32 | float64] struct {
	tally  tally
	totals []F
	// infinite reaches only as far as the last group that has such an input.
	infinite []F
}

func (s *floatSums[F]) Resize(groups int) {
	s.tally.Resize(groups)
	s.totals = resized(s.totals, groups)
}

func (s *floatSums[F]) Bytes() int { return s.tally.Bytes() + 8*(cap(s.totals)+cap(s.infinite)) }

func (s *floatSums[F]) addInfinite(group int32, value F) {
	s.infinite = resized(s.infinite, int(group)+1)
	s.infinite[group] += value
}

func (s *floatSums[F]) Update(groups []int32, args []*vector.Vector) error {
	s.tally.update(groups, args[0].Nulls)
	return s.addValues(groups, args[0])
}

func (s *floatSums[F]) addValues(groups []int32, v *vector.Vector) error {
	totals, nulls := s.totals, v.Nulls
	for row, value := range vector.Values[F](v)[:len(groups)] {
		switch {
		case isNull(nulls, row):
		case value-value == 0:
			totals[groups[row]] += value
		default:
			s.addInfinite(groups[row], value)
		}
	}
	return nil
}

func (s *floatSums[F]) UpdateGroup(group int32, rows []int32, args []*vector.Vector) error {
	values, nulls := vector.Values[F](args[0]), args[0].Nulls
	total, count := s.totals[group], len(rows)
	var infinite F
	for _, row := range rows {
		switch value := values[row]; {
		case isNull(nulls, int(row)):
			count--
		case value-value == 0:
			total += value
		default:
			infinite += value
		}
	}
	s.totals[group] = total
	s.tally.add(group, int64(count))
	if infinite != 0 {
		s.addInfinite(group, infinite)
	}
	return nil
}

func (s *floatSums[F]) Merge(to []int32, other States, from []int32) error {
	source := other.(*floatSums[F])
	for i, group := range to {
		s.totals[group] += source.totals[from[i]]
		s.tally.add(group, source.tally.count(from[i]))
		if int(from[i]) < len(source.infinite) {
			s.addInfinite(group, source.infinite[from[i]])
		}
	}
	return nil
}

func (s *floatSums[F]) Results(out *vector.Vector, first int) error {
	results := vector.Values[F](out)
	for row := range results {
		group := first + row
		var infinite F
		if group < len(s.infinite) {
			infinite = s.infinite[group]
		}
		result, count := s.totals[group]+infinite, s.tally.count(int32(group))
		if s.tally.average {
			result /= F(count)
		}
		switch {
		case count == 0:
			out.SetNull(row)
		case infinite == 0 && !(math.Abs(float64(result)) <= math.MaxFloat64):
			return errFloatOverflow()
		default:
			results[row] = result
		}
	}
	return nil
}

func errFloatOverflow() error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "value out of range: overflow")
}
