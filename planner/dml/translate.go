package dml

import (
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// Translator spells the Spark SQL that a table stores in the dialect that users type.
// What it cannot bind is shown as stored.
type Translator struct {
	binder  *planner.Binder
	columns []plan.Column
}

// NewTranslator returns the translator of a table's expressions.
func NewTranslator(binder *planner.Binder, table *delta.Snapshot) Translator {
	return Translator{binder, NewColumns(binder.IDs, table.Schema.Columns())}
}

// Value translates a default or a generation expression.
func (t Translator) Value(stored string) string {
	bound, err := bindSpark(t.binder, t.columns, stored)
	if err != nil {
		return stored
	}
	return expr.Source(bound, sql.QuoteIdent)
}

// Condition allows for NULL, which passes a CHECK as typed and fails one as stored.
func (t Translator) Condition(stored string) string {
	bound, _ := bindSpark(t.binder, t.columns, stored)
	if c, ok := bound.(*expr.Compare); ok && c.Op == expr.Distinct && expr.IsBool(c.Right, false) {
		return expr.Source(c.Left, sql.QuoteIdent)
	}
	return "(" + t.Value(stored) + ") IS TRUE"
}
