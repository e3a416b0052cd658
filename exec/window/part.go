package window

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/order"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// maxPartBatches is the size, in batches, above which all workers share a part.
const maxPartBatches = 128

// partBytes is what sorting and computing some blocks takes: they are joined, and then put in order.
func (w *Window) partBytes(blocks []spill.Block) (bytes int64) {
	rowBytes := keys.SortBytesPerRow
	for _, t := range w.Types {
		rowBytes += 2 * t.RowBytes()
	}
	for _, block := range blocks {
		bytes += int64(block.Bytes + block.Rows*rowBytes)
	}
	return bytes
}

func (w *Window) isSmall(blocks []spill.Block) bool {
	share := w.Query.Memory.Share()
	return spill.Rows(blocks) <= maxPartBatches*w.Query.BatchSize && (share == 0 || w.partBytes(blocks) <= share/int64(6*w.Query.Workers))
}

// part is one worker's state for computing small parts.
type part struct {
	*Window
	store *spill.Store
	// anyOrder frees the partitions from coming in the order of their keys.
	anyOrder bool

	sorter   keys.Sorter
	unsorted *vector.Batch
	sorted   vector.Batch
	reader   reader
}

func (w *Window) newPart(store *spill.Store) *part {
	return &part{Window: w, store: store, unsorted: vector.NewBatch(w.Types)}
}

func (p *part) run(ctx context.Context, blocks []spill.Block, emit pipeline.ConsumerFunc) error {
	b := p.newBook(p.PartitionBy)
	defer b.close()
	if err := b.memory.Grow(ctx, p.partBytes(blocks)); err != nil {
		return err
	}
	rows, err := p.store.Concat(ctx, 1, p.unsorted, blocks)
	if err != nil {
		return err
	}
	if p.anyOrder && (len(p.PartitionBy) > 1 || p.Types[p.PartitionBy[0]].Physical() == vector.PhysicalString) {
		// Numbers bring partitions together as well as their keys do, and sort faster.
		b.partitionBy = []int{len(rows.Columns)}
		rows = &vector.Batch{Columns: append(slices.Clip(rows.Columns), p.numberPartitions(rows)), Rows: rows.Rows}
	}
	sequence, err := order.Rows(ctx, p.Query, &p.sorter, rows, p.sortKeys(b.partitionBy))
	if err != nil {
		return err
	}
	p.sorted.Gather(rows, sequence)
	var pages []spill.Block
	rowBytes := blocks[0].Bytes / blocks[0].Rows
	for from := 0; from < rows.Rows; from += p.Query.BatchSize {
		page := &vector.Batch{}
		page.Slice(&p.sorted, from, min(from+p.Query.BatchSize, rows.Rows))
		block := spill.InMemory(page)
		block.Bytes = page.Rows * rowBytes
		pages = append(pages, block)
	}
	if err := b.open(ctx, pages, 1); err != nil {
		return err
	}
	p.reader.begin(b)
	return p.reader.compute(ctx, 0, len(pages), emit)
}

func (p *part) numberPartitions(rows *vector.Batch) *vector.Vector {
	columns := pipeline.Pick(&vector.Batch{}, rows, p.PartitionBy)
	table := keys.NewTable(spill.TypesOf(columns))
	numbers := make([]int32, rows.Rows)
	var piece vector.Batch
	for from := 0; from < rows.Rows; from += p.Query.BatchSize {
		piece.Slice(columns, from, min(from+p.Query.BatchSize, rows.Rows))
		table.Insert(piece.Columns, numbers[from:from+piece.Rows])
	}
	return vector.Of(vector.Int32Type, numbers)
}
