package aggregate

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// fold describes an aggregate by a state S of fixed size. It skips rows with a
// NULL argument, and the order of the others does not matter.
type fold[S any] struct {
	// read returns the function that gives the state of one row of a batch.
	read    func(args []*vector.Vector) func(row int) S
	combine func(state *S, other S) error
	result  func(state *S, out *vector.Vector, row int) error
	// zeroWhenEmpty makes the result for no rows that of the zero state, and not NULL.
	zeroWhenEmpty bool
}

func (f fold[S]) function(result *vector.Type, params ...*vector.Type) *Function {
	return &Function{Params: params, Result: result, Compact: true,
		newStates: func(*expr.Env) States { return &foldStates[S]{fold: f} }}
}

type optional[S any] struct {
	value S
	set   bool
}

type foldStates[S any] struct {
	flat[optional[S]]
	fold[S]
	rows []int32
}

func (s *foldStates[S]) add(group int32, value S) error {
	state := &s.states[group]
	if !state.set {
		*state = optional[S]{value, true}
		return nil
	}
	return s.combine(&state.value, value)
}

func (s *foldStates[S]) Update(groups []int32, args []*vector.Vector) error {
	s.rows = vector.Identity(s.rows, len(groups))
	for _, arg := range args {
		s.rows = keys.DropNulls(s.rows, arg)
	}
	stateOf := s.read(args)
	for _, row := range s.rows {
		if err := s.add(groups[row], stateOf(int(row))); err != nil {
			return err
		}
	}
	return nil
}

func (s *foldStates[S]) Merge(to []int32, other States, from []int32) error {
	source := other.(*foldStates[S]).states
	for i, group := range to {
		if added := source[from[i]]; added.set {
			if err := s.add(group, added.value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *foldStates[S]) Results(out *vector.Vector, first int) error {
	for row := range out.Len() {
		if state := &s.states[first+row]; !state.set && !s.zeroWhenEmpty {
			out.SetNull(row)
		} else if err := s.result(&state.value, out, row); err != nil {
			return err
		}
	}
	return nil
}

// reduce is the fold whose state is a value of its argument's and result's type.
func reduce[T vector.Element](t *vector.Type, combine func(a, b T) T) *Function {
	return fold[T]{
		read: func(args []*vector.Vector) func(int) T {
			values := vector.Values[T](args[0])
			return func(row int) T { return values[row] }
		},
		combine: func(state *T, other T) error {
			*state = combine(*state, other)
			return nil
		},
		result: storeResult[T],
	}.function(t, t)
}

func storeResult[T vector.Element](state *T, out *vector.Vector, row int) error {
	vector.Values[T](out)[row] = *state
	return nil
}

func bindLogic(combine func(a, b bool) bool) binder {
	return func(args []*vector.Type) *Function {
		if !accepts(args, vector.BoolType) {
			return nil
		}
		f := reduce(vector.BoolType, combine)
		f.IgnoresDuplicates = true
		return f
	}
}

func bindBitwise(combine func(a, b int64) int64) binder {
	return func(args []*vector.Type) *Function {
		if len(args) != 1 {
			return nil
		}
		switch t := args[0]; t.Kind {
		case vector.Int8:
			return reduceBits[int8](t, combine)
		case vector.Int16:
			return reduceBits[int16](t, combine)
		case vector.Int32:
			return reduceBits[int32](t, combine)
		case vector.Int64, vector.Null:
			return reduceBits[int64](vector.Int64Type, combine)
		}
		return nil
	}
}

func reduceBits[T keys.Integer](t *vector.Type, combine func(a, b int64) int64) *Function {
	return reduce(t, func(a, b T) T { return T(combine(int64(a), int64(b))) })
}

func bindCountIf(args []*vector.Type) *Function {
	if !accepts(args, vector.BoolType) {
		return nil
	}
	return fold[int64]{
		read: func(args []*vector.Vector) func(int) int64 {
			values := vector.Values[int8](args[0])
			return func(row int) int64 { return int64(values[row]) }
		},
		combine: func(count *int64, other int64) error {
			*count += other
			return nil
		},
		result:        storeResult[int64],
		zeroWhenEmpty: true,
	}.function(vector.Int64Type, vector.BoolType)
}
