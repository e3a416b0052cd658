package group

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// overflow is a pile on disk. The rows of its largest group lie apart, to be
// streamed; the others are divided by hash into parts, each of which is a pile in
// its turn. So every level has fewer groups, however the rows are skewed.
type overflow struct {
	*pile
	largestKey *vector.Batch
	largest    spill.List
	// leastBytes is how large the largest group's results are sure to be.
	leastBytes atomic.Int64
	others     *spill.Partitions
}

func (p *pile) newOverflow(largestKey *vector.Batch) *overflow {
	return &overflow{pile: p, largestKey: largestKey, others: &spill.Partitions{
		Keys: keys.Positions(len(p.KeyTypes)), Level: min(p.level, keys.MaxLevel), Put: p.store.Append, Query: p.Query,
	}}
}

func (o *overflow) tasks() []task {
	tasks := []task{func(ctx context.Context, f *finishing, emit pipeline.ConsumerFunc) error {
		return f.stream(ctx, o.largestKey, o.store.Producer(o.largest.Blocks), emit)
	}}
	for part := range o.others.Parts {
		if blocks := o.others.Parts[part].Blocks; len(blocks) > 0 {
			tasks = append(tasks, func(ctx context.Context, f *finishing, emit pipeline.ConsumerFunc) error {
				return o.finishPart(ctx, blocks, f, emit)
			})
		}
	}
	return tasks
}

func (o *overflow) finishPart(ctx context.Context, blocks []spill.Block, f *finishing, emit pipeline.ConsumerFunc) error {
	part := o.newPile(o.level + 1)
	defer part.memory.Release()
	if err := pushBlocks(ctx, o.store, blocks, &f.buffer, part.newKeeper(ctx)); err != nil {
		return err
	}
	tasks, err := part.tasks(ctx)
	if err != nil {
		return err
	}
	for _, finish := range tasks {
		if err := finish(ctx, f, emit); err != nil {
			return err
		}
	}
	return nil
}

// pushBlocks gives a consumer all its input.
func pushBlocks(ctx context.Context, store *spill.Store, blocks []spill.Block, buffer *spill.Buffer, consumer pipeline.Consumer) error {
	for _, block := range blocks {
		if err := pipeline.Cancelled(ctx); err != nil {
			return err
		}
		batch, err := store.Read(block, buffer)
		if err != nil {
			return err
		}
		if err := consumer.Push(batch); err != nil {
			return err
		}
	}
	return consumer.Finish()
}

// overflowWriter is one worker's consumer of an overflow.
type overflowWriter struct {
	*overflow
	ctx                 context.Context
	toLargest, toOthers pipeline.Consumer

	flat             keys.Flattener
	differs          []bool
	rows, zeros      []int32
	own, rest        vector.Batch
	present          []int32
	presentArguments vector.Vector
}

func (o *overflow) newWriter(ctx context.Context) *overflowWriter {
	w := &overflowWriter{overflow: o, ctx: ctx, toOthers: o.others.NewWriter()}
	w.toLargest = spill.Coalesce(o.Query, w.writeLargest)
	return w
}

// Push implements pipeline.Consumer.
func (w *overflowWriter) Push(batch *vector.Batch) error {
	if err := pipeline.Cancelled(w.ctx); err != nil {
		return err
	}
	w.zeros = slices.Grow(w.zeros[:0], batch.Rows)[:batch.Rows]
	columns := w.flat.Flatten(batch, w.others.Keys)
	w.differs, _ = keys.Differ(w.differs, columns, vector.SharedIdentity(batch.Rows), w.largestKey.Columns, w.zeros)
	w.rows = keys.SelectFlags(w.rows, w.differs, false)
	if len(w.rows) == 0 {
		return w.toOthers.Push(batch)
	}
	w.own.Gather(&vector.Batch{Columns: batch.Columns[len(w.KeyTypes):]}, w.rows)
	if err := w.toLargest.Push(&w.own); err != nil || len(w.rows) == batch.Rows {
		return err
	}
	w.rows = keys.SelectFlags(w.rows, w.differs, true)
	w.rest.Gather(batch, w.rows)
	return w.toOthers.Push(&w.rest)
}

// writeLargest fails as soon as a result is sure not to fit, and not after all the input.
func (w *overflowWriter) writeLargest(rows *vector.Batch) error {
	for _, call := range w.Calls {
		if !call.KeepsRows() {
			continue
		}
		argument := rows.Columns[call.Positions[0]]
		if argument.Nulls != nil {
			w.present = slices.DeleteFunc(vector.Identity(w.present, rows.Rows), func(row int32) bool { return argument.IsNull(int(row)) })
			w.presentArguments.Gather(argument, w.present)
			argument = &w.presentArguments
		}
		least := w.leastBytes.Add(int64(call.LeastBytes(argument)))
		if limit := w.Query.Memory.Limit(); limit > 0 && least > limit {
			return w.memory.Grow(w.ctx, least)
		}
	}
	block, err := w.store.Append(rows)
	w.largest.Add(block)
	return err
}

// Finish implements pipeline.Consumer.
func (w *overflowWriter) Finish() error {
	if err := w.toLargest.Finish(); err != nil {
		return err
	}
	return w.toOthers.Finish()
}
