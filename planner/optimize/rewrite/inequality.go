package rewrite

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/plan"
)

// AsInequality reads <, <=, > or >= between one side and the other, in either order.
func AsInequality(e expr.Expr, left, right Side) (plan.Inequality, bool) {
	compare, ok := e.(*expr.Compare)
	if !ok || !compare.Op.IsStrict() || compare.Op == expr.Eq || compare.Op == expr.Ne {
		return plan.Inequality{}, false
	}
	found := plan.Inequality{Left: compare.Left, Op: compare.Op, Right: compare.Right}
	if !left.Touches(found.Left) {
		found = plan.Inequality{Left: compare.Right, Op: compare.Op.Flip(), Right: compare.Left}
	}
	return found, left.Determines(found.Left) && right.Determines(found.Right)
}
