package optimize

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

const (
	// maxSharedAggregates bounds how many different aggregates each one is compared with,
	// and maxSharedNodes the plan under each.
	maxSharedAggregates = 64
	maxSharedNodes      = 100
)

// shareAggregates computes once the aggregates that group the same rows in the
// same way, such as the subqueries for a count and a mean under one filter. Those
// without groups may also differ in filters, which move into their calls.
func (o *optimizer) shareAggregates(root plan.Node) plan.Node {
	var families []*family
	var visit func(place *plan.Node)
	visit = func(place *plan.Node) {
		if aggregate, ok := (*place).(*plan.Aggregate); ok && !o.stopped() && isShareable(aggregate) {
			if slices.ContainsFunc(families, func(f *family) bool { return f.admit(place) }) {
				return
			}
			if len(families) < maxSharedAggregates {
				families = append(families, &family{first: aggregate, calls: len(aggregate.Calls), members: []member{newMember(place, nil)}})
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

func isShareable(aggregate *plan.Aggregate) bool {
	return aggregate.Sets == nil && !rewrite.IsLargerThan(aggregate, maxSharedNodes) && isSelfContained(aggregate)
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

// family is aggregates that differ only in their calls and the filters just below them.
type family struct {
	first   *plan.Aggregate
	members []member
	// calls counts those of all members.
	calls int
}

type member struct {
	place   *plan.Node
	columns []plan.Column
	// calls and conjuncts read the columns of the family's first.
	calls     []plan.AggregateCall
	conjuncts []expr.Expr
}

func newMember(place *plan.Node, m matcher) member {
	aggregate := (*place).(*plan.Aggregate)
	rewrite.Substitute(aggregate, m)
	_, conjuncts := belowFilter(aggregate)
	return member{place, aggregate.Columns(), aggregate.Calls, rewrite.SubstituteAll(conjuncts, m)}
}

func belowFilter(aggregate *plan.Aggregate) (rows plan.Node, conjuncts []expr.Expr) {
	if filter, ok := aggregate.Input.(*plan.Filter); ok {
		return filter.Input, expr.Conjuncts(filter.Predicate)
	}
	return aggregate.Input, nil
}

func (f *family) admit(place *plan.Node) bool {
	other, m := (*place).(*plan.Aggregate), matcher{}
	if f.calls+len(other.Calls) > maxStagedCalls || len(f.members) == maxStagedCalls {
		return false
	}
	rows, ours := belowFilter(f.first)
	otherRows, theirs := belowFilter(other)
	if !m.same(rows, otherRows) || !slices.EqualFunc(f.first.Groups, other.Groups, m.sameItem) {
		return false
	}
	theirs = rewrite.SubstituteAll(theirs, m)
	_, onlyOurs := rewrite.Partition(ours, memberOf(theirs))
	_, onlyTheirs := rewrite.Partition(theirs, memberOf(ours))
	if differing := append(onlyOurs, onlyTheirs...); differing != nil {
		// Without a filter, an aggregate may be answered from the log.
		if len(other.Groups) > 0 || ours == nil || theirs == nil || !testSingleTables(rows, differing) {
			return false
		}
	}
	f.members = append(f.members, newMember(place, m))
	f.calls += len(other.Calls)
	return true
}

// testSingleTables reports whether each predicate reads one scan, so that none is a condition of a join.
func testSingleTables(rows plan.Node, predicates []expr.Expr) bool {
	plan.Walk(rows, func(node plan.Node) bool {
		if _, isScan := node.(*plan.Scan); isScan {
			_, predicates = rewrite.Partition(predicates, rewrite.ColumnsOf(node).Covers)
		}
		return true
	})
	return len(predicates) == 0
}

// share makes a family's members read one aggregate, and returns the With, yet without a body, that defines it.
func (o *optimizer) share(f *family) *plan.With {
	with := &plan.With{ID: o.ids.NewCTE(), Name: "shared", Materialized: true}
	shared, groups := f.first, f.first.Groups
	shared.Groups, shared.Calls = nil, nil
	for _, group := range groups {
		o.addGroup(shared, group.Name, group.Expr)
	}
	rows, common := belowFilter(shared)
	for _, m := range f.members {
		common, _ = rewrite.Partition(common, memberOf(m.conjuncts))
	}
	var wanted []expr.Expr
	for _, m := range f.members {
		_, own := rewrite.Partition(m.conjuncts, memberOf(common))
		scan := rewrite.ScanOf(with.ID, with.Name, m.columns)
		for i, call := range m.calls {
			call.Filter = rewrite.Conjunction(expr.AllOf(own...), call.Filter)
			scan.Positions[len(groups)+i] = o.addCall(shared, call)
		}
		wanted = append(wanted, expr.AllOf(own...))
		*m.place = scan
	}
	shared.Input = rewrite.Filtered(rows, append(common, expr.Fold(nil, expr.AnyOf(rewrite.Unique(wanted)...)))...)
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
