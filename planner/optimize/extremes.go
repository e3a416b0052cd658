package optimize

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// compareWithExtremes leaves of the subquery of x > ANY (…), and its like, the value that is easiest
// to pass. NULLs are a group of their own, and no rows give no group, so each answer stays as it was.
func (o *optimizer) compareWithExtremes(root plan.Node) plan.Node {
	return o.bottomUp(root, func(node plan.Node) plan.Node {
		test := soleComparison(node)
		if test == nil {
			return node
		}
		join := node.(*plan.Join)
		right := rewrite.ColumnsOf(join.Right).Side()
		found, ok := rewrite.AsInequality(*test, rewrite.ColumnsOf(join.Left).Side(), right)
		if !ok || !rewrite.IsHarmless(found.Right) || found.Right.Type().IsNested() || rewrite.HasOneRow(join.Right) {
			return node
		}
		name := "max"
		if found.Op == expr.Gt || found.Op == expr.Ge {
			name = "min"
		}
		extremes := &plan.Aggregate{Input: join.Right}
		o.addGroup(extremes, "unknown", &expr.IsNull{Arg: found.Right})
		position := o.addCall(extremes, plan.AggregateCall{Function: o.function(name, found.Right.Type()), Args: []expr.Expr{found.Right}})
		join.Right = extremes
		*test = &expr.Compare{Op: found.Op, Left: found.Left, Right: extremes.Columns()[position].Ref()}
		return join
	})
}

// soleComparison returns the place of a join's only predicate, if that compares and the join asks only for a match.
func soleComparison(node plan.Node) *expr.Expr {
	join, ok := node.(*plan.Join)
	if !ok || !asksExistence(join.Kind) || len(join.Exprs()) != 1 {
		return nil
	}
	test := join.Exprs()[0]
	if compare, ok := (*test).(*expr.Compare); !ok || compare.Op == expr.Eq {
		return nil
	}
	return test
}
