package group

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// gathering is the method for calls that need all of a group's rows.
//
// Each worker numbers its keys and keeps its rows as they come. At the end one
// pass moves every row next to the others of its group, and workers finish ranges
// of groups. When memory is refused, all the rows go to disk: see overflow.
//
// Its input is the keys, the columns that it keeps, and constants. The calls'
// positions leave the keys out.
type gathering struct {
	*Aggregation
	store *spill.Store
	// kept are the types of the kept columns.
	kept []*vector.Type
	// constants are NULL until a row has been seen.
	constants []vector.Value
	learning  sync.Once
	whole     *pile
}

// keptColumns lists the positions that calls read. A Finisher takes no constant as its first argument or as a sort key.
func keptColumns(calls []Call) (varying, constant []int) {
	for _, call := range calls {
		for i, position := range call.Positions {
			if i > 0 && i < len(call.Function.Params) && slices.Contains(call.Constants, position) {
				constant = appendNew(constant, position)
			} else {
				varying = appendNew(varying, position)
			}
		}
	}
	return varying, slices.DeleteFunc(constant, func(position int) bool { return slices.Contains(varying, position) })
}

func newGathering(a *Aggregation, types []*vector.Type, kept int) *gathering {
	g := &gathering{Aggregation: a, store: spill.NewStore(a.Query, a.Profile), kept: types[:kept]}
	for _, t := range types[kept:] {
		g.constants = append(g.constants, vector.NullValue(t))
	}
	g.whole = g.newPile(0)
	return g
}

func (g *gathering) newConsumer(ctx context.Context) pipeline.Consumer {
	return &constantRemover{gathering: g, Consumer: g.whole.newKeeper(ctx)}
}

// constantRemover notes the constants and passes the other columns on.
type constantRemover struct {
	*gathering
	pipeline.Consumer
}

// Push implements pipeline.Consumer.
func (r *constantRemover) Push(batch *vector.Batch) error {
	end := len(r.KeyTypes) + len(r.kept)
	r.learning.Do(func() {
		for i, column := range batch.Columns[end:] {
			r.constants[i] = column.Value(0)
		}
	})
	return r.Consumer.Push(&vector.Batch{Columns: batch.Columns[:end], Rows: batch.Rows})
}

func (g *gathering) close() {
	g.whole.memory.Release()
	g.store.Close()
}

func (g *gathering) produce(ctx context.Context, sink pipeline.Sink) error {
	if len(g.whole.keepers) == 0 {
		g.whole.newKeeper(ctx)
	}
	workers := g.Query.Workers
	if g.whole.overflow == nil {
		workers = g.Query.WorkersFor(g.whole.rows())
	}
	tasks, err := g.whole.tasks(ctx)
	if err != nil {
		return err
	}
	return pipeline.DriveMorsels(ctx, workers, len(tasks), sink, func() pipeline.MorselFunc {
		f := g.newFinishing()
		return func(ctx context.Context, morsel int, emit pipeline.ConsumerFunc) error {
			return tasks[morsel](ctx, f, emit)
		}
	})
}

// task emits the results of some groups.
type task func(ctx context.Context, f *finishing, emit pipeline.ConsumerFunc) error

// pile is the rows of the whole input, or of one part of a pile that overflowed.
type pile struct {
	*gathering
	level  int
	memory *memory.Reservation

	mu      sync.Mutex
	keepers []*keeper
	// overflow is nil until memory is refused.
	overflow *overflow
}

func (g *gathering) newPile(level int) *pile {
	return &pile{gathering: g, level: level, memory: g.Query.Memory.Reserve("an aggregation")}
}

func (p *pile) newKeeper(ctx context.Context) *keeper {
	k := &keeper{pile: p, ctx: ctx, grouper: newGrouper(keys.NewTable(p.KeyTypes))}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.keepers = append(p.keepers, k)
	return k
}

func (p *pile) rows() (rows int) {
	for _, k := range p.keepers {
		rows += k.count
	}
	return rows
}

// tasks divides the work that is left once all the rows are in.
func (p *pile) tasks(ctx context.Context) ([]task, error) {
	if p.overflow == nil {
		arranged, err := p.arrange(ctx)
		if err != nil {
			return nil, err
		}
		return arranged.tasks(p.Query.BatchSize), nil
	}
	err := pipeline.Parallel(ctx, len(p.keepers), func(_ context.Context, id int) error {
		k := p.keepers[id]
		if k.divert != nil {
			return nil
		}
		if err := k.drain(); err != nil {
			return err
		}
		return k.Finish()
	})
	return p.overflow.tasks(), err
}

// keeper is one worker's rows of a pile.
type keeper struct {
	*pile
	grouper
	ctx    context.Context
	chunks []chunk
	count  int
	// held is the memory of the chunks, with that which arranging them will take.
	held, reserved int64
	// divert takes all the rows once memory has been refused.
	divert pipeline.Consumer
}

// chunk is rows of the kept columns, and their groups.
type chunk struct {
	rows   *vector.Batch
	groups []int32
}

// bytes counts what arranging copies: the values themselves, and all that nested ones hold.
func (c *chunk) bytes() int64 {
	bytes := c.rows.Bytes() + 4*cap(c.groups)
	for _, column := range c.rows.Columns {
		bytes += c.rows.Rows * column.Type.RowBytes()
		if column.Type.IsNested() {
			bytes += column.Bytes()
		}
	}
	return int64(bytes)
}

// Push implements pipeline.Consumer.
func (k *keeper) Push(batch *vector.Batch) error {
	if k.divert != nil {
		return k.divert.Push(batch)
	}
	k.findGroups(batch)
	k.keep(&vector.Batch{Columns: batch.Columns[len(k.KeyTypes):], Rows: batch.Rows})
	needed := k.held + 2*int64(k.table.Bytes())
	missing := needed - k.reserved
	switch {
	case k.count > math.MaxInt32/2/k.Query.Workers:
		return k.drain()
	case missing <= 0:
		return nil
	case k.memory.TryGrow(missing):
	case k.level > 0 && needed <= k.Query.Memory.Limit()/int64(8*k.Query.Workers):
		// Dividing so few rows again would free next to nothing.
		if err := k.memory.Grow(k.ctx, missing); err != nil {
			return err
		}
	default:
		return k.drain()
	}
	k.reserved = needed
	return nil
}

func (k *keeper) keep(rows *vector.Batch) {
	k.count += rows.Rows
	if len(k.chunks) == 0 || len(k.chunks[len(k.chunks)-1].groups) >= vector.DefaultBatchRows/2 {
		k.chunks = append(k.chunks, chunk{rows: vector.NewBatch(k.kept)})
	}
	last := &k.chunks[len(k.chunks)-1]
	k.held -= last.bytes()
	last.rows.Append(rows)
	last.groups = append(last.groups, k.groupOf...)
	k.held += last.bytes()
}

// Finish implements pipeline.Consumer.
func (k *keeper) Finish() error {
	if k.divert == nil {
		return nil
	}
	return k.divert.Finish()
}

// sizes counts the rows of each group.
func (k *keeper) sizes(ctx context.Context) ([]int32, error) {
	sizes := make([]int32, k.table.Len())
	if len(sizes) == 1 {
		sizes[0] = int32(k.count)
		return sizes, nil
	}
	for _, c := range k.chunks {
		for _, group := range c.groups {
			sizes[group]++
		}
		if err := pipeline.Cancelled(ctx); err != nil {
			return nil, err
		}
	}
	return sizes, nil
}

// drain moves the rows to the overflow, where all further ones go too.
func (k *keeper) drain() error {
	o, err := k.startOverflow()
	if err != nil {
		return err
	}
	k.divert = o.newWriter(k.ctx)
	write := pipeline.Bounded(k.divert.Push)
	var rows vector.Batch
	for i, c := range k.chunks {
		k.picked.Gather(k.table.Keys, c.groups)
		rows.Columns = append(append(rows.Columns[:0], k.picked.Columns...), c.rows.Columns...)
		rows.Rows = c.rows.Rows
		if err := write(&rows); err != nil {
			return err
		}
		k.chunks[i] = chunk{}
	}
	k.chunks = nil
	k.grouper = grouper{}
	k.memory.Shrink(k.reserved)
	return nil
}

// startOverflow returns the pile's overflow. The first keeper to ask names its largest group.
func (k *keeper) startOverflow() (*overflow, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.overflow == nil {
		sizes, err := k.sizes(k.ctx)
		if err != nil {
			return nil, err
		}
		key := vector.NewBatch(k.KeyTypes)
		key.AppendSelected(k.table.Keys, []int32{int32(slices.Index(sizes, slices.Max(sizes)))})
		k.overflow = k.newOverflow(key)
	}
	return k.overflow, nil
}
