// Package exec runs optimized plans.
//
// It compiles a plan into a tree of pipeline.Producers. That is where columns
// get positions, where each operator learns which of its columns are needed
// above it, and where joins are wired to the scans that their keys can filter.
// Compiling does no I/O, and a small query runs on its caller's goroutine.
//
// The package is not a supported API.
package exec

import (
	"cmp"
	"context"
	"runtime"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// Options are the resources of one execution. Every field may be left zero.
type Options struct {
	Env *expr.Env
	// Workers defaults to the number of processors.
	Workers int
	// BatchSize defaults to vector.DefaultBatchRows.
	BatchSize int
	// Memory is shared with other queries; nil means no limit.
	Memory *memory.Pool
	// TempDir defaults to the system's.
	TempDir string
	Footers *parquet.Cache
	// Analyzed, if set, gets the lines of EXPLAIN ANALYZE for each plan that has run to its end.
	Analyzed func(lines []string)
}

// execute compiles a plan and hands its producer to run.
func (o Options) execute(ctx context.Context, root plan.Node, run func(*pipeline.Query, pipeline.Producer) error) (err error) {
	defer sqlerr.Recover(&err)
	q := &pipeline.Query{
		Env: o.Env, Workers: cmp.Or(o.Workers, runtime.GOMAXPROCS(0)), BatchSize: cmp.Or(o.BatchSize, vector.DefaultBatchRows),
		TempDir: o.TempDir, Footers: o.Footers,
	}
	q.Memory = o.Memory.NewQuery(ctx, q.Workers)
	defer q.Memory.Close()
	if q.Env == nil {
		q.Env = &expr.Env{}
	}
	c := &compiler{query: q, needed: map[expr.ColumnID]int{}, maxRanks: map[*plan.Window]int{}, shared: map[plan.CTEID]*sharedRows{}}
	if o.Analyzed != nil {
		c.profiles = profiles{}
	}
	output, err := c.exactly(root, root.Columns(), nil)
	if err != nil {
		return err
	}
	if err := run(q, output); err != nil || o.Analyzed == nil {
		return err
	}
	o.Analyzed(explain(root, c.profiles))
	return nil
}

// Run pushes a plan's rows into a sink, in parallel and in no order. The sink
// makes at most one consumer for each worker.
func Run(ctx context.Context, root plan.Node, options Options, sink pipeline.Sink) error {
	return options.execute(ctx, root, func(q *pipeline.Query, output pipeline.Producer) error {
		return pipeline.Collect(ctx, q, output, sink)
	})
}

// Each passes a plan's batches to a function, one at a time. They come in the
// order of an ORDER BY, and from a plain scan in the order of its source.
func Each(ctx context.Context, root plan.Node, options Options, take func(*vector.Batch) error) error {
	return options.execute(ctx, root, func(q *pipeline.Query, output pipeline.Producer) error {
		return pipeline.Each(ctx, output, func(batch *vector.Batch) error {
			return q.Memory.Deliver(func() error { return take(batch) })
		})
	})
}

// Stream is a running plan whose batches are pulled, in the order of Each. The
// workers run only a bounded way ahead. It is not safe for concurrent use.
type Stream struct {
	start   func()
	cancel  context.CancelFunc
	batches chan *vector.Batch // closed when the plan has ended
	taken   chan struct{}
	holding bool
	err     error
}

// Open returns a stream that starts at the first Next. It must be closed.
func Open(ctx context.Context, root plan.Node, options Options) *Stream {
	ctx, cancel := context.WithCancel(ctx)
	s := &Stream{cancel: cancel, batches: make(chan *vector.Batch), taken: make(chan struct{})}
	s.start = func() {
		defer close(s.batches)
		s.err = Each(ctx, root, options, func(batch *vector.Batch) error {
			s.batches <- batch
			<-s.taken
			return pipeline.Cancelled(ctx)
		})
	}
	return s
}

// Next returns a batch of at least one row, valid until the next call, or nil at the end.
func (s *Stream) Next() (*vector.Batch, error) {
	if s.start != nil {
		go s.start()
		s.start = nil
	}
	if s.holding {
		s.taken <- struct{}{}
	}
	var batch *vector.Batch
	batch, s.holding = <-s.batches
	if !s.holding {
		return nil, s.err
	}
	return batch, nil
}

// Close stops the plan and waits until its workers have ended.
func (s *Stream) Close() {
	s.cancel()
	for s.holding {
		_, _ = s.Next() // The rest is not wanted, nor why it ends.
	}
}
