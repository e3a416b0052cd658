package dml

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// origin is what a Mutation was made of, for the constraints that watch it.
type origin struct {
	ids     *plan.IDs
	changes *plan.Project
	stored  []plan.Column
	clauses []clause
	// on is the condition of a MERGE, unless that has a subquery.
	on expr.Expr
}

// Assigns reports whether an update may give one of the table's columns another value.
func (m *Mutation) Assigns(columns []int) bool {
	return slices.ContainsFunc(m.clauses, func(c clause) bool {
		return c.Kind == sql.MergeUpdate && slices.ContainsFunc(columns, func(i int) bool { return !isColumn(c.values[i], m.stored[i]) })
	})
}

func isColumn(e expr.Expr, column plan.Column) bool {
	ref, ok := e.(*expr.Column)
	return ok && ref.ID == column.ID
}

// KeepOld makes Old have some columns of every row that goes. The others may be NULL. Call it once, before optimizing.
func (m *Mutation) KeepOld(columns []int) {
	if len(columns) == 0 || !m.Removes() {
		return
	}
	// No file may go unread.
	m.Selection = nil
	if len(m.Old) > 0 {
		return
	}
	out := output{ids: m.ids, items: m.changes.Items}
	for i, column := range m.stored {
		var value expr.Expr = expr.Null(column.Type)
		if slices.Contains(columns, i) {
			value = column.Ref()
		}
		m.Old = append(m.Old, out.add(column.Name, value))
	}
	m.changes.Items = out.items
}

// InsertsOnlyAbsent reports whether the join itself shows that no stored row equals an inserted one in the columns.
// It does if it only equates some of them with what is inserted into them.
func (m *Mutation) InsertsOnlyAbsent(columns []int) bool {
	if m.on == nil {
		return false
	}
	for _, term := range expr.Conjuncts(m.on) {
		equal, ok := term.(*expr.Compare)
		if !ok || equal.Op != expr.Eq || !slices.ContainsFunc(columns, func(i int) bool {
			return m.equates(i, equal.Left, equal.Right) || m.equates(i, equal.Right, equal.Left)
		}) {
			return false
		}
	}
	return true
}

func (m *Mutation) equates(column int, stored, source expr.Expr) bool {
	if !isColumn(uncast(stored), m.stored[column]) || expr.VolatilityOf(source) == expr.Volatile {
		return false
	}
	return !slices.ContainsFunc(m.clauses, func(c clause) bool {
		return c.Kind == sql.MergeInsert && !expr.Equal(uncast(c.values[column]), uncast(source))
	})
}

// uncast strips the casts that change no value.
func uncast(e expr.Expr) expr.Expr {
	for {
		cast, ok := e.(*expr.Cast)
		if !ok {
			return e
		}
		from := cast.Arg.Type()
		if !from.Unlimited().Equal(cast.To) && (!from.IsInteger() || !cast.To.IsInteger()) {
			return e
		}
		e = cast.Arg
	}
}
