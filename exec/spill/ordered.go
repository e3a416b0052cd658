package spill

import (
	"context"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/vector"
)

// InOrder runs a producer that has one pipeline, and returns its rows in their
// order, as blocks that put stores, of about maxBytes at most unless that is 0. No worker waits its turn.
func InOrder(ctx context.Context, input pipeline.Producer, maxBytes int, put func(*vector.Batch) (Block, error)) ([]Block, error) {
	var mu sync.Mutex
	var byMorsel [][]Block
	err := input(ctx, pipeline.SinkFunc(func(w *pipeline.Worker) (pipeline.Consumer, error) {
		keep := func(batch *vector.Batch) error {
			block, err := put(batch)
			if err != nil {
				return err
			}
			mu.Lock()
			defer mu.Unlock()
			for len(byMorsel) <= w.Morsel() {
				byMorsel = append(byMorsel, nil)
			}
			byMorsel[w.Morsel()] = append(byMorsel[w.Morsel()], block)
			return pipeline.Cancelled(w.Context())
		}
		if maxBytes == 0 {
			return pipeline.ConsumerFunc(keep), nil
		}
		return pipeline.ConsumerFunc(func(batch *vector.Batch) error { return Cut(batch, maxBytes, keep) }), nil
	}))
	return slices.Concat(byMorsel...), err
}
