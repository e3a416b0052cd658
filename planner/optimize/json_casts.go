package optimize

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/builtin/jsonfn"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// liftCasts moves a cast to JSON from a Project into the accesses above it, if they are all that reads
// it. One of them has to read every row, so that an invalid document fails as it would have.
func liftCasts(node plan.Node) {
	switch n := node.(type) {
	case *plan.Project:
	case *plan.Aggregate:
		if n.Sets != nil || slices.ContainsFunc(n.Calls, func(call plan.AggregateCall) bool { return call.Filter != nil }) {
			return
		}
	default:
		return
	}
	input := node.Inputs()[0]
	project, ok := (*input).(*plan.Project)
	if !ok {
		return
	}
	var items, sources []plan.Item
	for _, item := range project.Items {
		source, isCast := castColumn(item)
		if !isCast || !isOnlyAccessed(item.Column, node) {
			items = append(items, item)
			continue
		}
		rewrite.Substitute(node, rewrite.Replacements{item.ID: item.Expr})
		sources = append(sources, plan.Item{Column: plan.Column{ID: source.ID, Name: source.Name, Type: source.Typ}, Expr: source})
	}
	for _, source := range sources {
		if !slices.ContainsFunc(items, func(item plan.Item) bool { return item.ID == source.ID }) {
			items = append(items, source)
		}
	}
	project.Items = items
	if len(sources) > 0 && onlyRenames(project) {
		rewrite.Substitute(node, rewrite.Definitions(items))
		*input = project.Input
	}
}

// castColumn returns the column that an item casts to json or jsonb.
func castColumn(item plan.Item) (*expr.Column, bool) {
	cast, ok := item.Expr.(*expr.Cast)
	if !ok || cast.To.Kind != vector.JSON {
		return nil, false
	}
	source, ok := cast.Arg.(*expr.Column)
	return source, ok && (source.Typ.Kind == vector.String || source.Typ.Kind == vector.JSON)
}

func isOnlyAccessed(column plan.Column, node plan.Node) bool {
	isColumn := func(e expr.Expr) bool { return expr.Equal(e, column.Ref()) }
	var always, otherwise bool
	for _, e := range node.Exprs() {
		always = always || slices.ContainsFunc(alwaysRead(nil, *e), isColumn)
		expr.Walk(*e, func(e expr.Expr) bool {
			otherwise = otherwise || isColumn(e)
			a, ok := jsonfn.AccessOf(e)
			return !ok || !isColumn(a.Document)
		})
	}
	return always && !otherwise
}
