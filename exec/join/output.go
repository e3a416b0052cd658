package join

import (
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// maxDictionaryRows is up to which size the build side's strings are yielded as
// a dictionary, so that later operators work once for each build row.
const maxDictionaryRows = 1 << 15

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

// gatherProbe takes rows of the probe batch, which may repeat.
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
	same := len(o.Keys) == 0 && len(o.Build.Output) > 0 && isOneRow(rows)
	for i, position := range o.Build.Output {
		column := o.rows.Columns[position]
		if same {
			repeat(o.buildColumn(i), column, rows[0], len(rows))
		} else if column.Type.Physical() == vector.PhysicalString && column.Len() <= maxDictionaryRows && len(rows) > 0 {
			copy(o.buildColumn(i).ResetDictionary(column, len(rows)), rows)
			if column.Nulls != nil {
				keys.Pick(o.buildColumn(i).WritableNulls(), column.Nulls, rows)
			}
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
