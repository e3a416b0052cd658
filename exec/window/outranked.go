package window

import (
	"context"
	"math"
	"slices"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	maxTrackedRank = 1 << 10
	// A worker gives up if it holds most of the rows that it has seen, once those are this many batches.
	trialBatches = 256
)

// ranker holds, for one worker, the rows for which it has not seen MaxRank better ones in their
// partition, by the first sort key. A row stays until a sweep, as a later one may outrank it.
type ranker struct {
	*Window
	memory     *memory.Reservation
	reserved   int64
	partitions *keys.Table
	// best has MaxRank prefixes for each partition, in rising order.
	best []uint64

	held, spare *vector.Batch
	// claims has an entry for each held row, of which swept were left by the last sweep.
	claims      []claim
	swept, seen int
	gaveUp      bool

	sorter        keys.Sorter
	view          vector.Batch
	flat          vector.Vector
	words         []uint64
	numbers, kept []int32
}

// claim is a row's prefix, and the index in best of the one that it must match.
type claim struct {
	word   uint64
	cutoff int
}

// DropsOutranked reports whether the window makes use of MaxRank.
func (w *Window) DropsOutranked() bool {
	return w.MaxRank > 0 && w.MaxRank <= maxTrackedRank && len(w.OrderBy) > 0
}

// contenders is the pipeline.Producer of the input, without most of the rows that rank too low.
func (w *Window) contenders(ctx context.Context, sink pipeline.Sink) error {
	rankers := make([]*ranker, w.Query.Workers)
	reservation := w.Query.Memory.Reserve("a window")
	defer reservation.Release()
	err := w.Input.Then(func(worker *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		if rankers[worker.ID] == nil {
			rankers[worker.ID] = w.newRanker(reservation)
		}
		return pipeline.Bounded(func(batch *vector.Batch) error { return rankers[worker.ID].push(batch, next.Push) }), nil
	})(ctx, sink)
	if err != nil {
		return err
	}
	rankers = slices.DeleteFunc(rankers, func(r *ranker) bool { return r == nil || r.gaveUp })
	return pipeline.DriveMorsels(ctx, w.Query.Workers, len(rankers), sink, func() pipeline.MorselFunc {
		return func(_ context.Context, morsel int, emit pipeline.ConsumerFunc) error {
			return rankers[morsel].giveUp(emit)
		}
	})
}

func (w *Window) newRanker(reservation *memory.Reservation) *ranker {
	held := vector.NewBatch(w.Types)
	partitions := keys.NewTable(spill.TypesOf(pipeline.Pick(&vector.Batch{}, held, w.PartitionBy)))
	return &ranker{Window: w, memory: reservation, partitions: partitions, held: held, spare: vector.NewBatch(w.Types)}
}

func (r *ranker) push(batch *vector.Batch, emit pipeline.ConsumerFunc) error {
	if r.gaveUp {
		return emit(batch)
	}
	r.numbers = keys.Sized(r.numbers, batch.Rows)
	r.partitions.Insert(pipeline.Pick(&r.view, batch, r.PartitionBy).Columns, r.numbers)
	if !r.hasRoom() {
		if err := r.giveUp(emit); err != nil {
			return err
		}
		return emit(batch)
	}
	for len(r.best) < r.partitions.Len()*r.MaxRank {
		r.best = append(r.best, math.MaxUint64)
	}
	r.held.AppendSelected(batch, r.enter(batch))
	r.seen += batch.Rows
	if r.held.Rows < 3*r.swept+4*r.Query.BatchSize && (r.held.Rows < 2*r.swept || r.held.Bytes() < vector.BatchBytes) {
		return nil
	}
	r.sweep()
	if r.seen >= trialBatches*r.Query.BatchSize && r.swept > r.seen/4*3 {
		return r.giveUp(emit)
	}
	return nil
}

// hasRoom reserves memory for the partitions so far. Many small ones must not take a large rank's room each.
func (r *ranker) hasRoom() bool {
	words := r.partitions.Len() * r.MaxRank
	if words > 4*r.seen+trialBatches*r.Query.BatchSize {
		return false
	}
	bytes := int64(r.partitions.Bytes() + 16*(words+cap(r.claims)) + r.held.Bytes() + r.spare.Bytes())
	if bytes > r.reserved {
		if share := r.Query.Memory.Share(); share > 0 && bytes > share/int64(3*r.Query.Workers) || !r.memory.TryGrow(bytes-r.reserved) {
			return false
		}
		r.reserved = bytes
	}
	return true
}

// enter notes the prefixes of a batch's rows, and returns those that are good enough so far.
func (r *ranker) enter(batch *vector.Batch) []int32 {
	key, last := r.OrderBy[0], r.MaxRank-1
	r.words = r.sorter.Prefixes(r.words, batch.Columns[key.Column].Flatten(&r.flat), key)
	for row, word := range r.words {
		best := r.best[int(r.numbers[row])*r.MaxRank:][:r.MaxRank]
		if last == 0 {
			best[0] = min(best[0], word)
		} else if word < best[last] {
			at, _ := slices.BinarySearch(best, word)
			copy(best[at+1:], best[at:])
			best[at] = word
		}
	}
	r.kept = r.kept[:0]
	for row, word := range r.words {
		if cutoff := int(r.numbers[row])*r.MaxRank + last; word <= r.best[cutoff] {
			r.kept = append(r.kept, int32(row))
			r.claims = append(r.claims, claim{word, cutoff})
		}
	}
	return r.kept
}

func (r *ranker) sweep() {
	kept, count := keys.Sized(r.kept, len(r.claims)), 0
	for row, c := range r.claims {
		kept[count] = int32(row)
		r.claims[count] = c
		count += keys.One(c.word <= r.best[c.cutoff])
	}
	r.kept = kept
	r.claims = r.claims[:count]
	r.swept = count
	if count < r.held.Rows {
		r.spare.Clear()
		r.spare.AppendSelected(r.held, kept[:count])
		r.held, r.spare = r.spare, r.held
	}
}

// giveUp pushes the rows that are held, and lets all later ones pass.
func (r *ranker) giveUp(emit pipeline.ConsumerFunc) error {
	r.sweep()
	held, q := r.held, r.Query
	defer r.memory.Shrink(r.reserved)
	*r = ranker{gaveUp: true}
	return q.Slices(&vector.Batch{}, held, 0, held.Rows, emit)
}
