package optimize

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/optimize/cost"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// rowsPerCoded is how many rows an aggregate must take for each row of a joined input to pay for numbering those.
const rowsPerCoded = 16

// groupByCodes replaces the keys that an aggregate has from one small side of a join, such as a
// product's name and brand, with one integer: the rank of their values among that side's rows.
// The keys are joined back to the groups. Equal keys have equal ranks, so no row need be unique.
func (o *optimizer) groupByCodes(root plan.Node) plan.Node {
	if !rewrite.AnyNode(root, groupsJoinByText) {
		return root
	}
	cost.Estimate(root, o.stopped)
	return o.bottomUp(root, func(node plan.Node) plan.Node {
		if !groupsJoinByText(node) || cost.Rows(*node.Inputs()[0]) < minEarlyRows {
			return node
		}
		grouping := node.(*plan.Aggregate)
		for _, side := range smallSides(grouping.Input, cost.Rows(grouping.Input)/rowsPerCoded) {
			node = o.codeKeys(grouping, side, node)
		}
		return node
	})
}

func groupsJoinByText(node plan.Node) bool {
	grouping, ok := node.(*plan.Aggregate)
	return ok && isAggregateOfJoin(node) && grouping.Sets == nil && len(grouping.Groups) > 1 &&
		countText(grouping.Columns()[:len(grouping.Groups)]) > 0
}

// smallSides follows joins down their larger sides, and lists the others that have few rows and are never padded with NULLs.
func smallSides(node plan.Node, maxRows float64) (sides []*plan.Node) {
	for range maxCrossedJoins {
		join, ok := node.(*plan.Join)
		if !ok || join.Kind == plan.FullJoin {
			break
		}
		large, small := &join.Left, &join.Right
		if join.Kind == plan.InnerJoin {
			if cost.Rows(*large) < cost.Rows(*small) {
				large, small = small, large
			}
			if cost.Rows(*small) <= maxRows {
				sides = append(sides, small)
			}
		}
		node = *large
	}
	return sides
}

// codeKeys groups by a code in place of the keys from a side, if they are several, and returns the groups with those keys.
func (o *optimizer) codeKeys(grouping *plan.Aggregate, side *plan.Node, groups plan.Node) plan.Node {
	columns := (*side).Columns()
	var positions []int
	keys, others := rewrite.Partition(grouping.Groups, func(key plan.Item) bool {
		position := slices.IndexFunc(columns, func(c plan.Column) bool { return expr.Equal(key.Expr, c.Ref()) })
		if position < 0 || !rewrite.EqualMeansSame(key.Type) {
			return false
		}
		positions = append(positions, position)
		return true
	})
	if len(keys) < 2 || countText(lists.Pick(columns, positions)) == 0 {
		return groups
	}
	with := &plan.With{ID: o.ids.NewCTE(), Name: "coded keys", Materialized: true}
	with.Definition = rewrite.Pinned(o.ranked(rewrite.Clone(*side, o.ids), positions))
	coded := rewrite.Fresh(o.ids, with.Definition.Columns())
	code := rewrite.Fresh(o.ids, coded[len(columns):])[0]
	*side = rewrite.ScanOf(with.ID, with.Name, append(slices.Clip(columns), code))
	grouping.Groups = others
	with.EstimatedRows = cost.Rows(grouping)

	meanings := &plan.Aggregate{Input: rewrite.ScanOf(with.ID, with.Name, coded)}
	for i, key := range keys {
		value := coded[positions[i]]
		meanings.Calls = append(meanings.Calls, plan.AggregateCall{Column: key.Column, Function: o.function("any_value", value.Type), Args: []expr.Expr{value.Ref()}})
	}
	same := &expr.Compare{Op: expr.Eq, Left: o.addGroup(grouping, code.Name, code.Ref()).Ref(), Right: o.addGroup(meanings, code.Name, coded[len(columns)].Ref()).Ref()}
	// Every group has a match. As a left join it is dropped if nothing reads the keys.
	with.Body = &plan.Join{Kind: plan.LeftJoin, Left: groups, Right: meanings, Condition: same}
	return with
}

// ranked adds to a node's columns the dense rank of those at some positions.
func (o *optimizer) ranked(node plan.Node, positions []int) plan.Node {
	rank := o.function("dense_rank")
	call := plan.WindowCall{Column: o.ids.NewColumn("code", rank.Result), Function: rank, Frame: plan.Frame{End: plan.FrameBound{Kind: plan.CurrentRow}}}
	order := lists.Map(lists.Pick(node.Columns(), positions), func(c plan.Column) plan.SortKey { return plan.SortKey{Expr: c.Ref()} })
	return &plan.Window{Input: node, OrderBy: order, Calls: []plan.WindowCall{call}}
}

// function returns a built-in aggregate that takes any arguments.
func (o *optimizer) function(name string, args ...*vector.Type) *aggregate.Function {
	function, err := aggregate.Resolve(name, args...)
	if err != nil {
		o.err = err
		return &aggregate.Function{}
	}
	return function
}
