// Package order is ORDER BY, with and without a limit.
//
// A sort that fits in memory divides its rows into ranges of the order; each
// range is a morsel, which a worker sorts and emits. One that does not fit
// writes sorted runs to disk in small blocks, and all workers merge those.
// A caller with a sample of the keys can use InRanges instead.
//
// The package is not a supported API.
package order

import (
	"context"
	"slices"
	"time"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// Sort orders its input.
type Sort struct {
	Query   *pipeline.Query
	Profile *pipeline.Profile
	Input   pipeline.Producer
	Types   []*vector.Type
	Order   []keys.Order
	// Output are the positions of the columns to yield.
	Output []int
}

// Produce is a pipeline.Producer. It yields its rows in one pipeline.
func (s *Sort) Produce(ctx context.Context, sink pipeline.Sink) error {
	merge := func(sorted pipeline.Producer) error { return sorted(ctx, sink) }
	return s.collect(ctx, merge, func(blocks []spill.Block) error { return s.fromMemory(blocks)(ctx, sink) })
}

// collect runs the input. It passes its blocks to fitted, or else the producer of its sorted rows to spilled.
func (s *Sort) collect(ctx context.Context, spilled func(pipeline.Producer) error, fitted func([]spill.Block) error) error {
	store := spill.NewStore(s.Query, s.Profile)
	defer store.Close()
	disk := &runs{Sort: s, store: store}
	buffers := make([]*buffer, s.Query.Workers)
	defer func() {
		for _, b := range buffers {
			b.release()
		}
	}()
	err := pipeline.Collect(ctx, s.Query, s.Input, pipeline.SinkFunc(func(w *pipeline.Worker) (pipeline.Consumer, error) {
		buffers[w.ID] = &buffer{runs: disk, ctx: ctx, memory: s.Query.Memory.Reserve("a sort")}
		return spill.Coalesce(s.Query, buffers[w.ID].keep), nil
	}))
	buffers = slices.DeleteFunc(buffers, func(b *buffer) bool { return b == nil })
	if err != nil {
		return err
	}
	if len(disk.list) > 0 {
		if err := pipeline.Parallel(ctx, len(buffers), func(_ context.Context, id int) error { return buffers[id].spill() }); err != nil {
			return err
		}
		return spilled(disk.produce)
	}
	var blocks []spill.Block
	for _, b := range buffers {
		blocks = append(blocks, b.blocks...)
		b.blocks = nil
	}
	return fitted(blocks)
}

// buffer is the rows that one worker holds.
type buffer struct {
	*runs
	ctx    context.Context
	memory *memory.Reservation
	blocks []spill.Block
}

func (b *buffer) keep(batch *vector.Batch) error {
	block := spill.InMemory(batch.Clone())
	b.blocks = append(b.blocks, block)
	// Concatenating the blocks copies half of their bytes, at the most, before it frees any.
	if b.memory.TryGrow(int64(block.Bytes*3/2 + block.Rows*dividerBytesPerRow)) {
		return nil
	}
	return b.spill()
}

func (b *buffer) spill() error {
	defer b.release()
	rows, err := b.store.Concat(b.ctx, 1, vector.NewBatch(b.Types), b.blocks)
	if err != nil {
		return err
	}
	return b.write(b.ctx, rows)
}

func (b *buffer) release() {
	if b != nil {
		b.blocks = nil
		b.memory.Release()
	}
}

// fromMemory returns the producer of the sorted rows of blocks in memory, which it takes over.
func (s *Sort) fromMemory(blocks []spill.Block) pipeline.Producer {
	return func(ctx context.Context, sink pipeline.Sink) error {
		start := time.Now()
		workers := s.Query.WorkersFor(spill.Rows(blocks))
		rows, err := new(spill.File).Concat(ctx, workers, vector.NewBatch(s.Types), blocks)
		if err != nil {
			return err
		}
		s.Profile.Spent(start)
		return s.emitSorted(ctx, rows, workers, sink)
	}
}

func (s *Sort) emitSorted(ctx context.Context, rows *vector.Batch, workers int, sink pipeline.Sink) error {
	start := time.Now()
	d, err := divide(ctx, s.Query, rows, s.Order, workers)
	if err != nil {
		return err
	}
	s.Profile.Spent(start)
	return pipeline.DriveMorsels(ctx, workers, d.ranges(), sink, func() pipeline.MorselFunc {
		e := &emitter{Sort: s}
		var near vector.Batch
		var sorted []int32
		return func(ctx context.Context, morsel int, emit pipeline.ConsumerFunc) error {
			source := rows
			if d.ranges() > 1 {
				// One pass in the order of memory brings a range's rows into the cache.
				near.Gather(rows, d.rowsOf(morsel))
				source = &near
			}
			sorted = vector.Identity(sorted, source.Rows)
			if err := e.sorter.SortUntil(canceled(ctx), sorted, source.Columns, d.keysOf(morsel)); err != nil {
				return err
			}
			return e.emit(source, sorted, emit)
		}
	})
}

// Rows lists the rows of a flat batch in an order. It works on one worker, and stops when the context ends.
func Rows(ctx context.Context, q *pipeline.Query, sorter *keys.Sorter, rows *vector.Batch, order []keys.Order) ([]int32, error) {
	d, err := divide(ctx, q, rows, order, 1)
	for i := 0; i < d.ranges() && err == nil; i++ {
		err = sorter.SortUntil(canceled(ctx), d.rowsOf(i), rows.Columns, d.keysOf(i))
	}
	return d.sorted, err
}

func canceled(ctx context.Context) func() error {
	return func() error { return pipeline.Cancelled(ctx) }
}

// emitter pushes sorted rows for one worker.
type emitter struct {
	*Sort
	sorter       keys.Sorter
	view, output vector.Batch
	touched      uint64
}

func (e *emitter) emit(rows *vector.Batch, sorted []int32, emit pipeline.ConsumerFunc) error {
	for chunk := range slices.Chunk(sorted, e.Query.BatchSize) {
		e.output.Gather(pipeline.Pick(&e.view, rows, e.Output), chunk)
		for _, column := range e.output.Columns {
			if column.Type.Physical() == vector.PhysicalString {
				e.touched = keys.PrefetchText(vector.Values[string](column))
			}
		}
		if err := emit(&e.output); err != nil {
			return err
		}
	}
	return nil
}
