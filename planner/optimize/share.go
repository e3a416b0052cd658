package optimize

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// maxSharedAggregates bounds how many different aggregates each one is compared with.
const maxSharedAggregates = 64

// shareAggregates computes once the aggregates that group the same rows in the
// same way, such as the subqueries for a count and a mean under one filter.
func (o *optimizer) shareAggregates(root plan.Node) plan.Node {
	var families []*family
	var visit func(place *plan.Node)
	visit = func(place *plan.Node) {
		if aggregate, ok := (*place).(*plan.Aggregate); ok && aggregate.Sets == nil && isSelfContained(aggregate) {
			if slices.ContainsFunc(families, func(f *family) bool { return f.admit(place) }) {
				return
			}
			if len(families) < maxSharedAggregates {
				families = append(families, &family{first: aggregate, members: []member{{place, aggregate.Columns(), aggregate.Calls}}})
			}
		}
		for _, input := range (*place).Inputs() {
			visit(input)
		}
	}
	visit(&root)
	// A smaller aggregate may lie within a larger one, so it is defined further out.
	slices.SortStableFunc(families, func(a, b *family) int { return height(b.first) - height(a.first) })
	for _, f := range families {
		if len(f.members) > 1 {
			with := o.share(f)
			with.Body, root = root, with
		}
	}
	return rewrite.Pinned(root)
}

func height(node plan.Node) (levels int) {
	for _, input := range node.Inputs() {
		levels = max(levels, height(*input))
	}
	return levels + 1
}

// isSelfContained reports whether a plan can be computed anywhere, unnoticed.
func isSelfContained(root plan.Node) bool {
	read, made := rewrite.ColumnSet{}, rewrite.ColumnSet{}
	bound := rewrite.AnyNode(root, func(node plan.Node) bool {
		read.AddRead(node)
		switch node := node.(type) {
		case *plan.Scan, *plan.Project, *plan.Aggregate:
			for _, c := range node.Columns() {
				made[c.ID] = true
			}
		case *plan.Filter:
		case *plan.Join:
			if node.Kind != plan.InnerJoin && node.Kind != plan.LeftJoin || node.Dependent {
				return true
			}
		default:
			return true
		}
		return rewrite.AnyExpr(node, func(e expr.Expr) bool { return !rewrite.IsHarmless(e) })
	})
	for id := range read {
		bound = bound || !made[id]
	}
	return !bound
}

// family is aggregates that differ only in their calls.
type family struct {
	first   *plan.Aggregate
	members []member
}

type member struct {
	place *plan.Node
	columns []plan.Column
	// calls read the columns of the family's first.
	calls []plan.AggregateCall
}

func (f *family) admit(place *plan.Node) bool {
	other, m := (*place).(*plan.Aggregate), matcher{}
	if !m.same(f.first.Input, other.Input) || !slices.EqualFunc(f.first.Groups, other.Groups, m.sameItem) {
		return false
	}
	rewrite.Substitute(other, m)
	f.members = append(f.members, member{place, other.Columns(), other.Calls})
	return true
}

// share makes a family's members read one aggregate, and returns the With, yet without a body, that defines it.
func (o *optimizer) share(f *family) *plan.With {
	with := &plan.With{ID: o.ids.NewCTE(), Name: "shared", Materialized: true}
	shared := f.first
	shared.Calls = nil
	for i, group := range shared.Groups {
		shared.Groups[i].Column = o.ids.NewColumn(group.Name, group.Type)
	}
	for _, m := range f.members {
		scan := &plan.CTEScan{ID: with.ID, Name: with.Name, Output: m.columns}
		for i := range shared.Groups {
			scan.Positions = append(scan.Positions, i)
		}
		for _, call := range m.calls {
			i := slices.IndexFunc(shared.Calls, func(known plan.AggregateCall) bool { return matcher{}.sameCall(known, call) })
			if i < 0 {
				call.Column = o.ids.NewColumn(call.Name, call.Type)
				i, shared.Calls = len(shared.Calls), append(shared.Calls, call)
			}
			scan.Positions = append(scan.Positions, len(shared.Groups)+i)
		}
		*m.place = scan
	}
	with.Definition = rewrite.Pinned(shared)
	return with
}


// matcher compares two plans. It maps the columns of the second to those of the first as it meets them.
type matcher rewrite.Replacements

func (m matcher) same(a, b plan.Node) bool {
	if !slices.EqualFunc(a.Inputs(), b.Inputs(), func(a, b *plan.Node) bool { return m.same(*a, *b) }) || !m.sameOperator(a, b) {
		return false
	}
	ours, theirs := a.Columns(), b.Columns()
	for i, c := range theirs {
		m[c.ID] = ours[i].Ref()
	}
	return true
}

func (m matcher) sameOperator(a, b plan.Node) bool {
	switch a := a.(type) {
	case *plan.Scan:
		b, ok := b.(*plan.Scan)
		return ok && sameTable(a.Source, b.Source) && len(a.Filters)+len(b.Filters) == 0 &&
			slices.EqualFunc(a.Output, b.Output, func(a, b plan.ScanColumn) bool { return a.Field == b.Field })
	case *plan.Filter:
		b, ok := b.(*plan.Filter)
		return ok && m.sameExpr(a.Predicate, b.Predicate)
	case *plan.Project:
		b, ok := b.(*plan.Project)
		return ok && slices.EqualFunc(a.Items, b.Items, m.sameItem)
	case *plan.Join:
		b, ok := b.(*plan.Join)
		return ok && a.Kind == b.Kind && m.sameExpr(a.Condition, b.Condition)
	case *plan.Aggregate:
		b, ok := b.(*plan.Aggregate)
		return ok && a.Sets == nil && b.Sets == nil && slices.EqualFunc(a.Groups, b.Groups, m.sameItem) && slices.EqualFunc(a.Calls, b.Calls, m.sameCall)
	}
	return false
}

func sameTable(a, b plan.Source) bool {
	first, firstOK := a.(*plan.DeltaTable)
	second, secondOK := b.(*plan.DeltaTable)
	return firstOK && secondOK && first.Snapshot == second.Snapshot && first.Files == nil && second.Files == nil
}

func (m matcher) sameExpr(a, b expr.Expr) bool {
	return a == nil && b == nil || b != nil && expr.Equal(a, expr.Substitute(b, m))
}

func (m matcher) sameItem(a, b plan.Item) bool { return m.sameExpr(a.Expr, b.Expr) }

func (m matcher) sameCall(a, b plan.AggregateCall) bool {
	return a.Function.Equal(b.Function) && a.Distinct == b.Distinct && len(a.OrderBy)+len(b.OrderBy) == 0 &&
		slices.EqualFunc(a.Args, b.Args, m.sameExpr) && m.sameExpr(a.Filter, b.Filter)
}
