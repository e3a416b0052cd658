package plan

import (
	"github.com/deltasql/deltasql/internal/expr"
)

// CTEID ties a With or a RecursiveUnion to the CTEScans that read it.
type CTEID int32

// With computes Definition once, for the CTEScans in Body, and yields Body.
// The binder inlines a CTE that is read once or that refers to an outer query.
type With struct {
	Estimate
	ID               CTEID
	Name             string
	Definition, Body Node
	// Materialized forbids inlining.
	Materialized bool
	// OnDemand says that a reader may stop early, so that Definition must run only as far as it is read.
	OnDemand bool
}

func (n *With) Columns() []Column   { return n.Body.Columns() }
func (n *With) Inputs() []*Node     { return []*Node{&n.Definition, &n.Body} }
func (n *With) Exprs() []*expr.Expr { return nil }

// CTEScan reads the rows of an enclosing With or, within the Step of a
// RecursiveUnion, the rows of the round before.
type CTEScan struct {
	Estimate
	ID     CTEID
	Name   string
	Output []Column
	// Positions gives, for each of Output, the index of the definition's column.
	Positions []int
}

func (n *CTEScan) Columns() []Column   { return n.Output }
func (n *CTEScan) Inputs() []*Node     { return nil }
func (n *CTEScan) Exprs() []*expr.Expr { return nil }

// RecursiveUnion yields Initial, then runs Step on the rows of the last round
// until a round yields none. Both have the types of Output, by position.
type RecursiveUnion struct {
	Estimate
	ID            CTEID
	Name          string
	Initial, Step Node
	// Distinct drops rows that any round has yielded already.
	Distinct bool
	Output   []Column
}

func (n *RecursiveUnion) Columns() []Column   { return n.Output }
func (n *RecursiveUnion) Inputs() []*Node     { return []*Node{&n.Initial, &n.Step} }
func (n *RecursiveUnion) Exprs() []*expr.Expr { return nil }
