package order

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/vector"
)

// Paging is how a caller wants sorted rows that it reads more than once, and in any order.
type Paging struct {
	// Held may be the blocks of the input, which the sort then takes over if they are all in memory.
	Held []spill.Block
	// Store takes the pages, of about MaxBytes at most, unless the sort has room to leave them where they are.
	Store    *spill.Store
	MaxBytes int
	// Use gets the pages in order, which are valid until it returns.
	Use func(pages []spill.Block) error
}

// InPages sorts into blocks that hold at most a batch each.
func (s *Sort) InPages(ctx context.Context, p Paging) error {
	room := s.Query.Memory.Reserve("a sort")
	defer room.Release()
	// Rows are joined and then put in order, but their text stays where it is.
	copyBytes := func(blocks []spill.Block) (bytes int64) {
		for _, t := range s.Types {
			bytes += int64(t.RowBytes())
		}
		return (bytes + dividerBytesPerRow) * int64(spill.Rows(blocks))
	}
	inPlace := func(blocks []spill.Block) error {
		pages, err := s.gatherPages(ctx, blocks)
		if err != nil {
			return err
		}
		return p.Use(pages)
	}
	if len(p.Held) > 0 && !slices.ContainsFunc(p.Held, spill.Block.IsEncoded) && room.TryGrow(copyBytes(p.Held)) {
		return inPlace(p.Held)
	}
	var pages []spill.Block
	copied := false
	copyPages := func(sorted pipeline.Producer) (err error) {
		copied = true
		pages, err = spill.InOrder(ctx, sorted, p.MaxBytes, p.Store.Keep)
		return err
	}
	err := s.collect(ctx, copyPages, func(blocks []spill.Block) error {
		if room.TryGrow(copyBytes(blocks) / 2) {
			return inPlace(blocks)
		}
		return copyPages(s.fromMemory(blocks))
	})
	if err != nil || !copied {
		return err
	}
	return p.Use(pages)
}

func (s *Sort) gatherPages(ctx context.Context, blocks []spill.Block) ([]spill.Block, error) {
	rowBytes := 0
	for _, block := range blocks {
		rowBytes = max(rowBytes, block.Bytes/block.Rows)
	}
	return spill.InOrder(ctx, s.fromMemory(blocks), 0, func(batch *vector.Batch) (spill.Block, error) {
		// The page takes the emitter's buffers. Its text and list elements are the input's, which outlive it.
		page := spill.InMemory(&vector.Batch{Columns: batch.Columns, Rows: batch.Rows})
		batch.Columns = nil
		page.Bytes = batch.Rows * rowBytes
		return page, nil
	})
}
