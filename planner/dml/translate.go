package dml

import (
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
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

// Value spells a column's default or generation expression.
func (t Translator) Value(field schema.Field) string {
	if source := field.Metadata.Source(); source != "" {
		return source
	}
	return Translate(t.binder, t.columns, field.Metadata.Expression())
}

// Check spells the condition of a CHECK constraint.
func (t Translator) Check(properties tabledef.Properties, name string) string {
	if source := properties.CheckNote(name).Source; source != "" {
		return source
	}
	return t.Condition(properties[tabledef.PropConstraintPrefix+name])
}

// Translate spells a stored expression by what it binds to.
func Translate(binder *planner.Binder, columns []plan.Column, stored string) string {
	bound, err := bindSpark(binder, columns, stored)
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
	return "(" + Translate(t.binder, t.columns, stored) + ") IS TRUE"
}

// Columns names the columns that a stored expression reads, in the table's order.
func (t Translator) Columns(stored string) []string {
	bound, err := bindSpark(t.binder, t.columns, stored)
	if err != nil {
		return nil
	}
	read := expr.Columns(bound)
	var names []string
	for _, column := range t.columns {
		if slices.Contains(read, column.ID) {
			names = append(names, column.Name)
		}
	}
	return names
}

// IndexTypes gives the types of an index's parts and then of its included columns. They are text if it does not bind.
func (t Translator) IndexTypes(index tabledef.Index) []*vector.Type {
	index.Parts = slices.Clone(index.Parts)
	for _, name := range index.Include {
		index.Parts = append(index.Parts, tabledef.IndexPart{Column: name})
	}
	types := slices.Repeat([]*vector.Type{vector.StringType}, len(index.Parts))
	bound, _ := BindIndex(t.binder, t.columns, index)
	for i, part := range bound.Parts {
		types[i] = part.Type()
	}
	return types
}
