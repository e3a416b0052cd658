package optimize

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// deferDerivedGroups computes once for each group the keys that follow from its other
// keys, as in GROUP BY a, a - 1. They divide no group, since equal keys are the same value, or all NULL.
func (o *optimizer) deferDerivedGroups(root plan.Node) plan.Node {
	return rewrite.BottomUp(root, func(node plan.Node) plan.Node {
		aggregate, ok := node.(*plan.Aggregate)
		if !ok || aggregate.Sets != nil || len(aggregate.Groups) < 2 {
			return node
		}
		var sources []plan.Column
		grouped := rewrite.Replacements{}
		for _, group := range aggregate.Groups {
			if source, ok := group.Expr.(*expr.Column); ok && rewrite.EqualMeansSame(group.Type) && !group.Type.HasTextKey() {
				sources = append(sources, plan.Column{ID: source.ID})
				grouped[source.ID] = group.Ref()
			}
		}
		known := rewrite.SetOf(sources)
		derived, kept := rewrite.Partition(aggregate.Groups, func(group plan.Item) bool {
			_, isColumn := group.Expr.(*expr.Column)
			return !isColumn && known.Covers(group.Expr) && !rewrite.IsVolatile(group.Expr)
		})
		if len(derived) == 0 || len(kept) == 0 {
			return node
		}
		aggregate.Groups = kept
		for i := range derived {
			derived[i].Expr = expr.Substitute(derived[i].Expr, grouped)
		}
		return rewrite.Extended(aggregate, derived...)
	})
}
