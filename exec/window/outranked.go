package window

import (
	"math"
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	maxTrackedRank = 1 << 10
	// A worker that meets more partitions than these allow stops dropping rows.
	maxTrackedPartitions = 1 << 14
	maxTrackedWords      = 1 << 18
)

// ranker remembers, for one worker, the best first sort keys of each partition.
type ranker struct {
	*Window
	partitions *keys.Table
	// best has MaxRank prefixes for each partition, in rising order.
	best []uint64

	sorter        keys.Sorter
	view, output  vector.Batch
	flat          vector.Vector
	words         []uint64
	numbers, kept []int32
}

// DropsOutranked reports whether the window makes use of MaxRank.
func (w *Window) DropsOutranked() bool {
	return w.MaxRank > 0 && w.MaxRank <= maxTrackedRank && len(w.OrderBy) > 0
}

// dropOutranked is the pipeline.Operator that drops rows for which it has already seen MaxRank better ones.
func (w *Window) dropOutranked(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
	var types []*vector.Type
	for _, column := range w.PartitionBy {
		types = append(types, w.Types[column])
	}
	r := &ranker{Window: w, partitions: keys.NewTable(types)}
	return func(batch *vector.Batch) error {
		if r.partitions.Len() > maxTrackedPartitions || !r.track(batch) {
			return next.Push(batch)
		}
		r.output.Gather(batch, r.contenders(batch))
		if r.output.Rows == 0 {
			return nil
		}
		return next.Push(&r.output)
	}, nil
}

// track finds the rows' partitions, and reports whether there is room for all.
func (r *ranker) track(batch *vector.Batch) bool {
	r.numbers = keys.Sized(r.numbers, batch.Rows)
	r.partitions.Insert(pipeline.Pick(&r.view, batch, r.PartitionBy).Columns, r.numbers)
	words := r.partitions.Len() * r.MaxRank
	for len(r.best) < words && words <= maxTrackedWords {
		r.best = append(r.best, math.MaxUint64)
	}
	return len(r.best) == words
}

func (r *ranker) contenders(batch *vector.Batch) []int32 {
	key, last := r.OrderBy[0], r.MaxRank-1
	r.words = r.sorter.Prefixes(r.words, batch.Columns[key.Column].Flatten(&r.flat), key)
	r.kept = r.kept[:0]
	for row, word := range r.words {
		best := r.best[int(r.numbers[row])*r.MaxRank:][:r.MaxRank]
		if word > best[last] {
			continue
		}
		r.kept = append(r.kept, int32(row))
		at, _ := slices.BinarySearch(best, word)
		copy(best[at+1:], best[at:])
		best[at] = word
	}
	return r.kept
}
