package group

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// run is groups with distinct keys.
type run struct {
	keys   *vector.Batch
	states []aggregate.States
	// hashes may be incomplete, and parts is empty, until the run is divided.
	hashes  []uint64
	parts   keys.Clusters
	divided bool
	// folded flags the groups that have been merged into an earlier run's; it may be nil.
	folded []bool
}

// stage is what builders leave of the input, or of one part of an earlier stage.
type stage struct {
	*Aggregation
	store    *spill.Store
	overflow *spill.Partitions
	memory   *memory.Reservation
	// short says that memory has been refused.
	short atomic.Bool

	mu   sync.Mutex
	runs []*run
	// diverted says that overflow has rows.
	diverted bool
}

func (a *Aggregation) newStage(store *spill.Store, level int) *stage {
	s := &stage{Aggregation: a, store: store, memory: a.Query.Memory.Reserve("an aggregation")}
	s.overflow = &spill.Partitions{Keys: keys.Positions(len(a.KeyTypes)), Level: level, Put: s.put, Query: a.Query}
	return s
}

func (s *stage) put(rows *vector.Batch) (spill.Block, error) {
	if s.short.Load() {
		return s.store.Append(rows)
	}
	return s.store.Pack(rows)
}

func (s *stage) release() { s.memory.Release() }

func (s *stage) add(r *run, diverted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, r)
	s.diverted = s.diverted || diverted
}

func (s *stage) groups() (groups int) {
	for _, r := range s.runs {
		groups += r.keys.Rows
	}
	return groups
}

// mergeAll makes one run of all.
func (s *stage) mergeAll(ctx context.Context) (*run, error) {
	if len(s.runs) == 1 {
		return s.runs[0], nil
	}
	b := s.newBuilder(ctx, keys.NewTable(s.KeyTypes))
	for _, r := range s.runs {
		if err := b.merge(r, vector.Identity(nil, r.keys.Rows)); err != nil {
			return nil, err
		}
	}
	return b.run(), nil
}

// divide lists the groups of each run by their parts, unless that has been done.
func (s *stage) divide(ctx context.Context, runs []*run, workers int) error {
	workers = min(workers, len(runs))
	return pipeline.Parallel(ctx, workers, func(ctx context.Context, id int) error {
		var labels []int32
		for i := id; i < len(runs) && ctx.Err() == nil; i += workers {
			r := runs[i]
			if r.divided {
				continue
			}
			if len(r.hashes) < r.keys.Rows {
				r.hashes = keys.Hash(nil, r.keys.Columns, r.keys.Rows)
			}
			labels = keys.Sized(labels, r.keys.Rows)
			for group, hash := range r.hashes {
				labels[group] = keys.Partition(hash, s.overflow.Level)
			}
			r.parts.Build(labels, keys.Partitions)
			r.divided = true
		}
		return pipeline.Cancelled(ctx)
	})
}
