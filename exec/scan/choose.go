package scan

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/prune"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// Matches are indexes into a snapshot's files, in ascending order.
type Matches struct {
	// Some may hold a row that passes the filters.
	Some []int
	// All are those of Some in which every row passes.
	All []int
}

// MatchFiles prunes the files of a scan by the log alone, for statements that rewrite files.
func MatchFiles(_ context.Context, node *plan.Scan, env *expr.Env) (Matches, error) {
	s, err := newScan(node, &pipeline.Query{Env: env}, nil, nil)
	if err != nil {
		return Matches{}, err
	}
	var matches Matches
	for _, file := range s.chooseFiles() {
		matches.Some = append(matches.Some, int(file))
	}
	if s.yieldsEveryRow() {
		matches.All = matches.Some
	}
	return matches, nil
}

// chooseFiles prunes by the log, and drops the filters that this settles.
func (s *scan) chooseFiles() []int32 {
	all, total := s.table.Candidates()
	byPartition := s.pruner.Keep(prune.Zones{Values: s.valuesPerFile, Bounds: s.impliedBounds}, s.settleUniformFilters(all))
	byPartition = s.matchUniformKeys(byPartition)
	chosen := s.pruner.Keep(prune.Zones{Values: s.valuesPerFile, Bounds: s.logBounds}, byPartition)
	s.counters.files = total
	s.counters.byPartition = len(all) - len(byPartition)
	s.counters.byStatistics = len(byPartition) - len(chosen)
	return chosen
}

func (s *scan) valuesPerFile(id expr.ColumnID) *vector.Vector { return s.column(id).perFile }

func (s *scan) impliedBounds(f prune.Field) *prune.Bounds {
	if c := s.column(f.Column); c.stored != notStored && len(c.Path)+len(f.Path) == 0 {
		return s.table.ImpliedBounds(c.Field)
	}
	return nil
}

func (s *scan) logBounds(f prune.Field) *prune.Bounds {
	if c := s.column(f.Column); c.stored != notStored {
		return s.table.Bounds(c.Field, slices.Concat(c.Path, f.Path))
	}
	return nil
}

// settleUniformFilters applies the filters on partition columns to whole files. If
// one fails it is left to the rows, which other filters may keep from reaching it.
func (s *scan) settleUniformFilters(files []int32) []int32 {
	var uniform, others []expr.Expr
	for _, filter := range s.filters {
		if prune.IsUniform(filter, s.uniform) {
			uniform = append(uniform, filter)
		} else {
			others = append(others, filter)
		}
	}
	if len(uniform) == 0 {
		return files
	}
	kept, err := prune.Evaluate(s.query.Env, expr.AllOf(uniform...), s.valuesPerFile, files)
	if err != nil {
		return files
	}
	s.filters = others
	return kept
}

// matchUniformKeys tests join keys that are partition columns against whole files.
func (s *scan) matchUniformKeys(files []int32) []int32 {
	var others []pipeline.KeyFilter
	for _, key := range s.keys {
		switch values := s.columns[key.Column].perFile; {
		case key.NewMatcher == nil:
		case values == nil:
			others = append(others, key)
		case len(files) > 0:
			files = key.NewMatcher()(values, slices.Clone(files))
		}
	}
	s.keys = others
	return files
}

// limitFiles leaves out the files that a LIMIT or a top-N cannot need.
func (s *scan) limitFiles(files []int32) []int32 {
	if len(files) == 0 || s.node.Order == nil && (s.node.Limit == 0 || !s.yieldsEveryRow()) {
		return files
	}
	if s.node.Order != nil {
		return s.orderFiles(files)
	}
	rows := s.table.LiveRows()
	wanted := s.node.Limit
	for i, file := range files {
		wanted -= max(rows[file], 0)
		if wanted <= 0 {
			return files[:i+1]
		}
	}
	return files
}

// orderFiles puts first the files whose rows may come first.
func (s *scan) orderFiles(files []int32) []int32 {
	c := s.column(s.node.Order.Column)
	bounds := s.logBounds(prune.Field{Column: c.ID})
	if c.perFile != nil {
		bounds = uniformBounds(c.perFile, s.table.LiveRows())
	}
	if bounds == nil || c.Type.IsNested() || c.Type.HasTextKey() && c.perFile == nil || s.node.Order.Distinct {
		return files
	}
	s.top = &topRows{ranking: ranking{s.node.Order, bounds}}
	return s.top.arrange(files, s.yieldsEveryRow())
}

func uniformBounds(values *vector.Vector, rows []int64) *prune.Bounds {
	b := &prune.Bounds{Min: values, Max: values, Nulls: make([]int64, len(rows)), Rows: rows, MayHaveNaN: make([]bool, len(rows))}
	for file := range rows {
		if values.IsNull(file) {
			b.Nulls[file] = rows[file]
		}
	}
	return b
}
