package join

import (
	"context"

	"github.com/deltasql/deltasql/exec/pipeline"
)

// stride is how many rows are worked on between looks at the context.
const stride = 1 << 16

func inStrides(ctx context.Context, n int, work func(from, to int)) error {
	for from := 0; from < n; from += stride {
		if err := pipeline.Cancelled(ctx); err != nil {
			return err
		}
		work(from, min(from+stride, n))
	}
	return nil
}

// sharingStrides is inStrides for work that several workers may do at once.
func sharingStrides(ctx context.Context, q *pipeline.Query, n int, work func(from, to int)) error {
	workers := min(q.Workers, 1+n/stride)
	return pipeline.Parallel(ctx, workers, func(ctx context.Context, id int) error {
		start, end := id*n/workers, (id+1)*n/workers
		return inStrides(ctx, end-start, func(from, to int) { work(start+from, start+to) })
	})
}
