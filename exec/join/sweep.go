package join

import (
	"context"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// sweep joins build rows on disk in passes, each with as many as fit in memory.
//
// A probe row is carried from pass to pass, on disk, until its result is settled. It takes one more
// column along, which says whether it has had a match, or in a mark join a test that was NULL.
// With ranges the build rows are sorted first, so that most probe rows join late and leave early.
func (j *Join) sweep(ctx context.Context, store *spill.Store, probe pipeline.Producer, build []spill.Block, sink pipeline.Sink) error {
	c, err := j.newCourse(ctx, store, build)
	if err != nil {
		return err
	}
	if err := c.enlist(ctx, probe); err != nil {
		return err
	}
	if j.Kind != plan.SingleJoin {
		return c.run(ctx, sink)
	}
	// No row may leave before it is known to have no second match.
	results := newShelf(j.Query, store)
	err = c.run(ctx, pipeline.SinkFunc(func(w *pipeline.Worker) (pipeline.Consumer, error) {
		return pipeline.ConsumerFunc(func(batch *vector.Batch) error { return results.add(w, batch, vector.SharedIdentity(batch.Rows)) }), nil
	}))
	if err != nil {
		return err
	}
	blocks, err := results.finish()
	if err != nil {
		return err
	}
	return store.Producer(blocks)(ctx, sink)
}

// carried is the probe rows that one pass leaves to the next, in a store of their own.
type carried struct {
	store  *spill.Store
	blocks []spill.Block
}

func (c *course) run(ctx context.Context, sink pipeline.Sink) error {
	rows := carried{store: spill.NewStore(c.Query, c.Profile)}
	defer func() { rows.store.Close() }()
	for c.done < len(c.build) && (len(rows.blocks) > 0 || c.hasWaitingRows() || c.yieldsUnmatchedBuild()) {
		next := carried{store: spill.NewStore(c.Query, c.Profile)}
		err := c.pass(ctx, rows, &next, sink)
		rows.store.Close()
		rows = next
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *course) pass(ctx context.Context, rows carried, next *carried, sink pipeline.Sink) error {
	reservation := c.Query.Memory.Reserve("a join")
	defer reservation.Release()
	blocks, err := c.load(ctx, reservation)
	if err != nil {
		return err
	}
	t, err := c.tableOf(ctx, c.store, blocks, reservation)
	if err != nil {
		return err
	}
	onward := newShelf(c.Query, next.store)
	probing := pipeline.Through(sink, func(w *pipeline.Worker, out pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		return c.newCarrier(t, w, out, onward)
	})
	for _, input := range []pipeline.Producer{rows.store.Producer(rows.blocks), c.store.Producer(c.takeDueRows())} {
		if err := input(ctx, probing); err != nil {
			return err
		}
	}
	if next.blocks, err = onward.finish(); err != nil {
		return err
	}
	return t.emitBuildRows(ctx, sink)
}

// load reads as many of the next build blocks as fit, and at least one.
func (c *course) load(ctx context.Context, reservation *memory.Reservation) (blocks []spill.Block, err error) {
	var buffer spill.Buffer
	for ; c.done < len(c.build); c.done++ {
		batch, err := c.store.Read(c.build[c.done], &buffer)
		if err != nil {
			return nil, err
		}
		block := spill.InMemory(batch.Clone())
		switch {
		case len(blocks) == 0:
			err = reservation.Grow(ctx, c.bytesToIndex(block))
		case reservation.TryGrow(c.bytesToIndex(block)):
			err = pipeline.Cancelled(ctx)
		default:
			return blocks, nil
		}
		if err != nil {
			return nil, err
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

// carrier is the prober of one pass.
type carrier struct {
	*prober
	worker *pipeline.Worker
	onward *shelf
	isLast bool
	// reaches, if not nil, passes the rows that a later pass may have a match for.
	reaches *expr.Filter

	goesOn        []bool
	chosen        []int32
	flags         vector.Vector
	view, settled vector.Batch
}

func (c *course) newCarrier(t *table, w *pipeline.Worker, next pipeline.Consumer, onward *shelf) (pipeline.ConsumerFunc, error) {
	p, err := t.newProber(w, next)
	if err != nil {
		return nil, err
	}
	k := &carrier{prober: p, worker: w, onward: onward, isLast: c.done == len(c.build)}
	if !k.isLast && c.reach != nil {
		k.reaches, err = expr.NewFilter(c.Query.Env, c.Probe.IDs, c.passes(c.reach[c.done]))
	}
	return k.push, err
}

func (k *carrier) push(batch *vector.Batch) error {
	var before []bool
	if columns := len(k.Probe.Types); len(batch.Columns) > columns {
		before = vector.Values[bool](batch.Columns[columns])
		batch = &vector.Batch{Columns: batch.Columns[:columns], Rows: batch.Rows}
	}
	if err := k.match(batch); err != nil {
		return err
	}
	hasPartners := k.Kind == plan.SingleJoin || k.Kind.IsAsOf()
	if hasPartners {
		if err := k.emitPartners(batch); err != nil {
			return err
		}
	}
	flags, err := k.merge(before)
	if err != nil {
		return err
	}
	k.chooseOnward(batch)
	vector.View(&k.flags, vector.BoolType, flags)
	k.view = vector.Batch{Columns: append(append(k.view.Columns[:0], batch.Columns...), &k.flags), Rows: batch.Rows}
	k.chosen = keys.SelectFlags(k.chosen, k.goesOn, true)
	if err := k.onward.add(k.worker, &k.view, k.chosen); err != nil {
		return err
	}
	k.chosen = keys.SelectFlags(k.chosen, k.goesOn, false)
	if len(k.chosen) == 0 || k.Kind == plan.AsOfJoin {
		return nil
	}
	k.settled.Gather(batch, k.chosen)
	k.found = keys.Pick(k.found, k.found, k.chosen)
	if k.Kind == plan.MarkJoin {
		k.unknown = keys.Pick(k.unknown, k.unknown, k.chosen)
	}
	if hasPartners {
		return k.emitProbeRows(&k.settled, false)
	}
	return k.conclude(&k.settled)
}

// merge adds what earlier passes found, and returns the flags to carry on.
func (k *carrier) merge(before []bool) ([]bool, error) {
	if k.Kind == plan.MarkJoin {
		for row, unknown := range before {
			k.unknown[row] = k.unknown[row] || unknown && !k.found[row]
		}
		return k.unknown, nil
	}
	for row, found := range before {
		if found && k.found[row] && k.Kind == plan.SingleJoin {
			return nil, secondMatch()
		}
		k.found[row] = k.found[row] || found
	}
	return k.found, nil
}

// chooseOnward flags the rows whose result a later pass may add to.
func (k *carrier) chooseOnward(batch *vector.Batch) {
	k.goesOn = cleared(k.goesOn, batch.Rows)
	if k.isLast {
		return
	}
	rows := vector.SharedIdentity(batch.Rows)
	if k.reaches != nil {
		// Whether an operand's error counts is for the condition to say.
		if reaching, err := k.reaches.Select(batch, nil); err == nil {
			rows = reaching
		}
	}
	firstMatchSettles := k.yieldsOnlyProbe() || k.Kind.IsAsOf()
	for _, row := range rows {
		settled := firstMatchSettles && k.found[row] || k.neverTrue && k.unknown[row]
		k.goesOn[row] = !settled
	}
}
