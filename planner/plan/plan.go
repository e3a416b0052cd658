// Package plan is the logical plan: what the binder produces, the optimizer
// rewrites and the executor turns into pipelines. It is not a supported API.
//
// Every column has an ID that is unique within the query, and expressions
// refer to columns by ID alone. A node that passes a column through keeps its
// ID; a node that computes one gives it a fresh ID. Positions matter only
// where Columns says so: at the root, and for the inputs of a SetOp, a With
// and a RecursiveUnion.
//
// Expressions hold no subqueries. The binder turns each into a Join whose
// right side yields the value; when that side refers to columns of the left,
// the join is marked Dependent, and the optimizer must remove the dependency
// before execution.
//
// A plan is a tree: no node has two parents. Nodes are rewritten in place
// through Inputs and Exprs. Expressions are immutable and may be shared.
package plan

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
)

// Node is one relational operator.
type Node interface {
	// Columns lists the output in order. The caller must not change the slice.
	Columns() []Column
	// Inputs points at the node's children.
	Inputs() []*Node
	// Exprs points at the node's own non-nil expressions.
	Exprs() []*expr.Expr
	// Estimated points at the optimizer's guess about the node's output.
	Estimated() *Estimate
}

// Estimate is embedded in every node. The binder leaves it zero.
type Estimate struct {
	EstimatedRows float64
}

// Estimated implements Node.
func (e *Estimate) Estimated() *Estimate { return e }

// Column is an output of a node. Name is only for people to read.
type Column struct {
	ID   expr.ColumnID
	Name string
	Type *vector.Type
}

// Ref returns an expression that reads the column.
func (c Column) Ref() expr.Expr { return &expr.Column{ID: c.ID, Name: c.Name, Typ: c.Type} }

// Refs returns expressions that read the columns.
func Refs(columns []Column) []expr.Expr { return lists.Map(columns, Column.Ref) }

// Item is a column with the expression that computes it.
type Item struct {
	Column
	Expr expr.Expr
}

// PassThrough returns items that keep the columns and their IDs.
func PassThrough(columns []Column) []Item {
	items := make([]Item, len(columns))
	for i, c := range columns {
		items[i] = Item{Column: c, Expr: c.Ref()}
	}
	return items
}

// SortKey is one term of an ordering.
type SortKey struct {
	Expr       expr.Expr
	Descending bool
	NullsFirst bool
}

// IDs hands out the identifiers of one query. The zero ID is never used.
type IDs struct {
	column expr.ColumnID
	cte    CTEID
}

// NewColumn returns a column with a fresh ID.
func (ids *IDs) NewColumn(name string, typ *vector.Type) Column {
	ids.column++
	return Column{ID: ids.column, Name: name, Type: typ}
}

// NewCTE returns a fresh ID for a With or a RecursiveUnion.
func (ids *IDs) NewCTE() CTEID {
	ids.cte++
	return ids.cte
}

// Query is a whole plan. The columns of Root are the result, in order.
type Query struct {
	Root Node
	IDs  *IDs
}
