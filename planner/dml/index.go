package dml

import (
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// BoundIndex is what an index computes from a row.
type BoundIndex struct {
	Parts []expr.Expr
	// Where is nil unless the index is partial.
	Where expr.Expr
}

// BindIndex binds an index over its table's columns.
func BindIndex(binder *planner.Binder, columns []plan.Column, index tabledef.Index) (BoundIndex, error) {
	bound, err := bindIndex(binder, NewRowScope("", columns), index)
	if err != nil {
		cause := sqlerr.From(err)
		return BoundIndex{}, sqlerr.New(cause.Code, "cannot evaluate index %q: %s", index.Name, cause.Message).
			WithHint("If another engine has changed the table's columns, drop the index or constraint and add it again.")
	}
	return bound, nil
}

func bindIndex(binder *planner.Binder, scope RowScope, index tabledef.Index) (BoundIndex, error) {
	var bound BoundIndex
	for _, part := range index.Parts {
		text := part.Expression
		if part.Column != "" {
			text = sql.QuoteIdent(part.Column)
		}
		e, err := bindIndexText(binder, scope, text)
		if err != nil {
			return bound, err
		}
		bound.Parts = append(bound.Parts, e)
	}
	if index.Where == "" {
		return bound, nil
	}
	where, err := bindIndexText(binder, scope, index.Where)
	if err != nil {
		return bound, err
	}
	bound.Where, err = expr.Condition(where, "WHERE")
	return bound, err
}

func bindIndexText(binder *planner.Binder, scope RowScope, text string) (expr.Expr, error) {
	tree, err := sql.ParseExpr(text)
	if err != nil {
		return nil, err
	}
	e, err := binder.Stored(scope.Relation, tree, "an index")
	if err == nil && binder.NeedsStack(e) {
		err = sqlerr.Unsupported("a subquery or a deeply nested operand in an index")
	}
	return e, err
}
