package dml

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// Returning is a RETURNING clause.
type Returning struct {
	Fields []vector.Field
	Exprs  []expr.Expr
	// Layout is what they read: Rules.Layout, and then the columns in Mutation.Returned.
	Layout []expr.ColumnID
}

// BindReturning binds a RETURNING list, which may be empty, over the table's columns.
func (t *Target) BindReturning(alias string, items []sql.SelectItem) error {
	if len(items) == 0 {
		return nil
	}
	return t.bindReturning(t.rowScope(alias).Relation, items)
}

// bindReturningBeside binds a list that sees the tables of FROM or USING, which may be nil, if it names anything of theirs.
func (t *Target) bindReturningBeside(alias string, others *planner.Relation, items []sql.SelectItem) error {
	err := t.BindReturning(alias, items)
	if others == nil || !sqlerr.Is(err, sqlerr.UndefinedTable) && !sqlerr.Is(err, sqlerr.UndefinedColumn) {
		return err
	}
	scope, err := t.binder.Join(plan.InnerJoin, t.rowScope(alias).Relation, others, nil)
	if err != nil {
		return err
	}
	return t.bindReturning(scope, items)
}

func (t *Target) bindReturning(scope *planner.Relation, items []sql.SelectItem) error {
	row := scope.Node
	result, err := t.binder.Select(scope, items, "RETURNING")
	if err != nil {
		return err
	}
	project, ok := result.Root.(*plan.Project)
	if !ok || project.Input != row {
		return sqlerr.Unsupported("a subquery or a set-returning function in RETURNING")
	}
	t.Returning = &Returning{Fields: result.Fields(), Layout: slices.Clone(t.Rules.Layout)}
	for _, item := range project.Items {
		t.Returning.Exprs = append(t.Returning.Exprs, item.Expr)
	}
	return nil
}

// bindReturning binds a MERGE's list, which sees the source, then the table, and merge_action().
func (m *merger) bindReturning(items []sql.SelectItem) error {
	if len(items) == 0 {
		return nil
	}
	source := *m.scopes[sql.NotMatched]
	scope, err := m.binder.Join(plan.InnerJoin, &source, m.rowScope(m.alias).Relation, nil)
	if err != nil {
		return err
	}
	m.verb = m.binder.IDs.NewColumn("merge_action", vector.StringType)
	scope.MergeAction = m.verb.Ref()
	return m.Target.bindReturning(scope, items)
}

var verbs = map[sql.MergeAction]string{sql.MergeInsert: "INSERT", sql.MergeUpdate: "UPDATE", sql.MergeDelete: "DELETE"}

// addReturned adds what RETURNING reads beside the table's row.
func (t *Target) addReturned(m *Mutation, out *output, from matching, action plan.Column) {
	if t.Returning == nil {
		return
	}
	read := expr.Columns(t.Returning.Exprs...)
	add := func(column plan.Column, value expr.Expr) {
		if slices.Contains(read, column.ID) && !slices.Contains(t.Returning.Layout, column.ID) {
			m.Returned = append(m.Returned, out.add(column.Name, value))
			t.Returning.Layout = append(t.Returning.Layout, column.ID)
		}
	}
	for _, column := range from.node.Columns() {
		add(column, column.Ref())
	}
	if from.verb.Type == nil {
		return
	}
	var whens []expr.When
	for i, taken := range m.Actions {
		chosen := &expr.Compare{Op: expr.Eq, Left: action.Ref(), Right: number(i)}
		whens = append(whens, expr.When{Condition: chosen, Result: expr.Const(vector.StringValue(verbs[taken.Kind]))})
	}
	add(from.verb, firstOf(whens, expr.Null(vector.StringType)))
}
