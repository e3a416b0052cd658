package planner

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// takeNearest moves the one inequality between the sides out of an ASOF join's condition.
func (b *Binder) takeNearest(node *plan.Join) error {
	switch {
	case node.Dependent:
		return sqlerr.Unsupported("a LATERAL reference on the right side of an ASOF JOIN")
	case b.hasPending(node.Condition):
		return sqlerr.Unsupported("a subquery in the condition of an ASOF JOIN")
	}
	left, right := rewrite.ColumnsOf(node.Left), rewrite.ColumnsOf(node.Right)
	// To the join, a column of an outer query is one more of the left row's.
	for _, id := range expr.Columns(node.Condition) {
		if !right[id] {
			left[id] = true
		}
	}
	own := rewrite.ColumnsOf(node.Left)
	var rest []expr.Expr
	for _, conjunct := range expr.Conjuncts(node.Condition) {
		inequality, ok := rewrite.AsInequality(conjunct, left.Side(), right.Side())
		switch {
		case !ok || !own.Touches(inequality.Left):
			rest = append(rest, conjunct)
		case node.Nearest.Left != nil:
			return sqlerr.New(sqlerr.SyntaxError, "an ASOF JOIN has more than one inequality between its sides").
				WithHint("Keep the one that says which row is nearest, and test the others in WHERE.")
		default:
			node.Nearest = inequality
		}
	}
	if node.Nearest.Left == nil {
		return sqlerr.New(sqlerr.SyntaxError, "an ASOF JOIN needs an inequality between its sides").
			WithHint("Compare a value of the left side with one of the right, as in a.t >= b.t.")
	}
	node.Condition = rewrite.Conjunction(rest...)
	return nil
}
