package order

import (
	"context"
	"math"
	"slices"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/vector"
)

// MaxTop is the most rows that Top keeps. A full sort, which can spill, serves larger limits.
const MaxTop = 1 << 16

// Top returns the producer of the first count rows of the sort, of which there is at least one.
func (s *Sort) Top(count int) pipeline.Producer {
	return func(ctx context.Context, sink pipeline.Sink) error {
		reservation := s.Query.Memory.Reserve("a sort with a limit")
		defer reservation.Release()
		workers := make([]*leaders, s.Query.Workers)
		err := pipeline.Collect(ctx, s.Query, s.Input, pipeline.SinkFunc(func(w *pipeline.Worker) (pipeline.Consumer, error) {
			workers[w.ID] = &leaders{
				emitter: emitter{Sort: s}, ctx: ctx, memory: reservation,
				count: count, rows: vector.NewBatch(s.Types), cutoff: math.MaxUint64,
			}
			return pipeline.ConsumerFunc(workers[w.ID].push), nil
		}))
		workers = slices.DeleteFunc(workers, func(l *leaders) bool { return l == nil })
		if err != nil || len(workers) == 0 {
			return err
		}
		all := workers[0]
		for _, other := range workers[1:] {
			all.rows.AppendSelected(other.rows, other.best())
		}
		return pipeline.DriveMorsels(ctx, 1, 1, sink, func() pipeline.MorselFunc {
			return func(_ context.Context, _ int, emit pipeline.ConsumerFunc) error {
				return all.emit(all.rows, all.best(), emit)
			}
		})
	}
}

// leaders is the rows of one worker that may be among the first.
type leaders struct {
	emitter
	ctx         context.Context
	memory      *memory.Reservation
	reserved    int
	count       int
	rows, spare *vector.Batch
	// cutoff is the first key's prefix in the last row that is known to be good enough.
	cutoff uint64

	flat      vector.Vector
	words     []uint64
	selection []int32
}

func (l *leaders) push(batch *vector.Batch) error {
	key := l.Order[0]
	l.words = l.sorter.Prefixes(l.words, batch.Columns[key.Column].Flatten(&l.flat), key)
	l.selection = l.selection[:0]
	for row, word := range l.words {
		if word <= l.cutoff {
			l.selection = append(l.selection, int32(row))
		}
	}
	l.rows.AppendSelected(batch, l.selection)
	if l.rows.Rows < 2*l.count+l.Query.BatchSize/8 {
		return nil
	}
	return l.trim()
}

func (l *leaders) best() []int32 {
	l.selection = vector.Identity(l.selection, l.rows.Rows)
	l.sorter.Sort(l.selection, l.rows.Columns, l.Order)
	return l.selection[:min(l.count, l.rows.Rows)]
}

func (l *leaders) trim() error {
	if l.spare == nil {
		l.spare = vector.NewBatch(l.Types)
	}
	l.spare.Clear()
	l.spare.AppendSelected(l.rows, l.best())
	l.rows, l.spare = l.spare, l.rows
	key := l.Order[0]
	l.flat.Slice(l.rows.Columns[key.Column], l.count-1, l.count)
	l.cutoff = l.sorter.Prefixes(l.words, &l.flat, key)[0]
	missing := max(l.rows.Bytes()+l.spare.Bytes()-l.reserved, 0)
	l.reserved += missing
	return l.memory.Grow(l.ctx, int64(missing))
}
