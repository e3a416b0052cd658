// Package parallel spreads the fetching and parsing of a log over goroutines, and contains their panics.
package parallel

import (
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Requests is how many log files are fetched at once.
const Requests = 16

// Map applies a function to each item, with at most limit calls at once.
func Map[T, R any](items []T, limit int, apply func(T) (R, error)) ([]R, error) {
	results := make([]R, len(items))
	if len(items) == 1 {
		var err error
		results[0], err = apply(items[0])
		return results, err
	}
	var group errgroup.Group
	group.SetLimit(limit)
	var failed atomic.Bool
	for i, item := range items {
		if failed.Load() {
			break
		}
		group.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			if results[i], err = apply(item); err != nil {
				failed.Store(true)
			}
			return err
		})
	}
	return results, group.Wait()
}

// Indexes returns from and the numbers after it that are below to.
func Indexes(from, to int) []int {
	all := make([]int, 0, max(0, to-from))
	for i := from; i < to; i++ {
		all = append(all, i)
	}
	return all
}
