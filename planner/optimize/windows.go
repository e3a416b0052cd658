package optimize

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/planner/optimize/cost"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// minJoinedWindowRows is from how many rows on grouping and joining beat a sort.
const minJoinedWindowRows = 50_000

// joinWholePartitions computes aggregates over whole partitions by grouping, and joins them to the rows.
// That sorts nothing, and lets the aggregates that keep their values spill.
func (o *optimizer) joinWholePartitions(root plan.Node) plan.Node {
	// stacked holds the windows next to another, whose sort they may share.
	var stacked []plan.Node
	found := false
	plan.Walk(root, func(node plan.Node) bool {
		if window, ok := node.(*plan.Window); ok {
			found = found || seesWholePartitions(window)
			if below, ok := window.Input.(*plan.Window); ok && slices.EqualFunc(window.PartitionBy, below.PartitionBy, expr.Equal) &&
				len(window.OrderBy)+len(below.OrderBy) > 0 {
				stacked = append(stacked, window, below)
			}
		}
		return true
	})
	if !found {
		return root
	}
	cost.Estimate(root, o.stopped)
	return o.bottomUp(root, func(node plan.Node) plan.Node {
		window, ok := node.(*plan.Window)
		if !ok || cost.Rows(window) < minJoinedWindowRows || !seesWholePartitions(window) {
			return node
		}
		keepsValues := slices.ContainsFunc(window.Calls, func(call plan.WindowCall) bool { return call.Distinct || !call.Function.Compact })
		sortsNothing := slices.Contains(stacked, node) || len(window.PartitionBy)+len(window.OrderBy) == 0 && !isPlainScan(window.Input)
		if sortsNothing && !keepsValues {
			return node
		}
		return o.groupAndJoin(window)
	})
}

func seesWholePartitions(window *plan.Window) bool {
	return !rewrite.AnyExpr(window, rewrite.IsVolatile) && !slices.ContainsFunc(window.Calls, func(call plan.WindowCall) bool {
		frame := call.Frame
		reachesEnd := func(bound plan.FrameBound, unbounded plan.BoundKind) bool {
			return bound.Kind == unbounded || bound.Kind == plan.CurrentRow && frame.Unit == plan.RangeFrame && len(window.OrderBy) == 0
		}
		return call.Function.Window != aggregate.NotWindow || call.Function.OrderSensitive || frame.Exclude != plan.ExcludeNone ||
			!reachesEnd(frame.Start, plan.UnboundedPreceding) || !reachesEnd(frame.End, plan.UnboundedFollowing)
	})
}

// isPlainScan reports whether reading a plan's rows twice is cheaper than keeping them.
func isPlainScan(node plan.Node) bool {
	switch node := node.(type) {
	case *plan.Project:
		return !rewrite.AnyExpr(node, rewrite.IsVolatile) && isPlainScan(node.Input)
	case *plan.Scan:
		_, isRowWise := node.Source.(plan.BatchSource)
		return !isRowWise && len(node.Filters) == 0
	}
	return false
}

func (o *optimizer) groupAndJoin(window *plan.Window) plan.Node {
	columns := window.Input.Columns()
	definition := rewrite.Extended(window.Input)
	again := rewrite.Clone(definition, o.ids)
	join := &plan.Join{Kind: plan.InnerJoin, Left: window.Input}
	var result plan.Node = join
	if !isPlainScan(window.Input) {
		with := &plan.With{ID: o.ids.NewCTE(), Name: "partitions", Definition: again, Body: join, Materialized: true}
		join.Left = rewrite.ScanOf(with.ID, with.Name, columns)
		again = rewrite.ScanOf(with.ID, with.Name, rewrite.Fresh(o.ids, columns))
		result = with
	}
	grouping := &plan.Aggregate{Input: again}
	for _, key := range window.PartitionBy {
		group := plan.Item{Column: o.ids.NewColumn("partition", key.Type()), Expr: key}
		grouping.Groups = append(grouping.Groups, group)
		join.Keys = append(join.Keys, plan.JoinKey{Left: key, Right: group.Ref(), NullsEqual: true})
	}
	for _, call := range window.Calls {
		grouping.Calls = append(grouping.Calls, plan.AggregateCall{
			Column: call.Column, Function: call.Function, Args: call.Args, Distinct: call.Distinct, Filter: call.Filter,
		})
	}
	rewrite.Substitute(grouping, rewrite.Renaming(columns, again.Columns()))
	join.Right = grouping
	return result
}
