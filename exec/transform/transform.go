// Package transform holds the operators that keep no rows: each turns a batch
// into others and pushes those on. It is not a supported API.
package transform

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// Pick yields the columns at some positions.
func Pick(positions []int) pipeline.Operator {
	return func(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		var view vector.Batch
		return func(batch *vector.Batch) error { return next.Push(pipeline.Pick(&view, batch, positions)) }, nil
	}
}

// Count yields its input, and adds the number of its rows to a total.
func Count(total *atomic.Int64) pipeline.Operator {
	return func(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		return func(batch *vector.Batch) error {
			total.Add(int64(batch.Rows))
			return next.Push(batch)
		}, nil
	}
}

// Project yields expressions of an input whose columns have the layout.
func Project(env *expr.Env, layout []expr.ColumnID, exprs []expr.Expr) pipeline.Operator {
	return func(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		evaluator, err := expr.NewEvaluator(env, layout, exprs...)
		emit := next.Push
		return func(batch *vector.Batch) error { return evaluator.Each(batch, emit) }, err
	}
}

// selector pushes some rows of some columns.
type selector struct {
	next           pipeline.Consumer
	output         []int
	view, gathered vector.Batch
}

// push takes rows in rising order, without repeats.
func (s *selector) push(batch *vector.Batch, rows []int32) error {
	pipeline.Pick(&s.view, batch, s.output)
	switch len(rows) {
	case 0:
		return nil
	case batch.Rows:
		return s.next.Push(&s.view)
	}
	s.gathered.Gather(&s.view, rows)
	return s.next.Push(&s.gathered)
}

// Filter yields the output columns of the rows for which a predicate is true.
func Filter(env *expr.Env, layout []expr.ColumnID, predicate expr.Expr, output []int) pipeline.Operator {
	return func(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		filter, err := expr.NewFilter(env, layout, predicate)
		out := &selector{next: next, output: output}
		return func(batch *vector.Batch) error {
			rows, err := filter.Select(batch, nil)
			if err != nil {
				return err
			}
			return out.push(batch, rows)
		}, err
	}
}

// Sample keeps each row with a probability. Its choices depend only on the seed
// and on the rows' places in their morsels, not on which worker reads them.
func Sample(probability float64, seed uint64, columns int) pipeline.Operator {
	return func(w *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		out := &selector{next: next, output: keys.Positions(columns)}
		source, morsel := &rand.PCG{}, -1
		random := rand.New(source)
		var rows []int32
		return func(batch *vector.Batch) error {
			if morsel != w.Morsel() {
				morsel = w.Morsel()
				source.Seed(seed, uint64(morsel))
			}
			rows = rows[:0]
			for row := range batch.Rows {
				if random.Float64() < probability {
					rows = append(rows, int32(row))
				}
			}
			return out.push(batch, rows)
		}, nil
	}
}

// Limit skips offset rows of the input's order and yields the next count.
func Limit(input pipeline.Producer, count, offset int64) pipeline.Producer {
	return func(ctx context.Context, sink pipeline.Sink) error {
		if count == 0 {
			return nil
		}
		// Each run has its own error, so that it cannot take an outer limit's for it.
		reached := errors.New("the limit is reached")
		wanted, skip := count, offset
		err := input.Then(pipeline.InOrder).Then(func(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
			var piece vector.Batch
			return func(batch *vector.Batch) error {
				from := min(skip, int64(batch.Rows))
				rows := min(wanted, int64(batch.Rows)-from)
				skip, wanted = skip-from, wanted-rows
				if rows == 0 {
					return nil
				}
				piece.Slice(batch, int(from), int(from+rows))
				if err := next.Push(&piece); err != nil || wanted > 0 {
					return err
				}
				return reached
			}, nil
		})(ctx, sink)
		if errors.Is(err, reached) {
			return nil
		}
		return err
	}
}
