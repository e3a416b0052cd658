package optimize

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// factorOrs turns (a AND b) OR (a AND c) into a AND (b OR c), which lays bare
// join keys and filters. Three-valued logic is distributive, so NULLs are safe.
func (o *optimizer) factorOrs(root plan.Node) plan.Node {
	o.walk(root, func(node plan.Node) bool {
		switch node := node.(type) {
		case *plan.Filter:
			node.Predicate = factor(node.Predicate)
		case *plan.Join:
			node.Condition = factor(node.Condition)
		}
		return true
	})
	return root
}

func factor(e expr.Expr) expr.Expr {
	switch e.(type) {
	case *expr.And:
		return expr.MapChildren(e, factor)
	case *expr.Or:
		return factorDisjuncts(expr.MapChildren(e, factor))
	}
	return e
}

func factorDisjuncts(or expr.Expr) expr.Expr {
	disjuncts := expr.Disjuncts(or)
	if len(disjuncts) < 2 {
		return or
	}
	common, _ := rewrite.Partition(expr.Conjuncts(disjuncts[0]), rewrite.IsHarmless)
	for _, disjunct := range disjuncts[1:] {
		if common, _ = rewrite.Partition(common, memberOf(expr.Conjuncts(disjunct))); len(common) == 0 {
			return or
		}
	}
	isCommon := memberOf(common)
	for i, disjunct := range disjuncts {
		_, own := rewrite.Partition(expr.Conjuncts(disjunct), isCommon)
		disjuncts[i] = expr.AllOf(own...)
	}
	return expr.AllOf(append(common, expr.Fold(nil, expr.AnyOf(disjuncts...)))...)
}

func memberOf(members []expr.Expr) func(expr.Expr) bool {
	var set expr.Set
	for _, member := range members {
		set.Add(member)
	}
	return func(e expr.Expr) bool { return set.Index(e) >= 0 }
}

// restrict returns a harmless predicate on some columns that is true wherever e is.
func restrict(e expr.Expr, columns rewrite.Side) expr.Expr {
	switch e := e.(type) {
	case *expr.And:
		parts := make([]expr.Expr, len(e.Args))
		for i, arg := range e.Args {
			parts[i] = restrict(arg, columns)
		}
		return expr.AllOf(parts...)
	case *expr.Or:
		parts := make([]expr.Expr, len(e.Args))
		for i, arg := range e.Args {
			parts[i] = restrict(arg, columns)
			if expr.IsBool(parts[i], true) {
				return parts[i]
			}
		}
		return expr.AnyOf(rewrite.Unique(parts)...)
	}
	if columns.Covers(e) && rewrite.IsHarmless(e) {
		return e
	}
	return expr.Bool(true)
}

// restrictEachTable adds to a join's condition what its ORs demand of each joined table alone.
func restrictEachTable(join *plan.Join, origins *rewrite.Origins) {
	ors, _ := rewrite.Partition(expr.Conjuncts(join.Condition), func(e expr.Expr) bool {
		_, isOr := e.(*expr.Or)
		return isOr
	})
	if len(ors) == 0 {
		return
	}
	all := &expr.And{Args: ors}
	conjuncts := []expr.Expr{join.Condition}
	for _, side := range filterableSides(join) {
		plan.Walk(side, func(node plan.Node) bool {
			columns := origins.Of(node)
			if !columns.Touches(all) {
				return false
			}
			if inner, ok := node.(*plan.Join); ok && inner.Kind == plan.InnerJoin {
				return true
			}
			conjuncts = append(conjuncts, restrict(all, columns))
			return false
		})
	}
	join.Condition = rewrite.Conjunction(conjuncts...)
}

// filterableSides lists the sides whose unmatched rows a join drops.
func filterableSides(join *plan.Join) []plan.Node {
	switch join.Kind {
	case plan.InnerJoin, plan.SemiJoin:
		return []plan.Node{join.Left, join.Right}
	case plan.FullJoin:
		return nil
	default:
		return []plan.Node{join.Right}
	}
}
