package pipeline

import (
	"context"
	"sync/atomic"

	"github.com/deltasql/deltasql/internal/vector"
)

// rowsPerWorker is how many rows make another goroutine worth starting.
const rowsPerWorker = 8192

// WorkersFor returns how many workers to share that many rows among.
func (q *Query) WorkersFor(rows int) int {
	// A small batch size asks for fine-grained work throughout.
	return min(q.Workers, 1+rows/min(rowsPerWorker, 4*q.BatchSize))
}

// MorselFunc pushes one morsel's batches into emit, and stops at the first error.
type MorselFunc func(ctx context.Context, morsel int, emit ConsumerFunc) error

// DriveMorsels runs a pipeline whose source pushes a known number of morsels.
// Each worker gets its own function from newWorker.
func DriveMorsels(ctx context.Context, workers, morsels int, sink Sink, newWorker func() MorselFunc) error {
	var claimed atomic.Int64
	return DriveClaims(ctx, min(workers, morsels), sink, func() Claimer {
		produce := newWorker()
		return func(context.Context) (int, MorselFunc, error) {
			if morsel := int(claimed.Add(1)) - 1; morsel < morsels {
				return morsel, produce, nil
			}
			return 0, nil, nil
		}
	})
}

// Emit pushes a batch of any size, in pieces and in parallel.
func Emit(ctx context.Context, q *Query, batch *vector.Batch, sink Sink) error {
	size := 4 * q.BatchSize
	return DriveMorsels(ctx, q.WorkersFor(batch.Rows), (batch.Rows+size-1)/size, sink, func() MorselFunc {
		var piece vector.Batch
		return func(_ context.Context, morsel int, emit ConsumerFunc) error {
			return q.Slices(&piece, batch, morsel*size, min((morsel+1)*size, batch.Rows), emit)
		}
	})
}

// Slices pushes some of a batch's rows, at most BatchSize at a time, viewed through piece.
func (q *Query) Slices(piece, batch *vector.Batch, from, to int, emit ConsumerFunc) error {
	if from == 0 && to == batch.Rows && to <= q.BatchSize && to > 0 {
		return emit(batch)
	}
	for ; from < to; from += q.BatchSize {
		piece.Slice(batch, from, min(from+q.BatchSize, to))
		if err := emit(piece); err != nil {
			return err
		}
	}
	return nil
}

// Pick makes view some of a batch's columns.
func Pick(view, batch *vector.Batch, positions []int) *vector.Batch {
	view.Columns, view.Rows = view.Columns[:0], batch.Rows
	for _, position := range positions {
		view.Columns = append(view.Columns, batch.Columns[position])
	}
	return view
}
