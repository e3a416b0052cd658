// Package group is aggregation.
//
// There is a method for each kind of call, and each can spill:
//
//	hashing.go  calls with a small state for each group, such as sum
//	packing.go  the same, with several narrow keys as one
//	gather.go   calls that need all of a group's rows, such as median and array_agg
//	lanes.go    DISTINCT calls and mode, as one aggregation over another
//
// Calls that need different methods run side by side, in lanes, over one pass of the input.
//
// The package is not a supported API.
package group

import (
	"context"
	"errors"
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/vector"
)

// Aggregation groups its input by its first columns. It yields those, then the calls' results.
type Aggregation struct {
	Query   *pipeline.Query
	Profile *pipeline.Profile
	Input   pipeline.Producer
	// KeyTypes are the types of the keys. Without keys there is exactly one group.
	KeyTypes []*vector.Type
	Calls    []Call
	// Enough, if positive, lets an aggregation without calls stop at so many groups.
	Enough int
}

// enough ends the input of an aggregation of which one worker has found enough groups.
type enough struct {
	of     *Aggregation
	groups *run
}

func (*enough) Error() string { return "enough groups" }

// Call is an aggregate with the positions of its inputs.
type Call struct {
	aggregate.Call
	Positions []int
	// Constants are those of the positions at which all rows have the same value.
	Constants []int
}

// DropUnread leaves a DISTINCT count of rows, once those are distinct, without the columns that told them apart.
func (c *Call) DropUnread() {
	if len(c.Function.Params) == 0 {
		c.Inputs, c.Positions, c.Constants = nil, nil, nil
	}
}

// method takes all the input of an aggregation, and then yields its results once.
type method interface {
	// newConsumer returns one worker's consumer. Workers call it concurrently.
	newConsumer(ctx context.Context) pipeline.Consumer
	produce(ctx context.Context, sink pipeline.Sink) error
	// close frees its memory and files.
	close()
}

// Produce is a pipeline.Producer.
func (a *Aggregation) Produce(ctx context.Context, sink pipeline.Sink) error {
	m := a.newMethod()
	defer m.close()
	err := a.consume(ctx, m)
	if found, ok := errors.AsType[*enough](err); ok && found.of == a {
		return a.emitRuns(ctx, []*run{found.groups}, sink)
	}
	if err != nil {
		return err
	}
	return m.produce(ctx, sink)
}

func (a *Aggregation) consume(ctx context.Context, m method) error {
	if a.dependsOnArrival() {
		consumer := m.newConsumer(ctx)
		if err := pipeline.Each(ctx, a.Input, consumer.Push); err != nil {
			return err
		}
		return consumer.Finish()
	}
	return pipeline.Collect(ctx, a.Query, a.Input, pipeline.SinkFunc(func(w *pipeline.Worker) (pipeline.Consumer, error) {
		return m.newConsumer(w.Context()), nil
	}))
}

func (a *Aggregation) dependsOnArrival() bool {
	return slices.ContainsFunc(a.Calls, func(c Call) bool { return c.DependsOnArrival() })
}

// with returns an aggregation of other keys and calls, that has no input yet.
func (a *Aggregation) with(keyTypes []*vector.Type, calls []Call) *Aggregation {
	return &Aggregation{Query: a.Query, Profile: a.Profile, KeyTypes: keyTypes, Calls: calls}
}
