package pipeline

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Worker is one goroutine's place in a running pipeline.
type Worker struct {
	// ID is below Query.Workers, and unique among the pipeline's workers.
	ID int

	ctx       context.Context
	morsel    int
	turns     *turns
	morselEnd []func() error
}

// Context ends when the query is cancelled or another worker fails.
func (w *Worker) Context() context.Context { return w.ctx }

// AtMorselEnd registers a function to call after each morsel's last batch.
// Later registrations run first, which is from the source towards the sink.
func (w *Worker) AtMorselEnd(f func() error) { w.morselEnd = append(w.morselEnd, f) }

// Drive runs one pipeline: it pushes all of source into sink.
func Drive(ctx context.Context, q *Query, source Source, sink Sink) error {
	defer source.Close()
	workers, err := source.Open(ctx)
	if err != nil {
		return err
	}
	order := &turns{}
	return Parallel(ctx, min(workers, q.Workers), func(ctx context.Context, id int) error {
		w := &Worker{ID: id, ctx: ctx, turns: order}
		return w.run(source, sink)
	})
}

// Parallel calls task with ids 0 to n-1 at the same time and returns the first
// error, which also cancels the others. A panic becomes an error.
func Parallel(ctx context.Context, n int, task func(ctx context.Context, id int) error) error {
	guarded := func(ctx context.Context, id int) (err error) {
		defer sqlerr.Recover(&err)
		return task(ctx, id)
	}
	if n == 1 {
		return guarded(ctx, 0)
	}
	group, ctx := errgroup.WithContext(ctx)
	for id := range n {
		group.Go(func() error { return guarded(ctx, id) })
	}
	return group.Wait()
}

func (w *Worker) run(source Source, sink Sink) error {
	reader, err := source.NewReader()
	if err != nil {
		return err
	}
	defer reader.Close()
	consumer, err := sink.NewConsumer(w)
	if err != nil {
		return err
	}
	for {
		var ok bool
		if w.morsel, ok, err = reader.Claim(w.ctx); err != nil {
			return err
		}
		if !ok {
			return consumer.Finish()
		}
		if err := w.readMorsel(reader, consumer); err != nil {
			return err
		}
	}
}

func (w *Worker) readMorsel(reader Reader, consumer Consumer) error {
	for {
		if err := Cancelled(w.ctx); err != nil {
			return err
		}
		batch, err := reader.Next(w.ctx)
		if err != nil {
			return err
		}
		if batch == nil {
			return w.endMorsel()
		}
		if batch.Rows > 0 {
			if err := consumer.Push(batch); err != nil {
				return err
			}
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
	return nil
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
		case <-w.ctx.Done():
			return context.Cause(w.ctx)
		}
	}
}
