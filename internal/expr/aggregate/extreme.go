package aggregate

import (
	"math"
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// bindExtreme binds min and max.
func bindExtreme(highest bool) binder {
	return func(args []*vector.Type) *Function {
		if len(args) != 1 || !expr.IsComparable(args[0]) {
			return nil
		}
		return extreme(settled(args)[0], highest)
	}
}

func extreme(t *vector.Type, highest bool) *Function {
	params := []*vector.Type{t}
	return &Function{Params: params, Result: t, IgnoresDuplicates: true, Compact: true, newStates: func(*expr.Env) States {
		if hasOrdinals(t) {
			return &extremes{flip: flipFor(highest)}
		}
		return newPicks(params, pickRule{order: []keys.Order{{Descending: highest}}})
	}}
}

// bindLogic binds bool_and, which is the lowest of booleans, and bool_or.
func bindLogic(highest bool) binder {
	return func(args []*vector.Type) *Function {
		if !accepts(args, vector.BoolType) {
			return nil
		}
		return extreme(vector.BoolType, highest)
	}
}

// extremes keeps each group's lowest ordinal, after the flip.
type extremes struct {
	flat[optional[int64]]
	flip int64

	ordinals []int64
	present  []int32
}

func lower(state *optional[int64], ordinal int64) {
	lowest := min(state.value, ordinal)
	if !state.set {
		lowest = ordinal
	}
	*state = optional[int64]{lowest, true}
}

func (s *extremes) Update(groups []int32, args []*vector.Vector) error {
	states, nulls := s.states, args[0].Nulls
	s.ordinals = loadOrdinals(s.ordinals, args[0], vector.SharedIdentity(len(groups)), s.flip)
	for row, ordinal := range s.ordinals[:len(groups)] {
		if !isNull(nulls, row) {
			lower(&states[groups[row]], ordinal)
		}
	}
	return nil
}

func (s *extremes) UpdateGroup(group int32, rows []int32, args []*vector.Vector) error {
	if args[0].Nulls != nil {
		s.present = keys.DropNulls(append(s.present[:0], rows...), args[0])
		rows = s.present
	}
	if len(rows) == 0 {
		return nil
	}
	if args[0].Type.Physical() == vector.PhysicalFloat64 {
		lower(&s.states[group], lowestOfFloats(vector.Values[float64](args[0]), rows, s.flip))
		return nil
	}
	s.ordinals = loadOrdinals(s.ordinals, args[0], rows, s.flip)
	lower(&s.states[group], slices.Min(s.ordinals))
	return nil
}

// lowestOfFloats computes an ordinal only for a value that may be better, which is rare.
func lowestOfFloats(values []float64, rows []int32, flip int64) int64 {
	sign := float64(1 | flip)
	lowest, bound := int64(math.MaxInt64), math.Inf(1)
	for _, row := range rows {
		if value := values[row]; !(value*sign > bound) {
			lowest = min(lowest, floatOrdinal(value)^flip)
			bound = ordinalFloat(lowest^flip) * sign
		}
	}
	return lowest
}

func (s *extremes) Merge(to []int32, other States, from []int32) error {
	source := other.(*extremes).states
	for i, group := range to {
		if added := source[from[i]]; added.set {
			lower(&s.states[group], added.value)
		}
	}
	return nil
}

func (s *extremes) Results(out *vector.Vector, first int) error {
	s.ordinals = keys.Sized(s.ordinals, out.Len())
	for row, state := range s.states[first : first+out.Len()] {
		s.ordinals[row] = state.value
		if !state.set {
			s.ordinals[row] = s.flip
			out.SetNull(row)
		}
	}
	storeOrdinals(out, s.ordinals, s.flip)
	return nil
}
