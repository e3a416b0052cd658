package join

import (
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/selection"
	"github.com/deltasql/deltasql/internal/vector"
)

// In a nested loop all probe rows have the same candidates. So many probe rows are
// tested against one build row at a time, as a constant, and nothing is gathered.

// suitsLoop reports whether the cursor, in an index without keys, has enough rows for that.
func (s *search) suitsLoop() bool {
	rows := len(s.cursor.rows)
	return 8*rows >= s.Query.BatchSize && (len(s.members) == 1 || rows*len(s.members) > s.Query.BatchSize)
}

// loopOverPairs is eachPair.
func (s *search) loopOverPairs(batch *vector.Batch, found func(probe, build []int32) error) error {
	s.probe, s.build = s.probe[:0], s.build[:0]
	flush := func() error {
		probe, build := s.probe, s.build
		s.probe, s.build = probe[:0], build[:0]
		if len(probe) == 0 {
			return nil
		}
		return found(probe, build)
	}
	for _, row := range s.members {
		passed, err := s.passWith(batch, row)
		if err == nil && len(s.probe)+len(passed) > s.Query.BatchSize {
			err = flush()
		}
		if err != nil {
			return err
		}
		s.probe = append(s.probe, passed...)
		s.build = slices.Grow(s.build, len(passed))[:len(s.probe)]
		fill(s.build[len(s.build)-len(passed):], row)
	}
	return flush()
}

func fill(list []int32, value int32) {
	for i := range list {
		list[i] = value
	}
}

// loopUntilFound is firstPairs without partners.
func (s *search) loopUntilFound(batch *vector.Batch, flags []bool) error {
	for _, row := range s.members {
		passed, err := s.passWith(batch, row)
		if err != nil {
			return err
		}
		if len(passed) == 0 {
			continue
		}
		setFlags(flags, passed)
		s.cursor.rows = selection.ByFlag(s.cursor.rows, s.cursor.rows, flags, false)
		if len(s.cursor.rows) == 0 {
			break
		}
	}
	return nil
}

// passWith returns the rows of the cursor that pass the condition with one build row.
func (s *search) passWith(batch *vector.Batch, row int32) ([]int32, error) {
	if err := pipeline.Cancelled(s.ctx); err != nil || s.remaining == nil {
		return s.cursor.rows, err
	}
	f := s.remaining
	f.pair.Rows = batch.Rows
	for _, position := range f.reads {
		if position < f.probeColumns {
			f.pair.Columns[position].Slice(batch.Columns[position], 0, batch.Rows)
		} else {
			repeat(f.pair.Columns[position], s.table.rows.Columns[position-f.probeColumns], row, batch.Rows)
		}
	}
	if len(s.cursor.rows) == batch.Rows {
		return f.condition.Select(&f.pair, nil)
	}
	return f.condition.Select(&f.pair, s.cursor.rows)
}

// repeat makes out a constant that views one row of a flat column.
func repeat(out, column *vector.Vector, row int32, times int) {
	out.Slice(column, int(row), int(row)+1)
	if !out.IsNull(0) {
		out.Nulls = nil
	}
	out.MakeConstant(times)
}

// isOneRow reports whether a list has the same row several times, and no other.
func isOneRow(rows []int32) bool {
	return len(rows) > 1 && rows[0] == rows[len(rows)-1] && !slices.ContainsFunc(rows, func(row int32) bool { return row != rows[0] })
}
