package order

import (
	"context"
	"slices"
	"sort"
	"sync"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// blocksPerRun keeps blocks small: merging holds about two of every run.
const (
	blocksPerRun = 512
	minBlockRows = 8
)

// runs is sorted rows on disk.
type runs struct {
	*Sort
	store *spill.Store

	mu     sync.Mutex
	count  int
	blocks []spill.Block
	// firsts has the first row of each block.
	firsts *vector.Batch
}

// write sorts rows and adds them as a run.
func (r *runs) write(rows *vector.Batch) error {
	sorted := vector.Identity(nil, rows.Rows)
	new(keys.Sorter).Sort(sorted, rows.Columns, r.Order)
	var piece vector.Batch
	var blocks []spill.Block
	var firsts []int32
	for chunk := range slices.Chunk(sorted, max(rows.Rows/blocksPerRun, minBlockRows)) {
		piece.Gather(rows, chunk)
		block, err := r.store.Append(&piece)
		if err != nil {
			return err
		}
		blocks, firsts = append(blocks, block), append(firsts, chunk[0])
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.count++
	if r.firsts == nil {
		r.firsts = vector.NewBatch(r.Types)
	}
	r.blocks = append(r.blocks, blocks...)
	r.firsts.AppendSelected(rows, firsts)
	return nil
}

// merge loads blocks in the order of their first rows, many at a time. What it
// holds up to the first row of the next block can be emitted, because no row on
// disk is lower; at most one block's worth of each run stays behind.
func (r *runs) merge(ctx context.Context, _ int, emit pipeline.ConsumerFunc) error {
	memory := r.Query.Memory.Reserve("merging a sort")
	defer memory.Release()
	e := &emitter{Sort: r.Sort}
	queue := vector.Identity(nil, len(r.blocks))
	e.sorter.Sort(queue, r.firsts.Columns, r.Order)
	held, spare := vector.NewBatch(r.Types), vector.NewBatch(r.Types)
	var sorted []int32
	for len(queue) > 0 {
		step := min(max(r.count, 8), len(queue))
		if err := r.load(held, queue[:step]); err != nil {
			return err
		}
		if err := memory.GrowTo(ctx, int64(held.Bytes()+spare.Bytes()+held.Rows*keys.SortBytesPerRow)); err != nil {
			return err
		}
		sorted = vector.Identity(sorted, held.Rows)
		e.sorter.Sort(sorted, held.Columns, r.Order)
		ready := len(sorted)
		queue = queue[step:]
		if len(queue) > 0 {
			ready = sort.Search(len(sorted), func(i int) bool {
				return keys.CompareRows(r.Order, held, int(sorted[i]), r.firsts, int(queue[0])) > 0
			})
		}
		if err := e.emit(held, sorted[:ready], emit); err != nil {
			return err
		}
		spare.Clear()
		spare.AppendSelected(held, sorted[ready:])
		held, spare = spare, held
	}
	return nil
}

func (r *runs) load(held *vector.Batch, blocks []int32) error {
	var buffer spill.Buffer
	for _, block := range blocks {
		batch, err := r.store.Read(r.blocks[block], &buffer)
		if err != nil {
			return err
		}
		held.Append(batch)
	}
	return nil
}
