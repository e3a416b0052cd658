package dml

import (
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// Following is a foreign key's action on the rows that refer to some keys.
type Following struct {
	// Keys has those keys. If an update cascades, the new value of each of Columns comes after them.
	Keys plan.Node
	// KeyOf computes the key that a row of the table refers to.
	KeyOf func(row []plan.Column) []expr.Expr
	// Columns are those that are set. Without any the rows are deleted.
	Columns []int
	Action  tabledef.ReferentialAction
}

// Follow binds a foreign key's action.
func (t *Target) Follow(f Following) (*Mutation, error) {
	rows, _ := t.scan(t.Name)
	given := f.Keys.Columns()
	var equal []expr.Expr
	for i, part := range f.KeyOf(rows.Columns) {
		equal = append(equal, &expr.Compare{Op: expr.Eq, Left: part, Right: given[i].Ref()})
	}
	join := &plan.Join{Kind: plan.SemiJoin, Left: rows.Scan, Right: f.Keys, Condition: expr.AllOf(equal...)}
	change := clause{Action: Action{sql.Matched, sql.MergeDelete}}
	if len(f.Columns) > 0 {
		newValues := given[len(equal):]
		if len(newValues) > 0 {
			join.Kind = plan.InnerJoin
		}
		change.Kind = sql.MergeUpdate
		var err error
		if change.values, err = t.followed(f, rows, newValues); err != nil {
			return nil, err
		}
	}
	m := t.mutation(matching{node: join, rows: rows}, []clause{change})
	m.RepeatsAllowed = true
	return m, nil
}

func (t *Target) followed(f Following, rows *Rows, newValues []plan.Column) (_ []expr.Expr, err error) {
	row := t.newRow(t.Name, refs(rows.Columns))
	for n, i := range f.Columns {
		switch f.Action {
		case tabledef.Cascade:
			row.values[i], err = t.give(i, newValues[n].Ref(), false)
		case tabledef.SetDefault:
			row.values[i], err = t.defaultOf(i)
		default:
			row.values[i] = expr.Null(t.Fields[i].Type)
		}
		if err != nil {
			return nil, err
		}
	}
	return row.finish()
}
