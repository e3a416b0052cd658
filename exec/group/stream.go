package group

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/order"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
)

// streaming finishes one group that is too large for memory. It reads the rows
// once to count them, and once more, through a sort, for each order that calls want.
type streaming struct {
	*finishing
	source pipeline.Producer
	memory *memory.Reservation
	// states has nil for each holistic call.
	states []aggregate.States
}

// stream emits the group with that key, whose kept columns source yields.
func (f *finishing) stream(ctx context.Context, key *vector.Batch, source pipeline.Producer, emit pipeline.ConsumerFunc) error {
	s := &streaming{finishing: f, source: source, memory: f.Query.Memory.Reserve("an aggregation")}
	defer s.memory.Release()
	defer f.forget()
	f.forget()
	if err := s.begin(ctx); err != nil {
		return err
	}
	var waiting []int
	for call, finisher := range f.finishers {
		if finisher != nil {
			waiting = append(waiting, call)
		}
	}
	for len(waiting) > 0 {
		sortKeys := s.sortKeys(waiting[0])
		var alike, others []int
		for _, call := range waiting {
			if slices.Equal(s.sortKeys(call), sortKeys) {
				alike = append(alike, call)
			} else {
				others = append(others, call)
			}
		}
		if err := s.read(ctx, alike, sortKeys); err != nil {
			return err
		}
		waiting = others
	}
	return f.emit(key, emit)
}

// begin computes the calls with small states, and tells the others how many rows they will read.
func (s *streaming) begin(ctx context.Context) error {
	s.states = make([]aggregate.States, len(s.Calls))
	for call, finisher := range s.finishers {
		if finisher == nil {
			s.states[call] = s.Calls[call].NewStates(s.Query.Env)
			s.states[call].Resize(1)
		}
	}
	counts := make([]int, len(s.Calls))
	err := pipeline.Each(ctx, s.source, func(rows *vector.Batch) error {
		inputs := s.inputsOf(rows)
		s.groups = keys.Sized(s.groups, rows.Rows)
		clear(s.groups)
		for call, states := range s.states {
			if states == nil {
				_, relevant := s.relevant(call, inputs)
				counts[call] += len(relevant)
			} else if err := states.Update(s.groups, s.arguments.Flatten(inputs, s.Calls[call].Positions)); err != nil {
				return err
			}
		}
		return s.reserve(ctx)
	})
	if err != nil {
		return err
	}
	for call, out := range s.results {
		if s.states[call] == nil {
			out.Reset(s.Calls[call].Function.Result, 0)
			s.finishers[call].Begin(out, counts[call])
			continue
		}
		out.Reset(s.Calls[call].Function.Result, 1)
		if err := s.states[call].Results(out, 0); err != nil {
			return err
		}
	}
	return nil
}

func (s *streaming) relevant(call int, inputs *vector.Batch) (args []*vector.Vector, rows []int32) {
	args = lists.Pick(inputs.Columns, s.Calls[call].Positions)
	s.rows = s.finishers[call].Relevant(vector.Identity(s.rows, inputs.Rows), args)
	return args, s.rows
}

func (s *streaming) reserve(ctx context.Context) error {
	bytes := 0
	for call, states := range s.states {
		if states == nil {
			bytes += s.finishers[call].Bytes()
		} else {
			bytes += states.Bytes()
		}
	}
	return s.memory.GrowTo(ctx, int64(bytes))
}

// sortKeys is a call's order, by positions among the kept columns.
func (s *streaming) sortKeys(call int) []keys.Order {
	return lists.Map(s.finishers[call].Order, func(key keys.Order) keys.Order {
		key.Column = s.Calls[call].Positions[key.Column]
		return key
	})
}

// read completes calls that want the rows in the same order.
func (s *streaming) read(ctx context.Context, calls []int, sortKeys []keys.Order) error {
	source := s.source.Then(s.blanking(calls))
	if len(sortKeys) > 0 {
		types := slices.Clone(s.kept)
		for column := range types {
			if !s.isRead(column, calls) {
				types[column] = vector.BoolType
			}
		}
		sort := &order.Sort{Query: s.Query, Profile: s.Profile, Input: source, Types: types, Order: sortKeys, Output: keys.Positions(len(types))}
		source = sort.Produce
	}
	err := pipeline.Each(ctx, source, func(rows *vector.Batch) error {
		inputs := s.inputsOf(rows)
		for _, call := range calls {
			if err := s.finishers[call].Read(s.relevant(call, inputs)); err != nil {
				return err
			}
		}
		return s.reserve(ctx)
	})
	if err != nil {
		return err
	}
	for _, call := range calls {
		if err := s.finishers[call].End(); err != nil {
			return err
		}
	}
	return nil
}

func (s *streaming) isRead(column int, calls []int) bool {
	return slices.ContainsFunc(calls, func(call int) bool { return slices.Contains(s.Calls[call].Positions, column) })
}

// blanking replaces the columns that the calls do not read by booleans, which cost a sort little.
func (s *streaming) blanking(calls []int) pipeline.Operator {
	return func(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		blank := vector.NewConstant(vector.BoolValue(false), 1)
		return func(rows *vector.Batch) error {
			blank.MakeConstant(rows.Rows)
			columns := slices.Clone(rows.Columns)
			for column := range columns {
				if !s.isRead(column, calls) {
					columns[column] = blank
				}
			}
			return next.Push(&vector.Batch{Columns: columns, Rows: rows.Rows})
		}, nil
	}
}
