package optimize

import (
	"maps"
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// pushFilters moves each conjunct as near to the scans as it can go.
func (o *optimizer) pushFilters(root plan.Node) plan.Node { return push(root, nil) }

// push returns the rows of a node that pass the predicates, which read only its columns and are not volatile.
func push(node plan.Node, predicates []expr.Expr) plan.Node {
	switch node := node.(type) {
	case *plan.Filter:
		// Correlated conjuncts stay where decorrelation finds them.
		free, fixed := takeCovered(expr.Conjuncts(node.Predicate), rewrite.ColumnsOf(node.Input))
		return rewrite.Filtered(push(node.Input, append(free, predicates...)), fixed...)
	case *plan.Scan:
		node.Filters = rewrite.Unique(slices.Concat(node.Filters, predicates))
		return node
	case *plan.Join:
		return pushIntoJoin(node, predicates)
	case *plan.SetOp:
		return pushIntoBranches(node, predicates)
	case *plan.With:
		node.Definition, node.Body = push(node.Definition, nil), push(node.Body, predicates)
		return node
	}
	var below, above []expr.Expr
	if len(predicates) > 0 {
		below, above = divide(node, predicates)
	}
	for _, input := range node.Inputs() {
		*input = push(*input, below)
	}
	return rewrite.Filtered(node, above...)
}

// divide splits predicates into those that a node's input can apply, rewritten for it, and the rest.
func divide(node plan.Node, predicates []expr.Expr) (below, above []expr.Expr) {
	passable := passableItems(node)
	if passable == nil {
		return nil, predicates
	}
	definitions := rewrite.Definitions(passable)
	columns := rewrite.ColumnSet{}
	input := rewrite.ColumnsOf((*node.Inputs()[0]))
	for _, item := range passable {
		columns[item.ID] = input.Covers(item.Expr) && !rewrite.IsVolatile(item.Expr)
	}
	below, above = rewrite.Partition(predicates, func(e expr.Expr) bool { return columns.Covers(e) && rewrite.GrowsLittle(e, definitions) })
	return rewrite.SubstituteAll(below, definitions), above
}

// passableItems lists the columns on which filtering before a node is the same as filtering after it.
func passableItems(node plan.Node) []plan.Item {
	switch node := node.(type) {
	case *plan.Project:
		return node.Items
	case *plan.Sort, *plan.Count:
		return plan.PassThrough(node.Columns())
	case *plan.Unnest:
		return plan.PassThrough(node.Input.Columns())
	case *plan.Aggregate:
		// A group that some set leaves out is NULL in that set's rows.
		var items []plan.Item
		for i, group := range node.Groups {
			if !slices.ContainsFunc(node.Sets, func(set []int) bool { return !slices.Contains(set, i) }) {
				items = append(items, group)
			}
		}
		return items
	case *plan.Window:
		var items []plan.Item
		for _, e := range node.PartitionBy {
			if column, ok := e.(*expr.Column); ok {
				items = append(items, plan.Item{Column: plan.Column{ID: column.ID}, Expr: e})
			}
		}
		return items
	}
	return nil
}

func pushIntoBranches(node *plan.SetOp, predicates []expr.Expr) plan.Node {
	// INTERSECT and EXCEPT drop rows on which a predicate could fail, and match values that it could tell apart.
	spelled, _ := rewrite.Partition(node.Output, func(c plan.Column) bool { return rewrite.HasSpellings(c.Type) })
	below, above := rewrite.Partition(predicates, func(e expr.Expr) bool {
		return node.Kind == plan.Union || !expr.CanFail(e) && !rewrite.SetOf(spelled).Touches(e)
	})
	for i, branch := range node.Branches {
		renaming := rewrite.Renaming(node.Output, branch.Columns())
		node.Branches[i] = pushUnderPin(branch, rewrite.SubstituteAll(below, renaming))
	}
	return rewrite.Filtered(node, above...)
}

// pushUnderPin is push for a node whose columns are taken by position.
func pushUnderPin(node plan.Node, predicates []expr.Expr) plan.Node {
	return rewrite.Pinned(push(node, predicates))
}

func pushIntoJoin(join *plan.Join, where []expr.Expr) plan.Node {
	on := expr.Conjuncts(join.Condition)
	if len(on)+len(where) == 0 {
		join.Left, join.Right = push(join.Left, nil), push(join.Right, nil)
		return join
	}
	if join.Kind == plan.InnerJoin {
		on = append(on, where...)
		where = nil
	}
	var left, right, whereLeft []expr.Expr
	leftColumns, rightColumns := rewrite.ColumnsOf(join.Left), rewrite.ColumnsOf(join.Right)
	// A condition may filter a side whose unmatched rows are dropped anyway.
	if join.Kind == plan.InnerJoin || join.Kind == plan.SemiJoin {
		left, on = takeCovered(on, leftColumns)
	}
	if join.Kind != plan.FullJoin {
		right, on = takeCovered(on, rightColumns)
		whereLeft, where = takeCovered(where, leftColumns)
	}
	if join.Kind == plan.InnerJoin {
		// Correlated conjuncts go above, where decorrelation can lift them.
		maps.Copy(leftColumns, rightColumns)
		on, where = rewrite.Partition(on, leftColumns.Covers)
	}
	join.Left, join.Right = push(join.Left, append(left, whereLeft...)), push(join.Right, right)
	join.Condition = rewrite.Conjunction(on...)
	return rewrite.Filtered(join, where...)
}

func takeCovered(predicates []expr.Expr, columns rewrite.ColumnSet) (covered, rest []expr.Expr) {
	return rewrite.Partition(predicates, func(e expr.Expr) bool { return columns.Covers(e) && !rewrite.IsVolatile(e) })
}
