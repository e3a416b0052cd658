package join

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// maxDictionaryRows is up to which size the build side's strings are yielded as
// a dictionary, so that later operators work once for each build row.
const maxDictionaryRows = 1 << 15

// table is the build side in memory, which all workers probe.
type table struct {
	*Join
	rows *vector.Batch
	// matches finds the pairs that match, and for a mark join those whose test is true.
	matches  *index
	residual expr.Expr
	// A mark is NULL for a row that has no such pair, but one whose test is NULL.
	// That is sought in anyRow, or only in nullTest for a row without NULL in TestKeys.
	anyRow, nullTest func() (*index, error)
	// matched has a bit for each build row, if the join yields rows by it.
	matched []atomic.Uint64
}

func (j *Join) newTable(ctx context.Context, rows *vector.Batch) (t *table, err error) {
	t = &table{Join: j, rows: rows, residual: j.Condition}
	for _, column := range rows.Columns {
		column.Frozen = true
		if !column.HasNulls() {
			column.Nulls = nil
		}
	}
	if j.yieldsUnmatchedBuild() || j.Kind == plan.RightSemiJoin {
		t.matched = make([]atomic.Uint64, rows.Rows/64+1)
	}
	indexOf := func(list []Key, chosen []int32) (*index, error) { return newIndex(ctx, j.Query, rows, list, chosen) }
	t.matches, err = indexOf(slices.Concat(j.Keys, j.TestKeys), vector.Identity(nil, rows.Rows))
	switch {
	case j.TestKeys != nil:
		t.anyRow = sync.OnceValues(func() (*index, error) { return indexOf(j.Keys, vector.Identity(nil, rows.Rows)) })
		t.nullTest = sync.OnceValues(func() (*index, error) { return indexOf(j.Keys, t.rowsWithNullTest()) })
	case j.Test != nil:
		t.residual = both(j.Condition, j.Test)
		t.anyRow = func() (*index, error) { return t.matches, nil }
	}
	return t, err
}

func both(optional, e expr.Expr) expr.Expr { return expr.AllOf(append(expr.Conjuncts(optional), e)...) }

func (t *table) rowsWithNullTest() (rows []int32) {
	for row := range t.rows.Rows {
		if slices.ContainsFunc(t.TestKeys, func(key Key) bool { return t.rows.Columns[key.Build].IsNull(row) }) {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// mark sets a build row's bit, and reports whether this call was the first to.
func (t *table) mark(row int32) bool {
	word, bit := &t.matched[row/64], uint64(1)<<(row%64)
	return word.Load()&bit == 0 && word.Or(bit)&bit == 0
}

// emitBuildRows yields, once probing is over, the build rows with or without a match.
func (t *table) emitBuildRows(ctx context.Context, sink pipeline.Sink) error {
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

// output assembles one worker's result batches.
type output struct {
	*table
	batch vector.Batch
	own   []vector.Vector
}

func (t *table) newOutput() *output {
	columns := len(t.Probe.Output) + len(t.Build.Output)
	if t.Kind == plan.MarkJoin {
		columns++
	}
	o := &output{table: t, own: make([]vector.Vector, columns)}
	for i := range o.own {
		o.batch.Columns = append(o.batch.Columns, &o.own[i])
	}
	return o
}

// gatherProbe takes rows of the probe batch, which are in order but may repeat.
func (o *output) gatherProbe(batch *vector.Batch, rows []int32) {
	if isIdentity(rows, batch.Rows) {
		o.wholeProbe(batch)
		return
	}
	o.batch.Rows = len(rows)
	for i, position := range o.Probe.Output {
		o.own[i].Gather(batch.Columns[position], rows)
		o.batch.Columns[i] = &o.own[i]
	}
}

func isIdentity(rows []int32, total int) bool {
	if len(rows) != total {
		return false
	}
	for i, row := range rows {
		if int(row) != i {
			return false
		}
	}
	return true
}

func (o *output) wholeProbe(batch *vector.Batch) {
	o.batch.Rows = batch.Rows
	for i, position := range o.Probe.Output {
		o.batch.Columns[i] = batch.Columns[position]
	}
}

func (o *output) nullProbe(rows int) {
	o.batch.Rows = rows
	for i, position := range o.Probe.Output {
		o.own[i].SetConstant(vector.NullValue(o.Probe.Types[position]), rows)
	}
}

func (o *output) buildColumn(i int) *vector.Vector { return &o.own[len(o.Probe.Output)+i] }

func (o *output) gatherBuild(rows []int32) {
	for i, position := range o.Build.Output {
		column := o.rows.Columns[position]
		if column.Type.Physical() == vector.PhysicalString && column.Nulls == nil && column.Len() <= maxDictionaryRows && len(rows) > 0 {
			copy(o.buildColumn(i).ResetDictionary(column, len(rows)), rows)
		} else {
			o.buildColumn(i).Gather(column, rows)
		}
	}
}

func (o *output) nullBuild() {
	for i, position := range o.Build.Output {
		o.buildColumn(i).SetConstant(vector.NullValue(o.Build.Types[position]), o.batch.Rows)
	}
}
