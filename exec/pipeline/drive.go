package pipeline

import (
	"context"
	"sync"
	"time"

	"github.com/deltasql/deltasql/internal/parallel"
	"github.com/deltasql/deltasql/internal/vector"
)

// Worker is one goroutine's place in a running pipeline.
type Worker struct {
	// ID is below Query.Workers, and unique among the pipeline's workers.
	ID int

	ctx       context.Context
	morsel    int
	turns     *turns
	morselEnd []func() error
	// charged is when the worker's time was last added to a Profile.
	charged time.Time
}

// Context ends when the query is cancelled or another worker fails.
func (w *Worker) Context() context.Context { return w.ctx }

// Morsel is the number of the morsel that the worker is reading.
func (w *Worker) Morsel() int { return w.morsel }

// AtMorselEnd registers a function to call after each morsel's last batch.
// Later registrations run first, which is from the source towards the sink.
func (w *Worker) AtMorselEnd(f func() error) { w.morselEnd = append(w.morselEnd, f) }

// Claimer gives one worker the next unclaimed morsel, numbered as Reader.Claim
// does, with the function that pushes it. That is nil when none is left.
type Claimer func(ctx context.Context) (morsel int, produce MorselFunc, err error)

// DriveClaims runs one pipeline: its workers push the morsels that they claim into sink.
func DriveClaims(ctx context.Context, workers int, sink Sink, newClaimer func() Claimer) error {
	order := &turns{}
	return Parallel(ctx, workers, func(ctx context.Context, id int) error {
		w := &Worker{ID: id, ctx: ctx, turns: order, charged: time.Now()}
		return w.run(newClaimer(), sink)
	})
}

// Drive runs the pipeline that starts at a Source.
func Drive(ctx context.Context, q *Query, source Source, sink Sink) error {
	defer source.Close()
	workers, err := source.Open(ctx)
	if err != nil {
		return err
	}
	readers := make(chan Reader, min(workers, q.Workers))
	for range cap(readers) {
		reader, err := source.NewReader()
		if err != nil {
			return err
		}
		defer reader.Close()
		readers <- reader
	}
	return DriveClaims(ctx, cap(readers), sink, func() Claimer { return claimFrom(<-readers) })
}

func claimFrom(reader Reader) Claimer {
	read := func(ctx context.Context, _ int, emit ConsumerFunc) error {
		for {
			batch, err := reader.Next(ctx)
			if err != nil || batch == nil {
				return err
			}
			if err := emit(batch); err != nil {
				return err
			}
		}
	}
	return func(ctx context.Context) (int, MorselFunc, error) {
		morsel, ok, err := reader.Claim(ctx)
		if !ok {
			return 0, nil, err
		}
		return morsel, read, err
	}
}

// Parallel calls task with ids 0 to n-1 at the same time and returns the first
// error, which also cancels the others. A panic becomes an error.
func Parallel(ctx context.Context, n int, task func(ctx context.Context, id int) error) error {
	return parallel.Each(ctx, n, n, task)
}

func (w *Worker) run(claim Claimer, sink Sink) error {
	consumer, err := sink.NewConsumer(w)
	if err != nil {
		return err
	}
	emit := func(batch *vector.Batch) error {
		if err := Cancelled(w.ctx); err != nil || batch.Rows == 0 {
			return err
		}
		return consumer.Push(batch)
	}
	for {
		var produce MorselFunc
		if w.morsel, produce, err = claim(w.ctx); err != nil || produce == nil {
			return err
		}
		if err := produce(w.ctx, w.morsel, emit); err != nil {
			return err
		}
		if err := w.endMorsel(); err != nil {
			return err
		}
	}
}

func (w *Worker) endMorsel() error {
	for i := len(w.morselEnd) - 1; i >= 0; i-- {
		if err := w.morselEnd[i](); err != nil {
			return err
		}
	}
	w.turns.finish(w.morsel)
	return Cancelled(w.ctx)
}

// Cancelled returns why ctx has ended, or nil if it has not.
func Cancelled(ctx context.Context) error {
	if ctx.Err() == nil {
		return nil
	}
	return context.Cause(ctx)
}

// turns tracks the first unfinished morsel, for sinks that need rows in order.
type turns struct {
	mu       sync.Mutex
	first    int
	finished map[int]bool  // morsels after first
	advanced chan struct{} // closed when first moves; nil while nobody waits
}

func (t *turns) finish(morsel int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if morsel != t.first {
		if t.finished == nil {
			t.finished = map[int]bool{}
		}
		t.finished[morsel] = true
		return
	}
	for t.first++; t.finished[t.first]; t.first++ {
		delete(t.finished, t.first)
	}
	if t.advanced != nil {
		close(t.advanced)
		t.advanced = nil
	}
}

// pending returns nil if all morsels before this one are finished, and
// otherwise a channel that is closed when that may have changed.
func (t *turns) pending(morsel int) <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.first == morsel {
		return nil
	}
	if t.advanced == nil {
		t.advanced = make(chan struct{})
	}
	return t.advanced
}

func (w *Worker) hasTurn() bool { return w.turns.pending(w.morsel) == nil }

func (w *Worker) awaitTurn() error {
	for {
		advanced := w.turns.pending(w.morsel)
		if advanced == nil {
			return nil
		}
		select {
		case <-advanced:
			w.charged = time.Now()
		case <-w.ctx.Done():
			return context.Cause(w.ctx)
		}
	}
}
