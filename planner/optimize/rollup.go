package optimize

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// maxCascadedSets keeps the plan of a large CUBE small.
const maxCascadedSets = 64

// cascadeGroupingSets computes each grouping set from the groups of a finer one,
// in place of the input's rows, and unites the results.
func (o *optimizer) cascadeGroupingSets(root plan.Node) plan.Node {
	return o.bottomUp(root, func(node plan.Node) plan.Node {
		aggregate, ok := node.(*plan.Aggregate)
		if !ok || len(aggregate.Sets) < 2 || len(aggregate.Sets) > maxCascadedSets ||
			!allHaveStages(aggregate.Calls) || rewrite.AnyExpr(node, rewrite.IsVolatile) {
			return node
		}
		if !slices.ContainsFunc(aggregate.Sets, func(set []int) bool { return len(set) == len(aggregate.Groups) }) {
			return node
		}
		return o.cascade(aggregate)
	})
}

func allHaveStages(calls []plan.AggregateCall) bool {
	return len(calls) <= maxStagedCalls && !slices.ContainsFunc(calls, func(call plan.AggregateCall) bool { return !hasStages(call) })
}

// level is one grouping set's rows, kept for coarser sets to read.
type level struct {
	with      *plan.With
	set       []int
	aggregate *plan.Aggregate
	// results and partials give, for each original call, the positions of its value and of its first stage.
	results  []int
	partials [][]int
}

func (o *optimizer) cascade(original *plan.Aggregate) plan.Node {
	order := make([]int, len(original.Sets))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(original.Sets[b]) - len(original.Sets[a]) })
	union := &plan.SetOp{Kind: plan.Union, All: true, Output: original.Columns(), Branches: make([]plan.Node, len(order))}
	var levels []*level
	for _, index := range order {
		l := o.newLevel(original, original.Sets[index], levels)
		levels = append(levels, l)
		union.Branches[index] = o.rowsOfSet(original, index, l)
	}
	var result plan.Node = union
	for _, l := range slices.Backward(levels) {
		l.with.Definition = rewrite.Pinned(l.aggregate)
		l.with.Body = result
		result = l.with
	}
	return result
}

// newLevel groups the coarsest of the finer levels that has all of a set's groups, or else the original's input.
func (o *optimizer) newLevel(original *plan.Aggregate, set []int, finer []*level) *level {
	l := &level{with: &plan.With{ID: o.ids.NewCTE(), Name: "grouping set", Materialized: true}, set: set}
	for _, parent := range slices.Backward(finer) {
		if !slices.ContainsFunc(set, func(group int) bool { return !slices.Contains(parent.set, group) }) {
			o.groupLevel(l, original, parent)
			return l
		}
	}
	l.aggregate = &plan.Aggregate{Input: original.Input}
	for _, group := range lists.Pick(original.Groups, set) {
		o.addGroup(l.aggregate, group.Name, group.Expr)
	}
	for _, call := range original.Calls {
		stages, _ := call.Function.Stages()
		var partials []int
		for _, function := range stages.Partials {
			partials = append(partials, o.addCall(l.aggregate, plan.AggregateCall{Function: function, Args: call.Args, Filter: call.Filter}))
		}
		l.results = append(l.results, o.addCall(l.aggregate, call))
		l.partials = append(l.partials, partials)
	}
	return l
}

func (o *optimizer) groupLevel(l *level, original *plan.Aggregate, parent *level) {
	input := o.readLevel(parent)
	l.aggregate = &plan.Aggregate{Input: input}
	for _, group := range l.set {
		column := input.Output[slices.Index(parent.set, group)]
		o.addGroup(l.aggregate, column.Name, column.Ref())
	}
	for i, call := range original.Calls {
		stages, _ := call.Function.Stages()
		args := plan.Refs(lists.Pick(input.Output, parent.partials[i]))
		var partials []int
		for j, function := range stages.Partials {
			merging, _ := function.Stages()
			partials = append(partials, o.addCall(l.aggregate, plan.AggregateCall{Function: merging.Final, Args: args[j : j+1]}))
		}
		result := o.addCall(l.aggregate, plan.AggregateCall{Function: stages.Final, Args: args})
		l.results, l.partials = append(l.results, result), append(l.partials, partials)
	}
}

func (o *optimizer) readLevel(l *level) *plan.CTEScan {
	return rewrite.ScanOf(l.with.ID, l.with.Name, rewrite.Fresh(o.ids, l.aggregate.Columns()))
}

// rowsOfSet lays a level out as the original aggregate's columns.
func (o *optimizer) rowsOfSet(original *plan.Aggregate, index int, l *level) plan.Node {
	scan := o.readLevel(l)
	items := plan.PassThrough(rewrite.Fresh(o.ids, original.Columns()))
	for i, group := range original.Groups {
		items[i].Expr = expr.Null(group.Type)
		if position := slices.Index(l.set, i); position >= 0 {
			items[i].Expr = scan.Output[position].Ref()
		}
	}
	for i, position := range l.results {
		items[len(original.Groups)+i].Expr = scan.Output[position].Ref()
	}
	items[len(items)-1].Expr = expr.Const(vector.IntValue(original.SetIndex.Type, int64(index)))
	return &plan.Project{Input: scan, Items: items}
}
