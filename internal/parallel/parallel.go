// Package parallel spreads calls over goroutines, and turns their panics into errors.
package parallel

import (
	"cmp"
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Requests is how many files of a log are fetched at once.
const Requests = 16

// Each calls do for each index below n, with at most limit calls at once, and returns the first
// error, which cancels the other calls. The first limit calls are always made, so they may wait
// for each other. The rest are left out after an error or a cancellation.
func Each(ctx context.Context, n, limit int, do func(ctx context.Context, i int) error) error {
	switch n {
	case 0:
		return nil
	case 1:
		return guarded(ctx, 0, do)
	}
	group, running := errgroup.WithContext(ctx)
	if limit < n {
		group.SetLimit(limit)
	}
	for i := range n {
		if i >= limit && running.Err() != nil {
			return cmp.Or(group.Wait(), ctx.Err())
		}
		group.Go(func() error { return guarded(running, i, do) })
	}
	return group.Wait()
}

func guarded(ctx context.Context, i int, do func(context.Context, int) error) (err error) {
	defer sqlerr.Recover(&err)
	return do(ctx, i)
}

// Map applies a function to each item, with at most limit calls at once, until one fails.
func Map[T, R any](items []T, limit int, apply func(T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	return results, Each(context.Background(), len(items), limit, func(_ context.Context, i int) (err error) {
		results[i], err = apply(items[i])
		return err
	})
}

// Indexes returns from and the numbers after it that are below to.
func Indexes(from, to int) []int {
	all := make([]int, 0, max(0, to-from))
	for i := from; i < to; i++ {
		all = append(all, i)
	}
	return all
}
