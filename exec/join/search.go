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
	ctx       context.Context
	index     *index
	probeKeys []int
	flattener keys.Flattener
	differs   []bool
	// probe and build are the pairs of the last round.
	probe, build []int32

	condition *expr.Filter
	// reads are the positions of the condition's columns in pair, which has both sides' columns.
	reads []int
	pair  vector.Batch
}

func (t *table) newSearch(ctx context.Context, x *index, condition expr.Expr) (s *search, err error) {
	s = &search{table: t, ctx: ctx, index: x}
	s.probeKeys, _ = positions(x.keys)
	if condition == nil {
		return s, nil
	}
	layout := slices.Concat(t.Probe.IDs, t.Build.IDs)
	read := expr.Columns(condition)
	s.pair.Columns = make([]*vector.Vector, len(layout))
	for position, id := range layout {
		if _, found := slices.BinarySearch(read, id); found {
			s.reads = append(s.reads, position)
			s.pair.Columns[position] = &vector.Vector{}
		}
	}
	s.condition, err = expr.NewFilter(t.Query.Env, layout, condition)
	return s, err
}

// run passes the pairs of the rows in s.cursor to found, a round at a time.
// Found may retire rows from the cursor.
func (s *search) run(batch *vector.Batch, found func(probe, build []int32) error) error {
	columns := s.flattener.Flatten(batch, s.probeKeys)
	for s.index.seek(&s.cursor, columns, batch.Rows); len(s.cursor.rows) > 0; {
		s.probe, s.build = s.index.step(&s.cursor, s.Query.BatchSize, s.probe, s.build)
		if !s.index.isExact() {
			s.compareKeys(columns)
		}
		if err := s.applyCondition(batch); err != nil {
			return err
		}
		if len(s.probe) > 0 {
			if err := found(s.probe, s.build); err != nil {
				return err
			}
		}
		if err := pipeline.Cancelled(s.ctx); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) compareKeys(columns []*vector.Vector) {
	var some bool
	if s.differs, some = keys.Differ(s.differs, columns, s.probe, s.index.columns, s.build); !some {
		return
	}
	probe, build, n := s.probe, s.build, 0
	for i, differs := range s.differs {
		probe[n], build[n] = probe[i], build[i]
		n += keys.One(!differs)
	}
	s.probe, s.build = probe[:n], build[:n]
}

func (s *search) applyCondition(batch *vector.Batch) error {
	if s.condition == nil || len(s.probe) == 0 {
		return nil
	}
	s.pair.Rows = len(s.probe)
	for _, position := range s.reads {
		if position < len(batch.Columns) {
			s.pair.Columns[position].Gather(batch.Columns[position], s.probe)
		} else {
			s.pair.Columns[position].Gather(s.table.rows.Columns[position-len(batch.Columns)], s.build)
		}
	}
	passed, err := s.condition.Select(&s.pair, nil)
	s.probe, s.build = keys.Pick(s.probe, s.probe, passed), keys.Pick(s.build, s.build, passed)
	return err
}

// all puts every row of a batch into the cursor.
func (s *search) all(batch *vector.Batch) *search {
	s.cursor.rows = vector.Identity(s.cursor.rows, batch.Rows)
	return s
}

// exists sets the flag of each row in the cursor that has a pair.
func (s *search) exists(batch *vector.Batch, flags []bool) error {
	return s.run(batch, func(probe, _ []int32) error {
		setFlags(flags, probe)
		s.retire(flags)
		return nil
	})
}

func setFlags(flags []bool, rows []int32) {
	for _, row := range rows {
		flags[row] = true
	}
}
