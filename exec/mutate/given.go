package mutate

import (
	"slices"

	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// maxGivenRows is up to where an optimizer, a pipeline and a writer would cost more than the rows.
const maxGivenRows = 64

// Given is an Insert of a few rows that a statement spells out or has as parameters.
type Given struct {
	to      *Destination
	project *plan.Project
	values  *plan.Values
}

// NewGiven takes a plan of the table's rows as it was bound. It returns nil if that needs an Insert.
func NewGiven(to *Destination, rows plan.Node) *Given {
	project, ok := rows.(*plan.Project)
	// A writer refuses the values that no partition can have.
	if !ok || len(to.Target.Snapshot.PartitionColumns) > 0 {
		return nil
	}
	values, ok := project.Input.(*plan.Values)
	if !ok || len(values.Rows) == 0 || len(values.Rows) > maxGivenRows {
		return nil
	}
	for _, row := range values.Rows {
		if slices.ContainsFunc(row, func(cell expr.Expr) bool { return !isGiven(cell) }) {
			return nil
		}
	}
	return &Given{to, project, values}
}

func isGiven(e expr.Expr) bool {
	switch e := e.(type) {
	case *expr.Constant, *expr.Param:
		return true
	case *expr.Cast:
		return isGiven(e.Arg)
	}
	return false
}

// Run returns the rows, checked, for the transaction to hold.
func (g *Given) Run() (Inserted, error) {
	if err := write.CheckStorable(g.to.Target.Snapshot); err != nil {
		return Inserted{}, err
	}
	conformer, err := g.to.newConformer()
	if err != nil {
		return Inserted{}, err
	}
	rows, err := g.evaluate()
	if err != nil {
		return Inserted{}, err
	}
	held := vector.NewBatch(vector.Types(g.to.Target.Snapshot.Schema.Columns()))
	err = conformer.conform(rows, &vector.Batch{}, func(conformed *vector.Batch, _ int) error {
		held.Append(conformed)
		return conformer.observe(nil, conformed)
	})
	return Inserted{Held: held, Rows: int64(rows.Rows)}, err
}

func (g *Given) evaluate() (*vector.Batch, error) {
	env := g.to.Exec.Env
	cells := &vector.Batch{Rows: len(g.values.Rows), Columns: make([]*vector.Vector, len(g.values.Output))}
	layout := make([]expr.ColumnID, len(g.values.Output))
	for i, column := range g.values.Output {
		layout[i] = column.ID
		cells.Columns[i] = vector.New(column.Type, 0)
	}
	for _, row := range g.values.Rows {
		for i, cell := range row {
			value, err := expr.Evaluate(env, cell)
			if err != nil {
				return nil, err
			}
			cells.Columns[i].AppendValue(value)
		}
	}
	exprs := make([]expr.Expr, len(g.project.Items))
	asGiven := len(exprs) == len(layout)
	for i, item := range g.project.Items {
		exprs[i] = item.Expr
		column, isColumn := item.Expr.(*expr.Column)
		asGiven = asGiven && isColumn && column.ID == layout[i]
	}
	if asGiven {
		return cells, nil
	}
	evaluator, err := expr.NewEvaluator(env, layout, exprs...)
	if err != nil {
		return nil, err
	}
	return evaluator.Eval(cells)
}
