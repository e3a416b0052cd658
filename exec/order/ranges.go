package order

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// sampledRangeBatches makes a range large enough for a row group, and small enough to sort in the cache.
	sampledRangeBatches = 64
	maxSampledRanges    = 256
)

// Sample is what a caller knows of a sort's input beforehand.
type Sample struct {
	// Keys is a flat vector of values of the first key, picked at random.
	Keys *vector.Vector
	// Rows is about how many rows the input has.
	Rows int64
	// Bytes is about how large it is, or 0 if that is unknown.
	Bytes int64
}

// RangeSink returns the consumer of the sorted rows from that position on, up to the end of their range.
type RangeSink func(first int64) pipeline.Consumer

// InRanges sorts for a caller that has a sample and takes several ranges of the
// order at once. Rows go to their range as they arrive, and each range is then
// sorted and consumed by one worker, so nothing is merged and no worker waits its turn.
func (s *Sort) InRanges(ctx context.Context, sample Sample, sink RangeSink) error {
	store := spill.NewStore(s.Query, s.Profile)
	defer store.Close()
	bounds := []uint64{math.MaxUint64}
	count := max(sample.Rows/int64(sampledRangeBatches*s.Query.BatchSize), sample.Bytes/s.sampledRangeBytes())
	count = min(count, maxSampledRanges)
	if count > 1 {
		bounds = splitters(sample.Keys, s.Order[0], int(count))
	}
	ranges := make([]spill.List, len(bounds)+1)
	book := spill.NewCodebook(s.Types, s.payload())
	err := pipeline.Collect(ctx, s.Query, s.Input, pipeline.SinkFunc(func(*pipeline.Worker) (pipeline.Consumer, error) {
		return book.Encoder(func() pipeline.Consumer { return spill.Scatter(s.Query, ranges, s.rangeLabeler(bounds), store.Pack) }), nil
	}))
	if err != nil {
		return err
	}
	book.Seal()
	firsts := make([]int64, len(ranges)+1)
	for i := range ranges {
		firsts[i+1] = firsts[i] + int64(spill.Rows(ranges[i].Blocks))
	}
	var claimed atomic.Int64
	return pipeline.Parallel(ctx, min(s.Query.Workers, len(bounds)), func(ctx context.Context, _ int) error {
		w := &rangeSorter{Sort: s, store: store, book: book, memory: s.Query.Memory.Reserve("a sort")}
		defer w.memory.Release()
		for i := int(claimed.Add(1)) - 1; i < len(ranges); i = int(claimed.Add(1)) - 1 {
			if blocks := ranges[i].Blocks; len(blocks) > 0 {
				if err := w.sort(ctx, blocks, sink(firsts[i])); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// payload lists the columns that are not keys.
func (s *Sort) payload() []int {
	return slices.DeleteFunc(keys.Positions(len(s.Types)), func(position int) bool {
		return slices.ContainsFunc(s.Order, func(key keys.Order) bool { return key.Column == position })
	})
}

// sampledRangeBytes lets each worker hold a range twice.
func (s *Sort) sampledRangeBytes() int64 {
	if share := s.Query.Memory.Share(); share > 0 {
		return share/int64(8*s.Query.Workers) + 1
	}
	return math.MaxInt64
}

func (s *Sort) rangeLabeler(bounds []uint64) spill.Labeler {
	var sorter keys.Sorter
	var flat vector.Vector
	var words []uint64
	return func(batch *vector.Batch, labels []int32) {
		words = sorter.Prefixes(words, batch.Columns[s.Order[0].Column].Flatten(&flat), s.Order[0])
		for row, word := range words {
			labels[row] = rangeOf(bounds, word)
		}
	}
}

// rangeSorter is one worker of InRanges.
type rangeSorter struct {
	*Sort
	store  *spill.Store
	book   *spill.Codebook
	memory *memory.Reservation
	loader spill.Loader
	sorter keys.Sorter

	ordered     *vector.Batch
	view, piece vector.Batch
}

func (w *rangeSorter) sort(ctx context.Context, blocks []spill.Block, out pipeline.Consumer) error {
	// The rows are held twice, and the view of a string takes more than its stored length.
	bytes := int64(spill.Rows(blocks) * (keys.SortBytesPerRow + 4 + 12*len(w.Types)))
	for _, block := range blocks {
		bytes += 2 * int64(block.Bytes)
	}
	var err error
	if missing := bytes - w.memory.Size(); missing <= 0 || w.memory.TryGrow(missing) {
		err = w.sortInMemory(ctx, blocks, out)
	} else {
		// The sort needs the room that the last range had.
		*w = rangeSorter{Sort: w.Sort, store: w.store, book: w.book, memory: w.memory}
		w.memory.Release()
		whole := *w.Sort
		whole.Input = w.store.Producer(blocks).Then(func(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
			return w.book.Decoder(keys.Positions(len(w.Types)), next.Push), nil
		})
		err = pipeline.Each(ctx, whole.Produce, out.Push)
	}
	if err != nil {
		return err
	}
	return out.Finish()
}

func (w *rangeSorter) sortInMemory(ctx context.Context, blocks []spill.Block, out pipeline.Consumer) error {
	rows, err := w.loader.Load(w.store.File, w.book, blocks)
	if err != nil {
		return err
	}
	sorted, err := Rows(ctx, w.Query, &w.sorter, rows, w.Order)
	if err != nil {
		return err
	}
	// Copying a whole column at a time, text included, keeps the random reads within the cache.
	rows = pipeline.Pick(&w.view, rows, w.Output)
	if w.ordered == nil {
		w.ordered = vector.NewBatch(spill.TypesOf(rows))
	}
	w.ordered.Rows = 0
	for i, column := range w.ordered.Columns {
		column.Reset(rows.Columns[i].Type, 0)
	}
	w.ordered.AppendSelected(rows, sorted)
	return w.Query.Slices(&w.piece, w.ordered, 0, rows.Rows, w.book.Decoder(w.Output, pipeline.Bounded(func(batch *vector.Batch) error {
		if err := pipeline.Cancelled(ctx); err != nil {
			return err
		}
		return out.Push(batch)
	})))
}
