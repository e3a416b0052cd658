package join

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// search finds, for one worker, the pairs of an index that pass a condition.
type search struct {
	*table
	cursor
	ctx    context.Context
	lookup lookup
	groups []int32
	// narrower is nil unless the search may use the table's ordering.
	narrower *narrower
	// whole is the condition, and remaining is what the cursor's candidates have yet to pass. Nil passes all.
	whole, remaining *pairFilter
	// loops says that the cursor is left to loop.go.
	loops bool
	// probe and build are the pairs of the last step.
	probe, build []int32
}

func (t *table) newSearch(ctx context.Context, condition expr.Expr) (*search, error) {
	whole, err := t.newPairFilter(condition)
	return &search{table: t, ctx: ctx, whole: whole}, err
}

// seekAll puts all rows of a batch at their candidates.
func (s *search) seekAll(batch *vector.Batch) error {
	s.cursor.rows = vector.Identity(s.cursor.rows, batch.Rows)
	return s.seek(s.matches, batch)
}

// seek puts the rows of the cursor at their candidates in an index.
func (s *search) seek(x *index, batch *vector.Batch) error {
	s.lookup.find(x, &s.cursor, batch)
	s.remaining = s.whole
	if s.narrower != nil {
		s.groups = append(s.groups[:0], s.at...)
	}
	pairs := s.open(x.runs, s.at)
	s.loops = len(x.keys) == 0 && s.suitsLoop()
	if s.narrower == nil || !s.orderingPays(len(s.cursor.rows), pairs) {
		return nil
	}
	narrowed, err := s.narrower.narrow(s.ctx, &s.cursor, s.groups, batch)
	if narrowed {
		s.remaining = s.narrower.rest
		s.loops = false
	}
	return err
}

// eachPair passes all pairs of the cursor to found, some at a time.
func (s *search) eachPair(batch *vector.Batch, found func(probe, build []int32) error) error {
	if s.loops {
		return s.loopOverPairs(batch, found)
	}
	for !s.isDone() {
		if err := s.advance(batch, s.Query.BatchSize); err != nil {
			return err
		}
		if len(s.probe) == 0 {
			continue
		}
		if err := found(s.probe, s.build); err != nil {
			return err
		}
	}
	return nil
}

// firstPairs sets the flag of each row in the cursor that has a pair, and writes the first into partners unless that is nil.
func (s *search) firstPairs(batch *vector.Batch, flags []bool, partners []int32) error {
	if s.loops {
		return s.loopUntilFound(batch, flags)
	}
	if s.remaining == nil && s.skip == nil {
		if partners == nil && s.single {
			setFlags(flags, s.cursor.rows)
			return nil
		}
		s.retire(nil)
		s.single = true
	}
	// Most rows that have a pair find it early, so each gets few candidates at first.
	for each := 1; !s.isDone(); each = min(2*each, s.Query.BatchSize) {
		if err := s.advance(batch, min(each, max(s.Query.BatchSize/len(s.cursor.rows), 1))); err != nil {
			return err
		}
		if partners != nil {
			for i, row := range s.probe {
				if !flags[row] {
					flags[row] = true
					partners[row] = s.build[i]
				}
			}
		}
		setFlags(flags, s.probe)
		s.retire(flags)
	}
	return nil
}

// advance lists a batch of pairs, at most each for one row, and keeps those that pass.
func (s *search) advance(batch *vector.Batch, each int) (err error) {
	s.probe, s.build = s.step(s.Query.BatchSize, each, s.probe, s.build)
	if s.remaining != nil && len(s.probe) > 0 {
		if s.probe, s.build, err = s.remaining.keep(batch, s.probe, s.table.rows, s.build); err != nil {
			return err
		}
	}
	return pipeline.Cancelled(s.ctx)
}

func setFlags(flags []bool, rows []int32) {
	for _, row := range rows {
		flags[row] = true
	}
}

// pairFilter tests a condition on pairs of rows.
type pairFilter struct {
	condition *expr.Filter
	// reads are the positions of the condition's columns in pair, which has both sides' columns.
	reads        []int
	probeColumns int
	pair         vector.Batch
}

// newPairFilter returns nil for a nil condition.
func (j *Join) newPairFilter(condition expr.Expr) (f *pairFilter, err error) {
	if condition == nil {
		return nil, nil
	}
	f = &pairFilter{probeColumns: len(j.Probe.IDs)}
	layout := slices.Concat(j.Probe.IDs, j.Build.IDs)
	read := expr.Columns(condition)
	f.pair.Columns = make([]*vector.Vector, len(layout))
	for position, id := range layout {
		if _, found := slices.BinarySearch(read, id); found {
			f.reads = append(f.reads, position)
			f.pair.Columns[position] = &vector.Vector{}
		}
	}
	f.condition, err = expr.NewFilter(j.Query.Env, layout, condition)
	return f, err
}

// keep narrows pairs, in place, to those that pass.
func (f *pairFilter) keep(left *vector.Batch, probe []int32, right *vector.Batch, build []int32) (_, _ []int32, err error) {
	f.pair.Rows = len(probe)
	for _, position := range f.reads {
		if position < f.probeColumns {
			f.pair.Columns[position].Gather(left.Columns[position], probe)
		} else {
			f.pair.Columns[position].Gather(right.Columns[position-f.probeColumns], build)
		}
	}
	passed, err := f.condition.Select(&f.pair, nil)
	return keys.Pick(probe, probe, passed), keys.Pick(build, build, passed), err
}
