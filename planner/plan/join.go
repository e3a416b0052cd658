package plan

import (
	"github.com/deltasql/deltasql/internal/expr"
)

// JoinKind says which rows a Join yields.
type JoinKind uint8

// The kinds of Join. Unless noted, the columns are the left's, then the right's.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	// AsOfJoin and AsOfLeftJoin pair a left row with only the Nearest of its matches. So a
	// condition may filter their right side, and a predicate on their result may not.
	AsOfJoin
	AsOfLeftJoin
	// SemiJoin yields the left rows that have a match, and only the left columns.
	SemiJoin
	// AntiJoin yields the left rows that have none, and only the left columns.
	AntiJoin
	// MarkJoin yields every left row once, with the left columns and Mark.
	MarkJoin
	// SingleJoin is a LeftJoin for which a second match is a cardinality violation.
	SingleJoin
	// RightSemiJoin and RightAntiJoin mirror SemiJoin and AntiJoin, so that the
	// optimizer can build on the smaller side. They yield only the right columns.
	RightSemiJoin
	RightAntiJoin
)

func (k JoinKind) String() string {
	return [...]string{"inner", "left", "right", "full", "inner", "left", "semi", "anti", "mark", "single", "right semi", "right anti"}[k]
}

// IsAsOf reports whether the join has a Nearest.
func (k JoinKind) IsAsOf() bool { return k == AsOfJoin || k == AsOfLeftJoin }

// Join pairs rows. A pair matches when all Keys are equal and Condition is true.
type Join struct {
	Estimate
	Kind        JoinKind
	Left, Right Node
	// Keys are the equalities that the optimizer took out of Condition.
	Keys []JoinKey
	// Condition is nil when it is always true.
	Condition expr.Expr
	// Dependent says that Right refers to columns of Left, so that it stands
	// for a different relation for each left row.
	Dependent bool

	// Mark is the boolean that a MarkJoin adds: the three-valued OR of Test
	// over the matching right rows, and false when there are none.
	Mark Column
	// Test is the comparison of IN or ANY. It is nil, and so true, for EXISTS.
	Test expr.Expr

	// Nearest must hold too for the matches of an ASOF join, which takes the one that comes closest to failing it.
	Nearest Inequality
}

// Inequality compares an expression of the left side with one of the right.
type Inequality struct {
	Left  expr.Expr
	Op    expr.CompareOp
	Right expr.Expr
}

// JoinKey equates an expression of the left side with one of the right, of the same type.
type JoinKey struct {
	Left, Right expr.Expr
	// NullsEqual makes it IS NOT DISTINCT FROM.
	NullsEqual bool
}

func (n *Join) Columns() []Column { return n.appendColumns(nil) }
func (n *Join) appendColumns(to []Column) []Column {
	switch n.Kind {
	case SemiJoin, AntiJoin:
		return appendColumns(to, n.Left)
	case RightSemiJoin, RightAntiJoin:
		return appendColumns(to, n.Right)
	case MarkJoin:
		return append(appendColumns(to, n.Left), n.Mark)
	default:
		return appendColumns(appendColumns(to, n.Left), n.Right)
	}
}
func (n *Join) Inputs() []*Node { return []*Node{&n.Left, &n.Right} }
func (n *Join) Exprs() (exprs []*expr.Expr) {
	for i := range n.Keys {
		exprs = append(exprs, &n.Keys[i].Left, &n.Keys[i].Right)
	}
	return appendSet(exprs, &n.Condition, &n.Test, &n.Nearest.Left, &n.Nearest.Right)
}
