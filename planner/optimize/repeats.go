package optimize

import (
	"slices"

	"github.com/deltasql/deltasql/planner/plan"
)

// skipRepeats lets a scan under a join drop a row that repeats the one before it, where nothing
// counts them: below DISTINCT, min and max, and in the subquery of EXISTS or IN. Tables are often
// written an order or a visit at a time, which no statistics show.
func (o *optimizer) skipRepeats(root plan.Node) plan.Node {
	o.markRepeats(root, false, false)
	return root
}

func (o *optimizer) markRepeats(node plan.Node, uncounted, joined bool) {
	if scan, ok := node.(*plan.Scan); ok {
		scan.SkipsRepeats = uncounted && joined && scan.Source.EstimatedRows() >= minEarlyRows && canGroupBy(scan.Columns())
		return
	}
	switch node.(type) {
	case *plan.Join:
		joined = true
	case *plan.Aggregate:
		joined = false
	}
	for _, input := range node.Inputs() {
		if !o.stopped() {
			o.markRepeats(*input, ignoresRepeats(node, input, uncounted) && !hasVolatileExpr(node), joined)
		}
	}
}

// ignoresRepeats reports whether repeated rows of an input make no difference, given whether those of the node do not.
func ignoresRepeats(node plan.Node, input *plan.Node, uncounted bool) bool {
	switch node := node.(type) {
	case *plan.Filter, *plan.Project:
		return uncounted
	case *plan.With:
		return uncounted && input == &node.Body
	case *plan.SetOp:
		return !node.All || uncounted && node.Kind == plan.Union
	case *plan.Aggregate:
		return !slices.ContainsFunc(node.Calls, func(call plan.AggregateCall) bool { return !repeatsAreHarmless(call) })
	case *plan.Join:
		if input == &node.Left {
			return uncounted
		}
		return asksExistence(node.Kind) || uncounted && (node.Kind == plan.InnerJoin || node.Kind == plan.LeftJoin)
	}
	return false
}

func repeatsAreHarmless(call plan.AggregateCall) bool {
	return (call.Distinct || call.Function.IgnoresDuplicates) && !call.Function.OrderSensitive
}
