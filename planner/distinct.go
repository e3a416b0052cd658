package planner

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// distinct removes the duplicates of a projected output.
func (b *Binder) distinct(out *output, orderBy []sql.OrderItem) error {
	node := plan.Distinct(out.node, b.IDs)
	groups := map[expr.ColumnID]expr.Expr{}
	for i, c := range out.columns {
		if err := comparableType(c.value.Type(), "equality"); err != nil {
			return err
		}
		groups[c.value.(*expr.Column).ID] = node.Groups[i].Ref()
		c.value = node.Groups[i].Ref()
	}
	for i, key := range out.order {
		out.order[i].Expr = groups[key.Expr.(*expr.Column).ID]
		if out.order[i].Expr == nil {
			return at(sqlerr.New(sqlerr.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list"), orderBy[i].Expr)
		}
	}
	out.node = node
	return nil
}

// projectDistinctOn computes an output with DISTINCT ON. As in PostgreSQL, a sorted query
// expands its set-returning calls only for the rows that it keeps, unless a key has one.
func (b *Binder) projectDistinctOn(out *output, input plan.Node, keys []expr.Expr) error {
	hasSet := func(e expr.Expr) bool { return expr.Contains(e, returnsSet) }
	sortsBySet := slices.ContainsFunc(out.order, func(key plan.SortKey) bool { return hasSet(key.Expr) })
	if out.order == nil || sortsBySet || slices.ContainsFunc(keys, hasSet) || !slices.ContainsFunc(valuesOf(out.columns), hasSet) {
		b.project(out, input, pointers(keys)...)
		return b.distinctOn(out, keys)
	}
	early := &output{order: out.order}
	for _, c := range out.columns {
		if !hasSet(c.value) {
			early.columns = append(early.columns, c)
		}
	}
	project := b.project(early, input, pointers(keys)...)
	project.Items = append(project.Items, plan.PassThrough(project.Input.Columns())...)
	if err := b.distinctOn(early, keys); err != nil {
		return err
	}
	b.project(out, early.node)
	return nil
}

// distinctOn keeps, for each value of the keys, the row that comes first in the output's order.
func (b *Binder) distinctOn(out *output, keys []expr.Expr) error {
	window := &plan.Window{Input: out.node, PartitionBy: keys}
	unsorted := slices.Clone(keys)
	for _, key := range out.order {
		isKey := func(e expr.Expr) bool { return expr.Equal(e, key.Expr) }
		switch {
		case slices.ContainsFunc(keys, isKey):
			unsorted = slices.DeleteFunc(unsorted, isKey)
		case len(unsorted) > 0:
			return sqlerr.New(sqlerr.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
		default:
			window.OrderBy = append(window.OrderBy, key)
		}
	}
	number, err := b.RankRows("row_number", window)
	if err != nil {
		return err
	}
	isFirst, err := expr.NewCompare(expr.Eq, number, integer(1))
	out.node = &plan.Filter{Input: window, Predicate: isFirst}
	return err
}
