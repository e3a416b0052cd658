package exec

import (
	"context"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/exec/transform"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// sharedRows is what the CTEScans of one ID read while their With or recursion runs.
type sharedRows struct{ produce pipeline.Producer }

func (c *compiler) share(id plan.CTEID) *sharedRows {
	c.shared[id] = &sharedRows{}
	return c.shared[id]
}

func (c *compiler) cteScan(n *plan.CTEScan) (relation, error) {
	c.describe("CTE Scan "+n.Name, nil)
	rows, ok := c.shared[n.ID]
	if !ok {
		return relation{}, sqlerr.New(sqlerr.InternalError, "%q is read outside its WITH", n.Name)
	}
	return relation{n.Output, func(ctx context.Context, sink pipeline.Sink) error {
		return rows.produce.Then(transform.Pick(n.Positions))(ctx, sink)
	}}, nil
}

func (c *compiler) with(n *plan.With, hints []hint) (relation, error) {
	c.describe("With "+n.Name, nil)
	definition, err := c.exactly(n.Definition, n.Definition.Columns(), nil)
	if err != nil {
		return relation{}, err
	}
	rows := c.share(n.ID)
	profile := c.operator.Profile
	body, err := c.input(n.Body, hints)
	return relation{body.columns, func(ctx context.Context, sink pipeline.Sink) error {
		store := spill.NewStore(c.query, profile)
		defer store.Close()
		blocks, err := store.KeepAll(ctx, definition)
		if err != nil {
			return err
		}
		rows.produce = store.Producer(blocks)
		return body.produce(ctx, sink)
	}}, err
}

func (c *compiler) recursiveUnion(n *plan.RecursiveUnion) (relation, error) {
	c.describe("Recursive Union "+n.Name, nil)
	r := &recursion{query: c.query, profile: c.operator.Profile}
	var err error
	if r.initial, err = c.exactly(n.Initial, n.Initial.Columns(), nil); err != nil {
		return relation{}, err
	}
	r.previous = c.share(n.ID)
	r.step, err = c.exactly(n.Step, n.Step.Columns(), nil)
	output := relation{n.Output, r.produce}
	if n.Distinct {
		r.distinct = output.types()
		c.operator.Details = func() Details { return Details{"repeated rows: dropped"} }
	}
	return output, err
}

// recursion yields each round before it computes the next, so that a limit can end an endless one.
type recursion struct {
	query         *pipeline.Query
	profile       *pipeline.Profile
	initial, step pipeline.Producer
	previous      *sharedRows
	// distinct has the types of the rows if repeated ones are dropped.
	distinct []*vector.Type
}

func (r *recursion) produce(ctx context.Context, sink pipeline.Sink) error {
	round, step := r.initial, r.step
	if r.distinct != nil {
		seen := &seenRows{table: keys.NewTable(r.distinct), memory: r.query.Memory.Reserve("a recursive UNION")}
		defer seen.memory.Release()
		round = round.Then(pipeline.InOrder).Then(seen.dropRepeats)
		step = step.Then(pipeline.InOrder).Then(seen.dropRepeats)
	}
	last := spill.NewStore(r.query, r.profile)
	defer func() { last.Close() }()
	for ; ; round = step {
		store := spill.NewStore(r.query, r.profile)
		blocks, err := store.KeepAll(ctx, round)
		last.Close()
		last = store
		if err != nil || len(blocks) == 0 {
			return err
		}
		r.previous.produce = store.Producer(blocks)
		if err := r.previous.produce(ctx, sink); err != nil {
			return err
		}
	}
}

type seenRows struct {
	table   *keys.Table
	memory  *memory.Reservation
	numbers []int32
}

// dropRepeats is a pipeline.Operator for batches that come one at a time.
func (s *seenRows) dropRepeats(w *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
	var output vector.Batch
	return func(batch *vector.Batch) error {
		s.numbers = keys.Sized(s.numbers, batch.Rows)
		output.Gather(batch, s.table.Insert(batch.Columns, s.numbers))
		if err := s.memory.GrowTo(w.Context(), int64(s.table.Bytes())); err != nil || output.Rows == 0 {
			return err
		}
		return next.Push(&output)
	}, nil
}
