package dml

import (
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// Rows is a scan of a table that tells where each row is stored.
type Rows struct {
	Scan   *plan.Scan
	Source *plan.DeltaTable
	// Columns are the table's own.
	Columns        []plan.Column
	File, Position plan.Column
	// Tracking computes the TrackingFields.
	Tracking []expr.Expr

	ids *plan.IDs
}

// ScanRows scans some of a snapshot's files, by index, or all if files is nil.
func ScanRows(ids *plan.IDs, table *delta.Snapshot, files []int) *Rows {
	source := &plan.DeltaTable{Snapshot: table, Schema: slices.Concat(table.Schema.Columns(), TrackingFields(table)), Files: files}
	r := &Rows{Scan: &plan.Scan{Name: table.Table.Root.Name(), Source: source}, Source: source, ids: ids}
	read := func(field vector.Field, index int) plan.Column {
		column := ids.NewColumn(field.Name, field.Type)
		r.Scan.Output = append(r.Scan.Output, plan.ScanColumn{Column: column, Field: index})
		return column
	}
	var columns []plan.Column
	for i, field := range source.Schema {
		columns = append(columns, read(field, i))
	}
	r.Columns = slices.Clip(columns[:len(table.Schema)])
	r.File = read(vector.Field{Name: "file", Type: vector.Int64Type}, plan.FileField)
	r.Position = read(vector.Field{Name: "position", Type: vector.Int64Type}, plan.RowPositionField)
	if stored := columns[len(table.Schema):]; len(stored) > 0 {
		r.Tracking = []expr.Expr{
			r.orFromFile(stored[0], r.Position.Ref(), func(add *action.Add) *int64 { return add.BaseRowID }),
			r.orFromFile(stored[1], expr.Const(vector.Int64Value(0)), func(add *action.Add) *int64 { return add.DefaultRowCommitVersion }),
		}
	}
	return r
}

// orFromFile is a stored column or, where that is NULL, a number of the row's file plus an offset.
// A file that is not committed yet has no such number, and neither have its rows.
func (r *Rows) orFromFile(stored plan.Column, offset expr.Expr, number func(*action.Add) *int64) expr.Expr {
	adds := r.Source.Snapshot.Files.Adds
	kernel := func(out *vector.Vector, args []*vector.Vector) error {
		files := vector.Values[int64](args[0])
		offsets := vector.Values[int64](args[1])
		results := vector.Values[int64](out)
		for row, file := range files {
			if args[0].IsNull(row) || number(adds[file]) == nil {
				out.SetNull(row)
			} else {
				results[row] = *number(adds[file]) + offsets[row]
			}
		}
		return nil
	}
	function := &expr.Function{Name: "from_file", SeesNulls: true, Infallible: true, Kernel: sameKernel(kernel)}
	return &expr.Coalesce{Args: []expr.Expr{
		stored.Ref(), &expr.Call{Func: function, Args: []expr.Expr{r.File.Ref(), offset}, Typ: vector.Int64Type},
	}}
}

func sameKernel(kernel expr.Kernel) expr.KernelMaker {
	return func(*expr.Env, *expr.Call) (expr.Kernel, error) { return kernel, nil }
}

// Preserved returns the rows as a rewrite stores them: the table's columns,
// then its TrackingFields, and then any more of the scan's columns.
func (r *Rows) Preserved(more ...plan.Column) *plan.Project {
	items := plan.PassThrough(r.Columns)
	for _, e := range r.Tracking {
		items = append(items, plan.Item{Column: r.ids.NewColumn("tracking", e.Type()), Expr: e})
	}
	return &plan.Project{Input: r.Scan, Items: append(items, plan.PassThrough(more)...)}
}
