package optimize

import (
	"maps"
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// marksToSemiJoins turns a filter on a mark into a semi or anti join. NOT IN
// stays a mark, since a NULL on either side makes it unknown rather than true.
func (o *optimizer) marksToSemiJoins(root plan.Node) plan.Node {
	return o.bottomUp(root, func(node plan.Node) plan.Node {
		filter, join, ok := asFilteredJoin(node, plan.MarkJoin)
		if !ok {
			return node
		}
		conjuncts := expr.Conjuncts(filter.Predicate)
		for i, conjunct := range conjuncts {
			switch {
			case expr.Equal(conjunct, join.Mark.Ref()):
				join.Kind = plan.SemiJoin
			case expr.Equal(conjunct, &expr.Not{Arg: join.Mark.Ref()}) && join.Test == nil:
				join.Kind = plan.AntiJoin
			default:
				continue
			}
			mark := plan.Item{Column: join.Mark, Expr: expr.Bool(join.Kind == plan.SemiJoin)}
			join.Condition = rewrite.Conjunction(join.Condition, join.Test)
			join.Test = nil
			join.Mark = plan.Column{}
			return rewrite.Filtered(rewrite.Extended(join, mark), slices.Delete(conjuncts, i, i+1)...)
		}
		return node
	})
}

// simplifyOuterJoins drops the NULL-padded rows of a join when a predicate above
// would, and the check of a single join that cannot match twice.
func (o *optimizer) simplifyOuterJoins(root plan.Node) plan.Node {
	simplifier{o, rewrite.NewOrigins(root)}.below(root, rewrite.ColumnSet{})
	return o.bottomUp(root, o.keepOnlyUnmatched)
}

// keepOnlyUnmatched turns a left join into an anti join under a filter that no matched row passes.
func (o *optimizer) keepOnlyUnmatched(node plan.Node) plan.Node {
	filter, join, ok := asFilteredJoin(node, plan.LeftJoin)
	if !ok {
		return node
	}
	right := rewrite.ColumnsOf(join.Right)
	notNullIfMatched := rewrite.UntrueWhenNull(join.Condition)
	tests, rest := rewrite.Partition(expr.Conjuncts(filter.Predicate), func(e expr.Expr) bool {
		test, ok := e.(*expr.IsNull)
		if !ok || test.Negated {
			return false
		}
		column, ok := test.Arg.(*expr.Column)
		return ok && right[column.ID] && notNullIfMatched[column.ID]
	})
	if tests == nil {
		return node
	}
	// The NULLs take over the right side's column IDs.
	columns := join.Right.Columns()
	join.Right = rewrite.Clone(join.Right, o.ids)
	rewrite.Substitute(join, rewrite.Renaming(columns, join.Right.Columns()))
	padding := plan.PassThrough(columns)
	for i := range padding {
		padding[i].Expr = expr.Null(padding[i].Type)
	}
	join.Kind = plan.AntiJoin
	return rewrite.Filtered(rewrite.Extended(join, padding...), rest...)
}

func asFilteredJoin(node plan.Node, kind plan.JoinKind) (filter *plan.Filter, join *plan.Join, ok bool) {
	filter, ok = node.(*plan.Filter)
	if ok {
		join, ok = filter.Input.(*plan.Join)
	}
	return filter, join, ok && join.Kind == kind
}

type simplifier struct {
	*optimizer
	origins *rewrite.Origins
}

// below is given the columns in which a NULL gets a row of the node dropped, and leaves them as they were.
func (s simplifier) below(node plan.Node, rejected rewrite.ColumnSet) {
	if s.stopped() {
		return
	}
	switch node := node.(type) {
	case *plan.Filter:
		s.belowPredicate(node.Input, rejected, node.Predicate)
	case *plan.Join:
		s.simplifyJoin(node, rejected)
		sides := filterableSides(node)
		for _, side := range []plan.Node{node.Left, node.Right} {
			switch {
			case (node.Kind == plan.SingleJoin || node.Kind.IsAsOf()) && side == node.Right:
				// Dropping rows there could hide a second match, or the nearest.
				s.below(side, rewrite.ColumnSet{})
			case slices.Contains(sides, side):
				s.belowPredicate(side, rejected, node.Condition)
			default:
				s.below(side, rejected)
			}
		}
	default:
		below := rewrite.ColumnSet{}
		if len(rejected) > 0 {
			for _, item := range passableItems(node) {
				if rejected[item.ID] {
					maps.Copy(below, rewrite.NullWhenNull(item.Expr))
				}
			}
		}
		for _, input := range node.Inputs() {
			s.below(*input, below)
		}
	}
}

func (s simplifier) belowPredicate(node plan.Node, rejected rewrite.ColumnSet, predicate expr.Expr) {
	added := rewrite.UntrueWhenNull(predicate)
	maps.DeleteFunc(added, func(id expr.ColumnID, _ bool) bool { return rejected[id] })
	maps.Copy(rejected, added)
	s.below(node, rejected)
	for id := range added {
		delete(rejected, id)
	}
}

func (s simplifier) simplifyJoin(join *plan.Join, rejected rewrite.ColumnSet) {
	rejects := func(side plan.Node) bool {
		return len(rejected) > 0 && slices.ContainsFunc(side.Columns(), func(c plan.Column) bool { return rejected[c.ID] })
	}
	if join.Kind == plan.SingleJoin && matchesAtMostOnce(join, s.origins) {
		join.Kind = plan.LeftJoin
	}
	if join.Kind == plan.FullJoin && (rejects(join.Left) || rejects(join.Right)) {
		if !rejects(join.Left) {
			join.Mirror()
		}
		join.Kind = plan.LeftJoin
	}
	if join.Kind == plan.AsOfLeftJoin && rejects(join.Right) {
		join.Kind = plan.AsOfJoin
	}
	if join.Kind == plan.LeftJoin && (rejects(join.Right) || join.Condition == nil && rewrite.HasOneRow(join.Right)) {
		join.Kind = plan.InnerJoin
	}
}

// matchesAtMostOnce reports whether no left row can have two matches.
func matchesAtMostOnce(join *plan.Join, origins *rewrite.Origins) bool {
	keys, _ := origins.SplitKeys(join)
	equated := rewrite.ColumnSet{}
	for _, key := range keys {
		if column, ok := key.Right.(*expr.Column); ok {
			equated[column.ID] = true
		}
	}
	return isUniqueOn(join.Right, equated)
}

// isUniqueOn reports whether no two rows of a node agree in the columns.
func isUniqueOn(node plan.Node, columns rewrite.ColumnSet) bool {
	switch node := node.(type) {
	case *plan.Aggregate:
		return node.Sets == nil && !slices.ContainsFunc(node.Groups, func(group plan.Item) bool { return !columns[group.ID] })
	case *plan.Project:
		sources := rewrite.ColumnSet{}
		for _, item := range node.Items {
			if source, ok := item.Expr.(*expr.Column); ok && columns[item.ID] {
				sources[source.ID] = true
			}
		}
		return isUniqueOn(node.Input, sources)
	case *plan.Limit:
		count, _, ok := constantBounds(node)
		return ok && count <= 1 || isUniqueOn(node.Input, columns)
	case *plan.Filter, *plan.Count, *plan.Sort, *plan.Window:
		return isUniqueOn(*node.Inputs()[0], columns)
	}
	return rewrite.HasOneRow(node)
}

// splitJoinKeys moves the equalities between a join's sides to where a hash join looks for them.
func (o *optimizer) splitJoinKeys(root plan.Node) plan.Node {
	origins := rewrite.NewOrigins(root)
	o.walk(root, func(node plan.Node) bool {
		if join, ok := node.(*plan.Join); ok {
			keys, rest := origins.SplitKeys(join)
			join.Keys = append(join.Keys, keys...)
			join.Condition = rewrite.Conjunction(rest...)
			orientTest(join, origins)
		}
		return true
	})
	return root
}

// orientTest puts the left side's operand first in a mark join's equality.
func orientTest(join *plan.Join, origins *rewrite.Origins) {
	if join.Test == nil {
		return
	}
	if key, ok := rewrite.AsKey(join.Test, origins.Of(join.Left), origins.Of(join.Right)); ok {
		join.Test = expr.WithChildren(join.Test, []expr.Expr{key.Left, key.Right})
	}
}

// chooseBuildSides puts the smaller side on the right, which is the one held in memory.
func (o *optimizer) chooseBuildSides(root plan.Node) plan.Node {
	o.walk(root, func(node plan.Node) bool {
		join, ok := node.(*plan.Join)
		if ok && join.Left.Estimated().EstimatedRows < join.Right.Estimated().EstimatedRows {
			join.Mirror()
		}
		return true
	})
	return root
}
