package dml

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// Conversion makes the rows of a table into those of its next definition.
type Conversion struct {
	From *Rows
	// Values has the expression for each new column, or nil for its default.
	Values []expr.Expr
	// ChangesValues gives the rows a new commit version.
	ChangesValues bool
}

// Convert returns the new rows, with the table's TrackingFields, and last the file that each comes from.
func (t *Target) Convert(c Conversion) (plan.Node, error) {
	values, err := t.withDefaults(c.Values, t.defaultOf)
	if err != nil {
		return nil, err
	}
	project := &plan.Project{Input: c.From.Scan}
	for i, column := range NewColumns(t.binder.IDs, t.Fields) {
		project.Items = append(project.Items, plan.Item{Column: column, Expr: values[i]})
	}
	for i, field := range TrackingFields(t.Snapshot) {
		value := expr.Expr(expr.Null(vector.Int64Type))
		if isRowID := i == 0; c.From.Tracking != nil && (isRowID || !c.ChangesValues) {
			value = c.From.Tracking[i]
		}
		project.Items = append(project.Items, plan.Item{Column: t.binder.IDs.NewColumn(field.Name, field.Type), Expr: value})
	}
	project.Items = append(project.Items, plan.PassThrough([]plan.Column{c.From.File})...)
	return project, nil
}
