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
		if !ok || len(aggregate.Sets) < 2 || len(aggregate.Sets) > maxCascadedSets || rewrite.AnyExpr(node, rewrite.IsVolatile) {
			return node
		}
		if !slices.ContainsFunc(aggregate.Sets, func(set []int) bool { return len(set) == len(aggregate.Groups) }) {
			return node
		}
		finer, ok := withDistinctArgs(aggregate)
		if !ok || !allHaveStages(finer.Calls) {
			return node
		}
		return o.cascade(aggregate, finer)
	})
}

// withDistinctArgs puts the arguments of DISTINCT calls in every grouping set, in place of
// the calls, so that these can be computed from its groups. They must all have the same.
func withDistinctArgs(aggregate *plan.Aggregate) (finer *plan.Aggregate, ok bool) {
	distinct, others := rewrite.Partition(aggregate.Calls, isDistinct)
	if distinct == nil {
		return aggregate, true
	}
	args := distinct[0].Args
	if slices.ContainsFunc(distinct, func(call plan.AggregateCall) bool {
		return call.Filter != nil || call.OrderBy != nil || call.Function.OrderSensitive || !slices.EqualFunc(call.Args, args, expr.Equal)
	}) {
		return nil, false
	}
	finer = &plan.Aggregate{Input: aggregate.Input, Groups: slices.Clone(aggregate.Groups), Calls: others}
	var added []int
	for _, arg := range args {
		if !rewrite.EqualMeansSame(arg.Type()) || len(expr.Columns(arg)) == 0 {
			return nil, false
		}
		added = append(added, len(finer.Groups))
		finer.Groups = append(finer.Groups, plan.Item{Column: plan.Column{Name: "distinct"}, Expr: arg})
	}
	finer.Sets = lists.Map(aggregate.Sets, func(set []int) []int { return slices.Concat(set, added) })
	return finer, true
}

func isDistinct(call plan.AggregateCall) bool { return call.Distinct }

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

func (o *optimizer) cascade(original, finer *plan.Aggregate) plan.Node {
	order := make([]int, len(original.Sets))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(original.Sets[b]) - len(original.Sets[a]) })
	union := &plan.SetOp{Kind: plan.Union, All: true, Output: original.Columns(), Branches: make([]plan.Node, len(order))}
	var levels []*level
	for _, index := range order {
		l := o.newLevel(finer, finer.Sets[index], levels)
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
	var rows plan.Node = o.readLevel(l)
	set, results := original.Sets[index], l.results
	if len(set) < len(l.set) {
		rows, results = o.finishLevel(original, len(set), l, rows)
	}
	columns := rows.Columns()
	items := plan.PassThrough(rewrite.Fresh(o.ids, original.Columns()))
	for i, group := range original.Groups {
		items[i].Expr = expr.Null(group.Type)
		if position := slices.Index(set, i); position >= 0 {
			items[i].Expr = columns[position].Ref()
		}
	}
	for i, position := range results {
		items[len(original.Groups)+i].Expr = columns[position].Ref()
	}
	items[len(items)-1].Expr = expr.Const(vector.IntValue(original.SetIndex.Type, int64(index)))
	return &plan.Project{Input: rows, Items: items}
}

// finishLevel groups a level's rows by its first keys, after which come the arguments of the DISTINCT
// calls. It returns the position of each of the original's calls too.
func (o *optimizer) finishLevel(original *plan.Aggregate, keys int, l *level, rows plan.Node) (_ *plan.Aggregate, results []int) {
	columns := rows.Columns()
	aggregate := &plan.Aggregate{Input: rows}
	for _, column := range columns[:keys] {
		o.addGroup(aggregate, column.Name, column.Ref())
	}
	partials := l.partials
	for _, call := range original.Calls {
		final := plan.AggregateCall{Function: call.Function, Args: plan.Refs(columns[keys:len(l.set)])}
		if !call.Distinct {
			stages, _ := call.Function.Stages()
			final = plan.AggregateCall{Function: stages.Final, Args: plan.Refs(lists.Pick(columns, partials[0]))}
			partials = partials[1:]
		}
		results = append(results, o.addCall(aggregate, final))
	}
	return aggregate, results
}
