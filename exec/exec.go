// Package exec runs optimized plans.
//
// Compile turns a logical plan into a physical one: a tree of Operators, and the
// pipeline.Producer that runs it. That is where each algorithm is chosen, where
// columns get positions, where each operator learns which of its columns are
// needed above it, and where joins are wired to the scans that their keys can
// filter. The code that chooses an operator also names it, so EXPLAIN prints what
// runs. A logical node may become several operators.
//
// Compiling does no I/O and evaluates nothing, and a small query runs on its
// caller's goroutine.
//
// The package is not a supported API.
package exec

import (
	"cmp"
	"context"
	"runtime"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/order"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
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
	// Verify checks each physical plan before it runs.
	Verify bool
	// Analyzed, if set, gets the lines of EXPLAIN ANALYZE for each plan that has run to its end.
	Analyzed func(lines []string)
}

// Plan is a physical plan.
type Plan struct {
	Root *Operator
	// Query has its Memory only while the plan runs.
	Query *pipeline.Query

	options  Options
	consumer *Operator
	output   relation
	starts   []func() error
}

// Compile chooses the operators of an optimized plan. If consumer is not nil, they
// become its next input, the sink's time is its time, and its owner calls Report.
// The context of the options' Env, if it has one, ends the compiling.
func Compile(root plan.Node, options Options, consumer *Operator) (_ *Plan, err error) {
	defer sqlerr.Recover(&err)
	q := &pipeline.Query{
		Env: new(*cmp.Or(options.Env, &expr.Env{})), Workers: cmp.Or(options.Workers, runtime.GOMAXPROCS(0)), BatchSize: cmp.Or(options.BatchSize, vector.DefaultBatchRows),
		TempDir: options.TempDir, Footers: options.Footers,
	}
	result := &Operator{Name: "Result"}
	if consumer != nil {
		result.Profile = consumer.Profile
	}
	c := &compiler{
		options: options, query: q, operator: result, origins: rewrite.NewOrigins(root),
		needed: map[expr.ColumnID]int{}, maxRanks: map[*plan.Window]int{}, shared: map[plan.CTEID]*sharedRows{},
		cutoffs: map[*plan.TopN]*order.Cutoff{},
	}
	columns := root.Columns()
	produce, err := c.exactly(root, columns, nil)
	if err == nil && options.Verify {
		err = result.verify()
	}
	if err != nil {
		return nil, err
	}
	p := &Plan{Root: result.Inputs[0], Query: q, options: options, consumer: consumer, output: relation{columns, produce}, starts: c.starts}
	if consumer != nil {
		consumer.addInput(p.Root)
	}
	return p, nil
}

// execute gives the plan its memory and its constants for one run.
func (p *Plan) execute(ctx context.Context, run func() error) (err error) {
	defer sqlerr.Recover(&err)
	p.Query.Env.Context = ctx
	p.Query.Memory = p.options.Memory.NewQuery(ctx, p.Query.Workers)
	defer p.Query.Memory.Close()
	p.Query.Env.MemoryLimit = p.options.Memory.Limit()
	p.Query.Env.Memory = p.Query.Memory.Reserve("an expression")
	for _, start := range p.starts {
		if err := start(); err != nil {
			return err
		}
	}
	if err := run(); err != nil || p.consumer != nil {
		return err
	}
	p.options.Report(p.Root)
	return nil
}

// Run pushes the plan's rows into a sink, in parallel and in no order. The sink
// makes at most one consumer for each worker.
func (p *Plan) Run(ctx context.Context, sink pipeline.Sink) error {
	return p.execute(ctx, func() error { return pipeline.Collect(ctx, p.Query, p.output.produce, sink) })
}

// RunInOrder passes the plan's batches to a function, one at a time. They come in the
// order of an ORDER BY, and from a plain scan in the order of its source.
func (p *Plan) RunInOrder(ctx context.Context, take pipeline.ConsumerFunc) error {
	return p.execute(ctx, func() error { return pipeline.Each(ctx, p.output.produce, take) })
}

// Each is RunInOrder for a function that may wait for a client.
func (p *Plan) Each(ctx context.Context, take func(*vector.Batch) error) error {
	return p.RunInOrder(ctx, func(batch *vector.Batch) error {
		return p.Query.Memory.Deliver(func() error { return take(batch) })
	})
}

// Each compiles a plan for Plan.Each.
func Each(ctx context.Context, root plan.Node, options Options, take func(*vector.Batch) error) error {
	options.Env = options.Env.During(ctx)
	p, err := Compile(root, options, nil)
	if err != nil {
		return err
	}
	return p.Each(ctx, take)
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
		defer sqlerr.Recover(&s.err)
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
