package cte

import (
	"context"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/vector"
)

const maxPendingBytes = 128 << 10

// round is the rows of one round of a recursion. A small one allocates nothing.
type round struct {
	query   *pipeline.Query
	profile *pipeline.Profile

	mu   sync.Mutex
	rows int
	// The rows are those of the blocks, and then those that are too few for one.
	store        *spill.Store
	blocks       []spill.Block
	pending      *vector.Batch
	pendingBytes int
}

func (r *Recursion) newRound() *round {
	return &round{query: r.Query, profile: r.Profile, pending: vector.NewBatch(r.Types)}
}

func (r *round) isSmall() bool { return len(r.blocks) == 0 }

// add keeps a copy of a batch. Workers may call it at the same time.
func (r *round) add(batch *vector.Batch) error {
	bytes := spill.CopyBytes(batch)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.rows += batch.Rows
	if r.pending.Rows+batch.Rows > r.query.BatchSize || r.pendingBytes+bytes > maxPendingBytes {
		if err := r.keep(r.pending); err != nil {
			return err
		}
		r.pending.Clear()
		r.pendingBytes = 0
	}
	if r.pending.Rows == 0 && (batch.Rows > r.query.BatchSize/2 || bytes > maxPendingBytes) {
		return r.keep(batch)
	}
	r.pending.Append(batch)
	r.pendingBytes += bytes
	return nil
}

func (r *round) keep(batch *vector.Batch) error {
	if batch.Rows == 0 {
		return nil
	}
	if r.store == nil {
		r.store = spill.NewStore(r.query, r.profile)
	}
	block, err := r.store.Keep(batch)
	r.blocks = append(r.blocks, block)
	return err
}

func (r *round) produce(ctx context.Context, sink pipeline.Sink) error {
	if r.isSmall() {
		return pipeline.Emit(ctx, r.query, r.pending, sink)
	}
	return r.store.Producer(append(slices.Clip(r.blocks), spill.InMemory(r.pending)))(ctx, sink)
}

func (r *round) clear() {
	if r.store != nil {
		r.store.Close()
	}
	r.store = nil
	r.blocks = nil
	r.pending.Clear()
	r.rows = 0
	r.pendingBytes = 0
}
