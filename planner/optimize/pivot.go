package optimize

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/cost"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

const (
	// minPivotCalls is how many calls with conditions cost more than a grouping.
	minPivotCalls = 4
	// minPivotReduction is how many rows that grouping must turn into one.
	minPivotReduction = 64
)

// groupByConditions computes calls such as sum(x) FILTER (WHERE month = 1), of which a pivot has many,
// by grouping on the columns that the conditions read. Those are then tested on groups in place of rows.
func (o *optimizer) groupByConditions(root plan.Node) plan.Node {
	if !rewrite.AnyNode(root, isPivot) {
		return root
	}
	model := cost.Estimate(root, o.stopped)
	o.walk(root, func(node plan.Node) bool {
		if !isPivot(node) {
			return true
		}
		s, ok := newSplit(node.(*plan.Aggregate), true)
		if !ok || !s.sharesCalls() {
			return true
		}
		read := rewrite.ColumnSet{}
		read.AddRead(&s.late)
		s.input = &s.aggregate.Input
		s.keys, _ = rewrite.Partition((*s.input).Columns(), func(c plan.Column) bool { return read[c.ID] })
		if rows := cost.Rows(*s.input); rows >= minEarlyRows && canGroupBy(s.keys) && model.Groups(s.keys, rows)*minPivotReduction <= rows {
			o.applySplit(s)
		}
		return true
	})
	return root
}

func isPivot(node plan.Node) bool {
	aggregate, ok := node.(*plan.Aggregate)
	if !ok || len(aggregate.Calls) < minPivotCalls {
		return false
	}
	conditional, _ := rewrite.Partition(aggregate.Calls, func(call plan.AggregateCall) bool {
		_, filter := withoutCondition(call)
		return filter != nil
	})
	return len(conditional) >= minPivotCalls && !hasVolatileExpr(node)
}

// sharesCalls reports whether half of the calls repeat another once their conditions are gone,
// and none could overflow on rows that its condition leaves out.
func (s *split) sharesCalls() bool {
	var distinct []plan.AggregateCall
	for _, call := range s.early.Calls {
		if slices.ContainsFunc(call.Args, isVast) {
			return false
		}
		if call.Function != nil && !slices.ContainsFunc(distinct, func(known plan.AggregateCall) bool { return matcher{}.sameCall(known, call) }) {
			distinct = append(distinct, call)
		}
	}
	return 2*len(distinct) <= len(s.early.Calls)
}

// isVast reports whether a sum of an expression's values may not fit its type.
func isVast(e expr.Expr) bool {
	const safeDigits = 24
	t := e.Type()
	return rewrite.HasSpellings(t) || t.Precision > safeDigits
}
