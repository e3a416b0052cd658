package plan

import (
	"sync/atomic"

	"github.com/deltasql/deltasql/internal/expr"
)

// Values yields literal rows, whose expressions have the columns' types. One
// row of no columns is a SELECT without FROM; no rows is the empty relation.
type Values struct {
	Estimate
	Output []Column
	Rows   [][]expr.Expr
}

// SingleRow returns the relation with one row and no columns.
func SingleRow() *Values { return &Values{Rows: [][]expr.Expr{nil}} }

func (n *Values) Columns() []Column { return n.Output }
func (n *Values) Inputs() []*Node   { return nil }
func (n *Values) Exprs() []*expr.Expr {
	exprs := make([]*expr.Expr, 0, len(n.Rows)*len(n.Output))
	for _, row := range n.Rows {
		exprs = appendExprs(exprs, row)
	}
	return exprs
}

// Filter keeps the rows for which Predicate is true.
type Filter struct {
	Estimate
	Input     Node
	Predicate expr.Expr
}

func (n *Filter) Columns() []Column   { return n.Input.Columns() }
func (n *Filter) Inputs() []*Node     { return []*Node{&n.Input} }
func (n *Filter) Exprs() []*expr.Expr { return []*expr.Expr{&n.Predicate} }

// Count passes its input on, and adds the number of its rows to Rows. Filters
// move below it, but no join's keys thin out the rows that it sees.
type Count struct {
	Estimate
	Input Node
	Rows  *atomic.Int64
}

func (n *Count) Columns() []Column   { return n.Input.Columns() }
func (n *Count) Inputs() []*Node     { return []*Node{&n.Input} }
func (n *Count) Exprs() []*expr.Expr { return nil }

// Project yields exactly Items, whose IDs differ from each other. It keeps
// the order of its input's rows.
type Project struct {
	Estimate
	Input Node
	Items []Item
}

func (n *Project) Columns() []Column   { return itemColumns(n.Items) }
func (n *Project) Inputs() []*Node     { return []*Node{&n.Input} }
func (n *Project) Exprs() []*expr.Expr { return appendItems(nil, n.Items) }

// Sort orders its input.
type Sort struct {
	Estimate
	Input Node
	Keys  []SortKey
}

func (n *Sort) Columns() []Column   { return n.Input.Columns() }
func (n *Sort) Inputs() []*Node     { return []*Node{&n.Input} }
func (n *Sort) Exprs() []*expr.Expr { return appendKeys(nil, n.Keys) }

// Limit skips Offset rows and keeps Count. Both are bigint expressions of
// constants and parameters; nil or NULL means no bound, and a negative value
// is an error.
type Limit struct {
	Estimate
	Input         Node
	Count, Offset expr.Expr
}

func (n *Limit) Columns() []Column   { return n.Input.Columns() }
func (n *Limit) Inputs() []*Node     { return []*Node{&n.Input} }
func (n *Limit) Exprs() []*expr.Expr { return appendSet(nil, &n.Count, &n.Offset) }

// TopN is a Limit over a Sort. Only the optimizer makes one.
type TopN struct {
	Estimate
	Input         Node
	Keys          []SortKey
	Count, Offset int64
}

func (n *TopN) Columns() []Column   { return n.Input.Columns() }
func (n *TopN) Inputs() []*Node     { return []*Node{&n.Input} }
func (n *TopN) Exprs() []*expr.Expr { return appendKeys(nil, n.Keys) }

// Sample keeps each row with a probability of Percent in a hundred. Percent
// and Seed (nil without REPEATABLE) are double precision expressions of
// constants and parameters. With System, whole batches may be kept or dropped.
type Sample struct {
	Estimate
	Input         Node
	Percent, Seed expr.Expr
	System        bool
}

func (n *Sample) Columns() []Column   { return n.Input.Columns() }
func (n *Sample) Inputs() []*Node     { return []*Node{&n.Input} }
func (n *Sample) Exprs() []*expr.Expr { return appendSet(nil, &n.Percent, &n.Seed) }

// Unnest repeats each input row for the rows that its set-returning calls
// yield, in order. The calls advance in lockstep, and those that end early are
// padded with NULL. Its columns are the input's, the calls', then Ordinality.
type Unnest struct {
	Estimate
	Input Node
	Calls []SetCall
	// Ordinality, if not nil, is a bigint that counts from 1 for each input row.
	Ordinality *Column
	// Outer keeps an input row for which the calls yield nothing, with NULLs.
	Outer bool
}

// SetCall computes one column of an Unnest with a set-returning function.
type SetCall struct {
	Column
	Function *expr.Function
	Args     []expr.Expr
	// Family, if set, is shared by calls that yield equally many rows, so that any one can stand for their number.
	Family expr.ColumnID
}

// Call returns the call as an Expansion takes it.
func (c SetCall) Call() *expr.Call { return &expr.Call{Func: c.Function, Args: c.Args, Typ: c.Type} }

func (n *Unnest) Columns() []Column {
	columns := appendColumns(nil, n.Input)
	for _, call := range n.Calls {
		columns = append(columns, call.Column)
	}
	if n.Ordinality != nil {
		columns = append(columns, *n.Ordinality)
	}
	return columns
}
func (n *Unnest) Inputs() []*Node { return []*Node{&n.Input} }
func (n *Unnest) Exprs() (exprs []*expr.Expr) {
	for _, call := range n.Calls {
		exprs = appendExprs(exprs, call.Args)
	}
	return exprs
}

// SetOpKind says how a SetOp combines its inputs.
type SetOpKind uint8

// The kinds of SetOp.
const (
	Union SetOpKind = iota
	Intersect
	Except
)

func (k SetOpKind) String() string { return [...]string{"UNION", "INTERSECT", "EXCEPT"}[k] }

// SetOp combines Branches by position; they have the types of Output. NULLs
// equal each other. A Union has any number of branches and is always All, as
// the binder removes duplicates with an Aggregate. The others have two.
type SetOp struct {
	Estimate
	Kind     SetOpKind
	All      bool
	Branches []Node
	Output   []Column
}

func (n *SetOp) Columns() []Column   { return n.Output }
func (n *SetOp) Exprs() []*expr.Expr { return nil }
func (n *SetOp) Inputs() []*Node {
	inputs := make([]*Node, len(n.Branches))
	for i := range n.Branches {
		inputs[i] = &n.Branches[i]
	}
	return inputs
}
