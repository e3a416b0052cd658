// Package keysql spells keys and indexes as PostgreSQL's pg_get_constraintdef and pg_get_indexdef do.
// Clients parse these texts, so their spaces and parentheses matter.
package keysql

import (
	"cmp"
	"strings"

	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/sql"
)

// Key spells a primary key or a unique constraint.
func Key(key tabledef.Index) string {
	return strings.ToUpper(string(key.Kind)) + nullsClause(key) + " " + columnList(key.Columns()) + includeClause(key) + traits(key.Enforcement)
}

// ForeignKey spells a foreign key, given its parent's name as SQL.
func ForeignKey(key tabledef.ForeignKey, parent string) string {
	text := "FOREIGN KEY " + columnList(key.Columns) + " REFERENCES " + parent + columnList(key.ParentColumns)
	text += when(key.MatchFull, " MATCH FULL")
	text += when(key.OnUpdate != tabledef.NoAction, " ON UPDATE "+Action(key.OnUpdate))
	text += when(key.OnDelete != tabledef.NoAction, " ON DELETE "+Action(key.OnDelete))
	text += when(len(key.OnDeleteColumns) > 0, " "+columnList(key.OnDeleteColumns))
	return text + traits(key.Enforcement) + when(key.NotValid && !key.NotEnforced, " NOT VALID")
}

// Action spells a referential action.
func Action(action tabledef.ReferentialAction) string {
	return strings.ToUpper(cmp.Or(string(action), "no action"))
}

// Index spells CREATE INDEX, given the table's name as SQL. The pretty form has fewer parentheses.
func Index(index tabledef.Index, table string, pretty bool) string {
	parts := make([]string, len(index.Parts))
	for i, part := range index.Parts {
		parts[i] = Part(part, pretty) + partOptions(part)
	}
	text := "CREATE " + when(index.IsUnique(), "UNIQUE ") + "INDEX " + sql.QuoteIdent(index.Name) + " ON " + table +
		" USING " + Method(index) + " (" + strings.Join(parts, ", ") + ")" + includeClause(index) + nullsClause(index)
	if index.Where != "" {
		text += " WHERE " + Predicate(index, pretty)
	}
	return text + when(index.NotEnforced, " NOT ENFORCED")
}

// Method names an index's access method.
func Method(index tabledef.Index) string { return cmp.Or(index.Method, tabledef.IndexMethods[0]) }

// Predicate spells the condition of a partial index.
func Predicate(index tabledef.Index, pretty bool) string {
	isColumn := sql.QuoteIdent(index.Where) == index.Where
	if pretty || isColumn || index.Where == "" {
		return index.Where
	}
	return "(" + index.Where + ")"
}

// Part spells a column or an expression of an index, without its class and order.
func Part(part tabledef.IndexPart, pretty bool) string {
	switch {
	case part.Column != "":
		return sql.QuoteIdent(part.Column)
	case part.Function != "":
		return part.Expression
	case pretty:
		return "(" + part.Expression + ")"
	}
	return "((" + part.Expression + "))"
}

func partOptions(part tabledef.IndexPart) string {
	return when(part.Class != "", " "+sql.QuoteIdent(part.Class)) + when(part.Descending, " DESC") +
		when(part.NullsFirst && !part.Descending, " NULLS FIRST") + when(part.Descending && !part.NullsFirst, " NULLS LAST")
}

func traits(e tabledef.Enforcement) string {
	return when(e.Deferrable, " DEFERRABLE") + when(e.InitiallyDeferred, " INITIALLY DEFERRED") + when(e.NotEnforced, " NOT ENFORCED")
}

func nullsClause(index tabledef.Index) string {
	return when(index.NullsNotDistinct, " NULLS NOT DISTINCT")
}

func includeClause(index tabledef.Index) string {
	return when(len(index.Include) > 0, " INCLUDE "+columnList(index.Include))
}

func columnList(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = sql.QuoteIdent(name)
	}
	return "(" + strings.Join(quoted, ", ") + ")"
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
