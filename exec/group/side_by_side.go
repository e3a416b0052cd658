package group

import (
	"context"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// sideBySide is the method that gives each batch to all lanes. If there are
// several, one more aggregation brings each group's results together.
type sideBySide struct {
	*Aggregation
	lanes []*lane
}

func (s *sideBySide) newConsumer(ctx context.Context) pipeline.Consumer {
	f := &fork{lanes: s.lanes}
	for _, l := range s.lanes {
		f.consumers = append(f.consumers, l.newConsumer(ctx))
	}
	return f
}

func (s *sideBySide) close() {
	for _, l := range s.lanes {
		l.release()
	}
}

func (l *lane) release() {
	if l.method != nil {
		l.close()
		l.method = nil
	}
}

func (s *sideBySide) produce(ctx context.Context, sink pipeline.Sink) error {
	if len(s.lanes) == 1 {
		return s.lanes[0].produce(ctx, sink)
	}
	united := s.with(s.KeyTypes, nil)
	for i, call := range s.Calls {
		f := call.Function.Sole()
		united.Calls = append(united.Calls, Call{Call: aggregate.Call{Function: f, Inputs: f.Params}, Positions: []int{len(s.KeyTypes) + i}})
	}
	united.Input = func(ctx context.Context, sink pipeline.Sink) error {
		for _, l := range s.lanes {
			if err := l.produce(ctx, pipeline.Through(sink, s.padding(l))); err != nil {
				return err
			}
			l.release()
		}
		return nil
	}
	return united.Produce(ctx, sink)
}

// padding lays a lane's results out as the aggregation's, with NULL for those of other lanes.
func (s *sideBySide) padding(l *lane) pipeline.Operator {
	return func(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		keyCount := len(s.KeyTypes)
		nulls := make([]vector.Vector, len(s.Calls))
		output := &vector.Batch{Columns: make([]*vector.Vector, keyCount+len(s.Calls))}
		return func(batch *vector.Batch) error {
			output.Rows = batch.Rows
			copy(output.Columns, batch.Columns[:keyCount])
			for i, call := range s.Calls {
				nulls[i].SetConstant(vector.NullValue(call.Function.Result), batch.Rows)
				output.Columns[keyCount+i] = &nulls[i]
			}
			for i, result := range l.results {
				output.Columns[keyCount+result] = batch.Columns[keyCount+i]
			}
			return next.Push(output)
		}, nil
	}
}

// fork is one worker's consumer for all lanes.
type fork struct {
	lanes     []*lane
	consumers []pipeline.Consumer

	view, passed vector.Batch
	condition    vector.Vector
	rows         []int32
}

// Push implements pipeline.Consumer.
func (f *fork) Push(batch *vector.Batch) error {
	for i, l := range f.lanes {
		input := pipeline.Pick(&f.view, batch, l.columns)
		if l.filter != unfiltered {
			condition := batch.Columns[l.filter].Flatten(&f.condition)
			f.rows = keys.DropNulls(keys.SelectFlags(f.rows, vector.Values[bool](condition), true), condition)
			if len(f.rows) == 0 {
				continue
			}
			f.passed.Gather(input, f.rows)
			input = &f.passed
		}
		if err := f.consumers[i].Push(input); err != nil {
			return err
		}
	}
	return nil
}

// Finish implements pipeline.Consumer.
func (f *fork) Finish() error {
	// Whoever still holds the fork must not keep the memory of lanes that have been released.
	consumers := f.consumers
	f.consumers = nil
	for _, consumer := range consumers {
		if err := consumer.Finish(); err != nil {
			return err
		}
	}
	return nil
}
