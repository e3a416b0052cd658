package order

import (
	"context"
	"sync"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// runs is rows on disk, in sorted lists of blocks.
type runs struct {
	*Sort
	store *spill.Store

	mu   sync.Mutex
	list [][]spill.Block
}

// blockBytes keeps blocks small: merging holds one of every run.
func (r *runs) blockBytes() int { return int(min(max(r.Query.Memory.Share()/4096, 1<<10), 256<<10)) }

// whole is the sort that yields its keys too.
func (r *runs) whole() *Sort {
	whole := *r.Sort
	whole.Output = keys.Positions(len(r.Types))
	whole.Profile = nil
	return &whole
}

// write sorts rows on one worker, and adds them as a run.
func (r *runs) write(ctx context.Context, rows *vector.Batch) error {
	return r.add(ctx, func(ctx context.Context, sink pipeline.Sink) error { return r.whole().emitSorted(ctx, rows, 1, sink) })
}

func (r *runs) add(ctx context.Context, sorted pipeline.Producer) error {
	blocks, err := spill.InOrder(ctx, sorted, r.blockBytes(), r.store.Append)
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(blocks) > 0 {
		r.list = append(r.list, blocks)
	}
	return err
}

// produce merges the runs. While a block of each is too much to hold, it merges some into longer ones first.
func (r *runs) produce(ctx context.Context, sink pipeline.Sink) error {
	for {
		count, bytes := 0, 0
		for ; count < len(r.list) && (count < 2 || int64(bytes) < r.Query.Memory.Share()/8); count++ {
			bytes += r.largestBlock(r.list[count])
		}
		if count == len(r.list) {
			return r.merge(r.store, r.list, bytes)(ctx, sink)
		}
		merged := r.list[:count]
		r.list = r.list[count:]
		if err := r.add(ctx, r.whole().merge(r.store, merged, bytes)); err != nil {
			return err
		}
	}
}

func (s *Sort) largestBlock(run []spill.Block) (bytes int) {
	for _, block := range run {
		bytes = max(bytes, s.loadedBytes(block))
	}
	return bytes
}

// loadedBytes is the memory that a block takes once it is read: its data, and the vectors made of that.
func (s *Sort) loadedBytes(block spill.Block) int {
	bytes := block.Bytes
	for _, t := range s.Types {
		bytes += block.Rows * t.RowBytes()
	}
	return bytes
}
