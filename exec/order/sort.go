// Package order is ORDER BY, with and without a limit.
//
// A sort that fits in memory divides its rows into ranges of the first key; each
// range is a morsel, which a worker sorts and emits. One that does not fit
// writes sorted runs to disk in small blocks, and reads those back in the order
// of their first rows. A caller with a sample of the keys can use InRanges instead.
//
// The package is not a supported API.
package order

import (
	"context"
	"math/bits"
	"slices"
	"time"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// rangeBatches is the size of a range, in batches.
	rangeBatches    = 16
	samplesPerRange = 8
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

// Produce is a pipeline.Producer.
func (s *Sort) Produce(ctx context.Context, sink pipeline.Sink) error {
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
	if disk.count > 0 {
		if err := pipeline.Parallel(ctx, len(buffers), func(_ context.Context, id int) error { return buffers[id].spill() }); err != nil {
			return err
		}
		return pipeline.DriveMorsels(ctx, 1, 1, sink, func() pipeline.MorselFunc { return disk.merge })
	}
	var blocks []spill.Block
	for _, b := range buffers {
		blocks = append(blocks, b.blocks...)
		b.blocks = nil
	}
	return s.emitFromMemory(ctx, store, blocks, sink)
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
	if b.memory.TryGrow(int64(block.Bytes*3/2 + block.Rows*(keys.SortBytesPerRow+4))) {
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
	return b.write(rows)
}

func (b *buffer) release() {
	if b != nil {
		b.blocks = nil
		b.memory.Release()
	}
}

func (s *Sort) emitFromMemory(ctx context.Context, store *spill.Store, blocks []spill.Block, sink pipeline.Sink) error {
	start := time.Now()
	workers := s.Query.WorkersFor(spill.Rows(blocks))
	rows, err := store.Concat(ctx, workers, vector.NewBatch(s.Types), blocks)
	if err != nil {
		return err
	}
	ranges, count, err := s.divide(ctx, rows, workers)
	if err != nil {
		return err
	}
	s.Profile.Spent(start)
	return pipeline.DriveMorsels(ctx, workers, count, sink, func() pipeline.MorselFunc {
		e := &emitter{Sort: s}
		return func(_ context.Context, morsel int, emit pipeline.ConsumerFunc) error {
			e.sorter.Sort(ranges.Rows(morsel), rows.Columns, s.Order)
			return e.emit(rows, ranges.Rows(morsel), emit)
		}
	})
}

// divide lists the rows by ranges of their first key, which a sample makes about equal.
func (s *Sort) divide(ctx context.Context, rows *vector.Batch, workers int) (*keys.Clusters, int, error) {
	labels := make([]int32, rows.Rows)
	ranges := &keys.Clusters{}
	count := min(rows.Rows/(rangeBatches*s.Query.BatchSize), 1024)
	if count < 2 || workers < 2 || len(s.Order) == 0 {
		ranges.Build(labels, 1)
		return ranges, 1, nil
	}
	key, column := s.Order[0], rows.Columns[s.Order[0].Column]
	bounds := splitters(column, key, count, samplesPerRange)
	err := pipeline.Parallel(ctx, workers, func(_ context.Context, id int) error {
		var sorter keys.Sorter
		var piece vector.Vector
		var words []uint64
		for from := id * s.Query.BatchSize; from < rows.Rows; from += workers * s.Query.BatchSize {
			piece.Slice(column, from, min(from+s.Query.BatchSize, rows.Rows))
			words = sorter.Prefixes(words, &piece, key)
			for i, word := range words {
				labels[from+i] = rangeOf(bounds, word)
			}
		}
		return nil
	})
	ranges.Build(labels, len(bounds)+1)
	return ranges, len(bounds) + 1, err
}

func splitters(column *vector.Vector, key keys.Order, ranges, samplesEach int) []uint64 {
	picks := make([]int32, ranges*samplesEach)
	for i := range picks {
		picks[i] = int32(i * column.Len() / len(picks))
	}
	var sample vector.Vector
	sample.Gather(column, picks)
	words := new(keys.Sorter).Prefixes(nil, &sample, key)
	slices.Sort(words)
	bounds := make([]uint64, ranges-1)
	for i := range bounds {
		bounds[i] = words[(i+1)*samplesEach]
	}
	return slices.Compact(bounds)
}

// rangeOf counts the bounds below a word. It searches without branches, as they cannot be predicted.
func rangeOf(bounds []uint64, word uint64) int32 {
	at := 0
	for n := len(bounds); n > 1; n -= n / 2 {
		_, below := bits.Sub64(bounds[at+n/2-1], word, 0)
		at += n / 2 & -int(below)
	}
	_, below := bits.Sub64(bounds[at], word, 0)
	return int32(at) + int32(below)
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
