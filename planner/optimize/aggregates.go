package optimize

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/cost"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

const (
	// minReduction is how many rows an early aggregate must turn into one to pay for itself.
	minReduction = 4
	// minEarlyRows keeps plans for small inputs simple.
	minEarlyRows = 10_000
	// minSharedSets is the number of grouping sets from which grouping once beforehand pays.
	minSharedSets = 3
)

// aggregateEarly splits an aggregate in two, so that joins and grouping sets work on groups in place of rows.
func (o *optimizer) aggregateEarly(root plan.Node) plan.Node {
	if !rewrite.AnyNode(root, isSplittable) {
		return root
	}
	model := cost.NewModel()
	plan.Walk(model.Visit(root, nil), func(node plan.Node) bool {
		if !isSplittable(node) {
			return true
		}
		aggregate := node.(*plan.Aggregate)
		if len(aggregate.Sets) >= minSharedSets {
			o.groupOnceForSets(aggregate)
		} else if input, keys := earliestInput(aggregate, model); input != nil {
			o.split(aggregate, input, keys)
		}
		return true
	})
	return root
}

func isSplittable(node plan.Node) bool {
	aggregate, ok := node.(*plan.Aggregate)
	if !ok || rewrite.AnyExpr(node, rewrite.IsVolatile) {
		return false
	}
	_, overJoin := aggregate.Input.(*plan.Join)
	return (overJoin || len(aggregate.Sets) >= minSharedSets) && !slices.ContainsFunc(aggregate.Calls, func(call plan.AggregateCall) bool {
		_, hasStages := call.Function.Stages()
		return !hasStages || call.Distinct || call.OrderBy != nil
	})
}

// groupOnceForSets puts an aggregate by all groups under one with grouping sets.
func (o *optimizer) groupOnceForSets(aggregate *plan.Aggregate) {
	finest := o.stage(aggregate, aggregate.Input)
	for i, group := range aggregate.Groups {
		finest.Groups = append(finest.Groups, plan.Item{Column: o.ids.NewColumn(group.Name, group.Type), Expr: group.Expr})
		aggregate.Groups[i].Expr = finest.Groups[i].Ref()
	}
	aggregate.Input = finest
}

// stage returns an aggregate of the input, without groups, that computes the first step of the calls; they become the second.
func (o *optimizer) stage(aggregate *plan.Aggregate, input plan.Node) *plan.Aggregate {
	early := &plan.Aggregate{Input: input}
	for i, call := range aggregate.Calls {
		stages, _ := call.Function.Stages()
		final := plan.AggregateCall{Column: call.Column, Function: stages.Final}
		for _, function := range stages.Partials {
			column := o.ids.NewColumn(function.Name, function.Result)
			early.Calls = append(early.Calls, plan.AggregateCall{Column: column, Function: function, Args: slices.Clone(call.Args), Filter: call.Filter})
			final.Args = append(final.Args, column.Ref())
		}
		aggregate.Calls[i] = final
	}
	return early
}

// split aggregates one input of the joins under an aggregate by the columns that are read above it.
func (o *optimizer) split(aggregate *plan.Aggregate, input *plan.Node, keys []plan.Column) {
	early := o.stage(aggregate, *input)
	renaming := rewrite.Replacements{}
	for _, key := range keys {
		group := plan.Item{Column: o.ids.NewColumn(key.Name, key.Type), Expr: key.Ref()}
		early.Groups, renaming[key.ID] = append(early.Groups, group), group.Ref()
	}
	*input = early
	plan.Walk(aggregate, func(node plan.Node) bool {
		if node != early {
			rewrite.Substitute(node, renaming)
		}
		return node != early
	})
}

// earliestInput follows the joins down to where the calls' arguments come from.
// It returns the lowest input that grouping would shrink well, with its columns
// that are read above, or nil. Joins that drop most rows are better done first.
func earliestInput(aggregate *plan.Aggregate, model *cost.Model) (best *plan.Node, bestKeys []plan.Column) {
	calls := &plan.Aggregate{Calls: aggregate.Calls}
	if rewrite.AnyExpr(calls, expr.CanFail) {
		return nil, nil
	}
	read := rewrite.ColumnSet{}
	read.AddRead(&plan.Aggregate{Groups: aggregate.Groups})
	for join, ok := aggregate.Input.(*plan.Join); ok && !rewrite.AnyExpr(join, rewrite.IsVolatile); {
		input := sideWithArguments(join, calls)
		if input == nil || cost.Rows(*input) > 2*cost.Rows(aggregate.Input) {
			break
		}
		read.AddRead(join)
		keys, _ := rewrite.Partition((*input).Columns(), func(c plan.Column) bool { return read[c.ID] })
		rows := cost.Rows(*input)
		if len(keys) > 0 && rows >= minEarlyRows && model.Groups(keys, rows)*minReduction <= rows &&
			!slices.ContainsFunc(keys, func(c plan.Column) bool { return !rewrite.EqualMeansSame(c.Type) }) {
			best, bestKeys = input, keys
		}
		join, ok = (*input).(*plan.Join)
	}
	return best, bestKeys
}

// sideWithArguments returns the side of a join that can compute the first step of the calls, or nil.
func sideWithArguments(join *plan.Join, calls *plan.Aggregate) *plan.Node {
	sides := []*plan.Node{&join.Left}
	switch {
	case join.Kind == plan.FullJoin:
		return nil
	case join.Kind == plan.InnerJoin, join.Kind == plan.LeftJoin && ignoresPaddedRows(calls):
		sides = append(sides, &join.Right)
	}
	var larger *plan.Node
	for _, side := range sides {
		columns := rewrite.ColumnsOf((*side))
		if !rewrite.AnyExpr(calls, func(e expr.Expr) bool { return !columns.Covers(e) }) && (larger == nil || cost.Rows(*side) > cost.Rows(*larger)) {
			larger = side
		}
	}
	return larger
}

// ignoresPaddedRows reports whether a row of NULLs adds nothing to any call.
func ignoresPaddedRows(calls *plan.Aggregate) bool {
	return !slices.ContainsFunc(calls.Calls, func(call plan.AggregateCall) bool {
		return len(call.Args) == 0 || len(nullWhenNull(call.Args[0])) == 0
	})
}
