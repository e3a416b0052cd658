package optimize

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/optimize/cost"
	"github.com/deltasql/deltasql/planner/plan"
)

// maxIndexedForRecursion is the most rows that a join indexes so as to stream a recursion that seems smaller.
const maxIndexedForRecursion = 1 << 20

// demand follows a limit down to the CTEs whose reading it can stop, as they may be endless.
type demand struct {
	// recursive holds the nodes that have a recursion below them.
	recursive   map[plan.Node]bool
	definitions map[plan.CTEID]*plan.With
	// stopped holds the CTEs with a reader that may stop, and exhausted those with one that does not.
	stopped, exhausted map[plan.CTEID]bool
}

// produceOnDemand marks such CTEs, and keeps their recursions off the side of a join that is read whole.
func (o *optimizer) produceOnDemand(root plan.Node) plan.Node {
	if hasCTE(root) {
		d := demand{map[plan.Node]bool{}, map[plan.CTEID]*plan.With{}, map[plan.CTEID]bool{}, map[plan.CTEID]bool{}}
		d.findRecursions(root)
		d.follow(root, false)
	}
	return root
}

func hasCTE(root plan.Node) (found bool) {
	plan.Walk(root, func(node plan.Node) bool {
		_, isScan := node.(*plan.CTEScan)
		found = found || isScan
		return !found
	})
	return found
}

func (d demand) findRecursions(node plan.Node) bool {
	found := false
	switch node := node.(type) {
	case *plan.RecursiveUnion:
		found = true
	case *plan.With:
		d.definitions[node.ID] = node
	case *plan.CTEScan:
		with := d.definitions[node.ID]
		found = with != nil && d.recursive[with.Definition]
	}
	for _, input := range node.Inputs() {
		found = d.findRecursions(*input) || found
	}
	if found {
		d.recursive[node] = true
	}
	return found
}

// limitExistence asks a recursion for one row if a join only tests whether it has any, as the optional passes may not have.
func (d demand) limitExistence(join *plan.Join) {
	if join.Condition != nil || join.Test != nil || len(join.Keys) > 0 {
		return
	}
	if (join.Kind == plan.RightSemiJoin || join.Kind == plan.RightAntiJoin) && d.recursive[join.Left] {
		join.Mirror()
	}
	if asksExistence(join.Kind) && d.recursive[join.Right] && !isLimited(join.Right) {
		join.Right = &plan.Limit{Input: join.Right, Count: expr.Const(vector.Int64Value(1))}
	}
}

func isLimited(node plan.Node) bool {
	if project, ok := node.(*plan.Project); ok {
		return isLimited(project.Input)
	}
	limit, ok := node.(*plan.Limit)
	if ok {
		count, _, constant := constantBounds(limit)
		return constant && count <= 1
	}
	return false
}

// follow visits a node whose reader may stop early, or not.
func (d demand) follow(node plan.Node, stops bool) {
	switch node := node.(type) {
	case *plan.CTEScan:
		if stops {
			d.stopped[node.ID] = true
		} else {
			d.exhausted[node.ID] = true
		}
	case *plan.With:
		d.follow(node.Body, stops)
		// All workers make the rows faster, if all are read anyway.
		node.OnDemand = d.stopped[node.ID] && (!d.exhausted[node.ID] || d.recursive[node.Definition])
		d.follow(node.Definition, node.OnDemand)
		return
	case *plan.Join:
		d.limitExistence(node)
		if stops && d.recursive[node.Right] && !d.recursive[node.Left] && node.Kind.StreamsRight() && cost.Rows(node.Left) <= maxIndexedForRecursion {
			node.Mirror()
		}
		d.follow(node.Left, stops)
		d.follow(node.Right, false)
		return
	case *plan.Limit:
		stops = stops || node.Count != nil
	case *plan.Window:
		stops = stops && len(node.PartitionBy)+len(node.OrderBy) == 0
	case *plan.SetOp:
		stops = stops && node.Kind == plan.Union
	case *plan.Sort, *plan.TopN, *plan.Aggregate:
		stops = false
	}
	for _, input := range node.Inputs() {
		d.follow(*input, stops)
	}
}
