package pipeline

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/internal/vector"
)

// Operator makes one worker's state of a streaming operator, which pushes into next.
type Operator func(w *Worker, next Consumer) (ConsumerFunc, error)

// Through returns a sink that applies an operator on the way to another.
func Through(sink Sink, operator Operator) Sink {
	return SinkFunc(func(w *Worker) (Consumer, error) {
		next, err := sink.NewConsumer(w)
		if err != nil {
			return nil, err
		}
		return operator(w, next)
	})
}

// Then returns the producer of p's rows after an operator.
func (p Producer) Then(operator Operator) Producer {
	return func(ctx context.Context, sink Sink) error { return p(ctx, Through(sink, operator)) }
}

// Collect runs a producer into a sink that keeps state. However many pipelines
// feed it, the sink makes at most one consumer for each worker, and these are
// finished in parallel at the end.
func Collect(ctx context.Context, q *Query, input Producer, sink Sink) error {
	consumers := make([]Consumer, q.Workers)
	err := input(ctx, SinkFunc(func(w *Worker) (Consumer, error) {
		return Bounded(func(batch *vector.Batch) (err error) {
			if consumers[w.ID] == nil {
				// The consumer outlives the pipeline, and so the pipeline's context.
				if consumers[w.ID], err = sink.NewConsumer(&Worker{ID: w.ID, ctx: ctx}); err != nil {
					return err
				}
			}
			return consumers[w.ID].Push(batch)
		}), nil
	}))
	if err != nil {
		return err
	}
	consumers = slices.DeleteFunc(consumers, func(c Consumer) bool { return c == nil })
	return Parallel(ctx, len(consumers), func(_ context.Context, id int) error { return consumers[id].Finish() })
}

// Each passes a producer's batches to one function, one at a time and in order.
func Each(ctx context.Context, input Producer, take ConsumerFunc) error {
	return input.Then(InOrder)(ctx, SinkFunc(func(*Worker) (Consumer, error) { return take, nil }))
}

// maxBacklog is how many bytes a worker produces ahead of its turn before it waits.
const maxBacklog = 8 << 20

// InOrder is the Operator that lets batches pass one at a time, in the order of
// the source's morsels. Operators after it may share state without locking.
func InOrder(w *Worker, next Consumer) (ConsumerFunc, error) {
	b := &backlog{worker: w, next: next}
	w.AtMorselEnd(b.flush)
	return Bounded(b.push), nil
}

// backlog holds copies of the batches that a worker made before its turn.
type backlog struct {
	worker  *Worker
	next    Consumer
	batches []*vector.Batch // those from waiting on are spare
	waiting int
	bytes   int
}

func (b *backlog) push(batch *vector.Batch) error {
	if b.bytes > maxBacklog || b.worker.hasTurn() {
		if err := b.flush(); err != nil {
			return err
		}
		return b.next.Push(batch)
	}
	if b.waiting == len(b.batches) {
		b.batches = append(b.batches, batch.Clone())
	} else {
		b.batches[b.waiting].Clear()
		b.batches[b.waiting].Append(batch)
	}
	b.bytes += b.batches[b.waiting].Bytes()
	b.waiting++
	return nil
}

func (b *backlog) flush() error {
	if b.waiting == 0 {
		return nil
	}
	if err := b.worker.awaitTurn(); err != nil {
		return err
	}
	for _, batch := range b.batches[:b.waiting] {
		if err := b.next.Push(batch); err != nil {
			return err
		}
	}
	b.waiting, b.bytes = 0, 0
	return nil
}
