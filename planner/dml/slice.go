package dml

import (
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// Restrict hides from the statement the stored rows that do not meet a condition.
func (t *Target) Restrict(condition string) (err error) {
	t.slice, err = t.bindOverRow(condition)
	return err
}

// Demand makes every row that the statement writes meet a condition, or else fail with a message.
func (t *Target) Demand(condition, message string) error {
	bound, err := t.bindOverRow(condition)
	if err == nil {
		t.Rules.Checks = append(t.Rules.Checks, Check{Message: message, Violated: IsNotTrue(bound)})
	}
	return err
}

func (t *Target) bindOverRow(condition string) (expr.Expr, error) {
	tree, err := sql.ParseExpr(condition)
	if err != nil {
		return nil, inStored(condition, err)
	}
	// The condition is the table's own, so the columns that it reads take no privilege.
	bound, err := t.binder.Stored(NewRowScope("", t.row).Relation, tree, "a partition's bound")
	if err != nil {
		return nil, inStored(condition, err)
	}
	return bound, nil
}

// sliced keeps those of the table's rows that Restrict has left.
func (t *Target) sliced(rows *Rows) plan.Node {
	if t.slice == nil {
		return rows.Scan
	}
	columns := map[expr.ColumnID]expr.Expr{}
	for i, column := range t.row {
		columns[column.ID] = rows.Columns[i].Ref()
	}
	return &plan.Filter{Input: rows.Scan, Predicate: expr.Rewrite(t.slice, func(e expr.Expr) expr.Expr {
		if column, ok := e.(*expr.Column); ok {
			return columns[column.ID]
		}
		return e
	})}
}

// OverrideDefault gives a column another default than the table's.
func (t *Target) OverrideDefault(column string, value planner.Template) {
	if i := t.Snapshot.Schema.Index(column); i >= 0 {
		field := t.Snapshot.Schema[i].WithoutDeltaIdentity()
		field.Metadata = field.Metadata.WithOwnDefault(value.Text, value.Needs...)
		if t.overridden == nil {
			t.overridden = map[int]schema.Field{}
		}
		t.overridden[i] = field
	}
}
