package optimize

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// fold computes what is constant. An expression that would fail is left to fail when a row reaches it.
func (o *optimizer) fold(root plan.Node) plan.Node {
	return o.bottomUp(root, func(node plan.Node) plan.Node {
		for _, e := range node.Exprs() {
			*e = expr.Fold(o.Env, *e)
		}
		switch node := node.(type) {
		case *plan.Filter:
			return rewrite.Filtered(node.Input, node.Predicate)
		case *plan.Scan:
			node.Filters = expr.Conjuncts(rewrite.Conjunction(node.Filters...))
		case *plan.Join:
			node.Condition = rewrite.Conjunction(node.Condition)
		}
		return node
	})
}

// propagateEmptiness replaces what can yield no rows with an empty relation, so that nothing is read for it.
func (o *optimizer) propagateEmptiness(root plan.Node) plan.Node {
	return o.bottomUp(root, func(node plan.Node) plan.Node {
		if yieldsNothing(node) {
			return rewrite.Empty(node.Columns())
		}
		switch node := node.(type) {
		case *plan.SetOp:
			if node.Kind == plan.Union {
				node.Branches = slices.DeleteFunc(node.Branches, isEmpty)
			}
		case *plan.Join:
			if node.Kind == plan.InnerJoin && isUnit(node.Right) {
				return rewrite.Filtered(node.Left, node.Condition)
			}
			if node.Kind == plan.InnerJoin && isUnit(node.Left) {
				return rewrite.Filtered(node.Right, node.Condition)
			}
		}
		return node
	})
}

func isEmpty(node plan.Node) bool {
	values, ok := node.(*plan.Values)
	return ok && len(values.Rows) == 0
}

// isUnit reports whether a node is one row of no columns, with which a join changes nothing.
func isUnit(node plan.Node) bool {
	values, ok := node.(*plan.Values)
	return ok && len(values.Rows) == 1 && len(values.Output) == 0
}

func neverHolds(predicates ...expr.Expr) bool {
	return slices.ContainsFunc(expr.Conjuncts(&expr.And{Args: predicates}), func(e expr.Expr) bool {
		return expr.IsBool(e, false) || expr.IsNullConstant(e)
	})
}

func yieldsNothing(node plan.Node) bool {
	switch node := node.(type) {
	case *plan.Scan:
		return neverHolds(node.Filters...)
	case *plan.Filter:
		return isEmpty(node.Input) || neverHolds(node.Predicate)
	case *plan.Project, *plan.Count, *plan.Sort, *plan.Window, *plan.Unnest:
		return isEmpty(*node.Inputs()[0])
	case *plan.Limit:
		count, offset, ok := constantBounds(node)
		return ok && count == 0 && offset == 0
	case *plan.Aggregate:
		return isEmpty(node.Input) && len(node.Groups) > 0 && node.Sets == nil
	case *plan.Join:
		needsMatch := node.Kind == plan.InnerJoin || node.Kind == plan.SemiJoin
		return isEmpty(node.Left) && node.Kind != plan.FullJoin || needsMatch && (isEmpty(node.Right) || neverHolds(node.Condition))
	case *plan.SetOp:
		return !slices.ContainsFunc(node.Branches, func(branch plan.Node) bool { return !isEmpty(branch) })
	}
	return false
}
