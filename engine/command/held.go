package command

import (
	"context"
	"sync"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/internal/vector"
)

// HeldRows keeps a command's result within the memory limit until it may be sent.
type HeldRows struct {
	ctx         context.Context
	reservation *memory.Reservation

	mu      sync.Mutex
	batches []*vector.Batch
}

// NewHeldRows returns no rows, which must be closed. The context bounds Add's wait for memory.
func NewHeldRows(ctx context.Context, pool *memory.Pool) *HeldRows {
	return &HeldRows{ctx: ctx, reservation: pool.NewAccount().Reserve("the result of a write")}
}

// Add keeps a copy of a batch. Workers may call it at the same time.
func (h *HeldRows) Add(batch *vector.Batch) error {
	batch = batch.Clone()
	if err := h.reservation.Grow(h.ctx, int64(batch.Bytes())); err != nil {
		return err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.batches = append(h.batches, batch)
	return nil
}

// Next takes out the oldest batch, or returns nil if none is left.
func (h *HeldRows) Next() *vector.Batch {
	if len(h.batches) == 0 {
		return nil
	}
	batch := h.batches[0]
	h.batches[0], h.batches = nil, h.batches[1:]
	h.reservation.Shrink(int64(batch.Bytes()))
	return batch
}

// Emit takes out all the batches.
func (h *HeldRows) Emit(emit Emit) error {
	for batch := h.Next(); batch != nil; batch = h.Next() {
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}

// Close drops the rows that are left.
func (h *HeldRows) Close() {
	h.batches = nil
	h.reservation.Release()
}
