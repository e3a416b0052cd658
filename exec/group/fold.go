package group

import (
	"context"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/lists"
)

// repeats are groups of one run whose keys an earlier run has too.
type repeats struct {
	owner, repeater *run
	to, from        []int32
}

// foldRepeats merges each repeated group into its first occurrence, which
// leaves all other groups where they are, untouched but for their hashes. It
// declines, having changed nothing, when most groups are repeats or two keys
// share a whole hash.
func (s *stage) foldRepeats(ctx context.Context) (folded bool, err error) {
	if s.diverted {
		return false, nil
	}
	searched, err := s.suspects(ctx)
	if err != nil {
		return false, err
	}
	runs := lists.Map(searched, func(e excerpt) *run { return e.run })
	if err := s.divide(ctx, runs, s.Query.Workers); err != nil {
		return false, err
	}
	var allowance atomic.Int64
	allowance.Store(int64(s.groups() / 2))
	found := make([][]repeats, s.Query.Workers)
	err = pipeline.Parallel(ctx, len(found), func(ctx context.Context, id int) error {
		finder := &repeatFinder{runs: searched, allowance: &allowance}
		for part := id; part < keys.Partitions && allowance.Load() >= 0 && ctx.Err() == nil; part += len(found) {
			finder.search(part)
		}
		found[id] = finder.found
		return pipeline.Cancelled(ctx)
	})
	if err != nil || allowance.Load() < 0 {
		return false, err
	}
	return true, s.fold(ctx, slices.Concat(found...))
}

func (s *stage) fold(ctx context.Context, list []repeats) error {
	for _, r := range list {
		if r.repeater.folded == nil {
			r.repeater.folded = make([]bool, r.repeater.keys.Rows)
		}
		for _, group := range r.from {
			r.repeater.folded[group] = true
		}
	}
	workers := min(s.Query.Workers, len(s.Calls))
	return pipeline.Parallel(ctx, workers, func(ctx context.Context, id int) error {
		for call := id; call < len(s.Calls); call += workers {
			for _, r := range list {
				if err := pipeline.Cancelled(ctx); err != nil {
					return err
				}
				states := r.owner.states[call]
				before := states.Bytes()
				if err := states.Merge(r.to, r.repeater.states[call], r.from); err != nil {
					return err
				}
				if grown := states.Bytes() - before; grown > 0 {
					if err := s.memory.Grow(ctx, int64(grown)); err != nil {
						return err
					}
				}
			}
		}
		return nil
	})
}

// repeatFinder searches parts for one worker, with a table of hashes alone.
type repeatFinder struct {
	runs []excerpt
	// allowance is how many more repeats are worth folding; it is negative once folding is off.
	allowance *atomic.Int64
	found     []repeats

	slots            []occurrence
	hashes           []uint64
	owners, to, from []int32
	byOwner          keys.Clusters
	differs          []bool
}

// occurrence is the first group with a hash. Its run counts from 1, so that 0 marks a free slot.
type occurrence struct {
	hash       uint64
	run, group int32
}

func (f *repeatFinder) search(part int) {
	groups := 0
	for _, r := range f.runs {
		groups += len(r.parts.Rows(part))
	}
	size := bits.Len(uint(2 * groups))
	f.slots = keys.Sized(f.slots, 1<<size)
	clear(f.slots)
	for number, r := range f.runs {
		f.owners, f.to, f.from = f.owners[:0], f.to[:0], f.from[:0]
		f.insert(int32(number), r.parts.Rows(part), uint(64-size))
		if len(f.from) > 0 {
			f.verify(number)
		}
	}
}

func (f *repeatFinder) insert(number int32, groups []int32, shift uint) {
	f.hashes = keys.Pick(f.hashes, f.runs[number].hashes, groups)
	slots, mask := f.slots, uint64(len(f.slots)-1)
	for i, hash := range f.hashes {
		at := hash >> shift
		for slots[at].run != 0 && slots[at].hash != hash {
			at = (at + 1) & mask
		}
		if first := slots[at]; first.run == 0 {
			slots[at] = occurrence{hash, number + 1, groups[i]}
		} else {
			f.owners = append(f.owners, first.run-1)
			f.to = append(f.to, first.group)
			f.from = append(f.from, groups[i])
		}
	}
}

// verify compares the keys of a run's groups with those that had their hashes first.
func (f *repeatFinder) verify(number int) {
	f.allowance.Add(-int64(len(f.from)))
	f.byOwner.Build(f.owners, number+1)
	for owner := range number + 1 {
		pairs := f.byOwner.Rows(owner)
		if len(pairs) == 0 {
			continue
		}
		earlier, later := f.runs[owner], f.runs[number]
		to, from := keys.Pick(nil, f.to, pairs), keys.Pick(nil, f.from, pairs)
		var collided bool
		if f.differs, collided = keys.Differ(f.differs, earlier.keys.Columns, to, later.keys.Columns, from); collided {
			f.allowance.Store(-1)
		}
		f.found = append(f.found, repeats{earlier.whole, later.whole, earlier.inWhole(to), later.inWhole(from)})
	}
}
