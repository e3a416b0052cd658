package join

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// table is the build side in memory, which all workers probe.
type table struct {
	*Join
	rows   *vector.Batch
	memory *memory.Reservation
	// matches and residual find the pairs that match, and for a mark join those whose test is true.
	matches  *index
	residual expr.Expr
	unknowns unknowns
	// matched has a bit for each build row, if the join yields rows by it.
	matched []atomic.Uint64

	// ranges are those that the ordering answers.
	ranges []Range
	// unordered counts the pairs that an ordering might have spared.
	unordered atomic.Int64
	orderOnce sync.Once
	ordering  *ordering
	orderErr  error
	// unmatched is the ordering's skipper, if it is of that kind.
	unmatched *unmatched
}

func (j *Join) newTable(ctx context.Context, rows *vector.Batch, reservation *memory.Reservation) (t *table, err error) {
	t = &table{Join: j, rows: rows, memory: reservation, residual: j.Condition, ranges: j.Ranges}
	for _, column := range rows.Columns {
		column.Frozen = true
		if !column.HasNulls() {
			column.Nulls = nil
		}
	}
	if j.yieldsUnmatchedBuild() || j.Kind == plan.RightSemiJoin {
		t.matched = make([]atomic.Uint64, rows.Rows/64+1)
	}
	list := j.Keys
	switch {
	case j.testsEquality():
		list = slices.Concat(j.Keys, j.TestKeys)
	case j.Test != nil:
		t.residual = both(j.Condition, j.Test)
	}
	if j.TestRange != nil {
		t.ranges = Searchable(append(slices.Clip(j.Ranges), *j.TestRange))
	}
	wanted := withRuns
	switch {
	case j.Kind.IsAsOf():
		wanted = withStarts
	case j.yieldsOnlyProbe() && t.residual == nil:
		wanted = onlyKeys
	}
	t.matches, err = newIndex(ctx, j.Query, rows, list, vector.Identity(nil, rows.Rows), wanted)
	return t, err
}

func both(optional, e expr.Expr) expr.Expr {
	return expr.AllOf(slices.Concat(expr.Conjuncts(optional), []expr.Expr{e})...)
}

// mark sets a build row's bit, and reports whether this call was the first to.
func (t *table) mark(row int32) bool {
	word, bit := &t.matched[row/64], uint64(1)<<(row%64)
	return word.Load()&bit == 0 && word.Or(bit)&bit == 0
}

// emitBuildRows yields, once probing is over, the build rows with or without a match.
func (t *table) emitBuildRows(ctx context.Context, sink pipeline.Sink) error {
	if t.matched == nil {
		return nil
	}
	size := t.Query.BatchSize
	wanted := t.Kind == plan.RightSemiJoin
	return pipeline.DriveMorsels(ctx, t.Query.WorkersFor(t.rows.Rows), (t.rows.Rows+size-1)/size, sink, func() pipeline.MorselFunc {
		out := t.newOutput()
		var rows []int32
		return func(_ context.Context, morsel int, emit pipeline.ConsumerFunc) error {
			rows = keys.Sized(rows, size)[:0]
			for row := morsel * size; row < min((morsel+1)*size, t.rows.Rows); row++ {
				if matched := t.matched[row/64].Load()>>(row%64)&1 == 1; matched == wanted {
					rows = append(rows, int32(row))
				}
			}
			out.nullProbe(len(rows))
			out.gatherBuild(rows)
			return emit(&out.batch)
		}
	})
}
