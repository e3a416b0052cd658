package decorrelate

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// bindAggregate groups by the bindings too. An aggregate without groups yields a
// row even for no input, so those rows are put back from the domain.
func (s *subquery) bindAggregate(node *plan.Aggregate) bound {
	isScalar := rewrite.IsScalarAggregate(node)
	var emptySets [][]expr.Expr
	for i, set := range node.Sets {
		if len(set) == 0 {
			emptySets = append(emptySets, []expr.Expr{expr.Const(vector.IntValue(node.SetIndex.Type, int64(i)))})
		}
	}
	grouped := s.groupByBindings(node)
	if !isScalar && emptySets == nil {
		return grouped
	}
	domain := s.domain()
	if isScalar {
		return bound{s.restoreEmptyGroups(domain.node, s.match(domain.bindings, grouped.bindings), node), domain.bindings}
	}
	return s.restoreEmptySets(domain, emptySets, grouped)
}

func (s *subquery) groupByBindings(node *plan.Aggregate) bound {
	inputs := s.bindInput(node)
	bindings := rewrite.Fresh(s.ids, inputs)
	for i, binding := range bindings {
		for j, set := range node.Sets {
			node.Sets[j] = append(slices.Clip(set), len(node.Groups))
		}
		node.Groups = append(slices.Clip(node.Groups), plan.Item{Column: binding, Expr: inputs[i].Ref()})
	}
	return bound{node, bindings}
}

// restoreEmptyGroups yields each left row with its group's results, or with those of no rows.
func (s *subquery) restoreEmptyGroups(left plan.Node, match expr.Expr, grouped *plan.Aggregate) plan.Node {
	results := s.resultsOrEmpty(grouped)
	join := &plan.Join{Kind: plan.LeftJoin, Left: left, Right: grouped, Condition: match}
	return &plan.Project{Input: join, Items: append(plan.PassThrough(left.Columns()), results...)}
}

// resultsOrEmpty returns items that take over the calls' columns above an outer join.
func (s *subquery) resultsOrEmpty(grouped *plan.Aggregate) []plan.Item {
	items := make([]plan.Item, len(grouped.Calls))
	for i := range grouped.Calls {
		call := &grouped.Calls[i]
		items[i] = plan.Item{Column: call.Column, Expr: call.Ref()}
		// An aggregate that has a value for no rows, as count has, is never NULL.
		if empty := call.Function.Empty(); !empty.Null {
			call.Column = s.ids.NewColumn(call.Name, call.Type)
			items[i].Expr = &expr.Coalesce{Args: []expr.Expr{call.Ref(), expr.Const(empty)}}
		}
	}
	return items
}

// restoreEmptySets adds the rows of the empty grouping sets for the values that have no input.
func (s *subquery) restoreEmptySets(domain bound, emptySets [][]expr.Expr, grouped bound) bound {
	node := grouped.node.(*plan.Aggregate)
	setIndex := node.SetIndex
	indexes := rewrite.Fresh(s.ids, []plan.Column{setIndex, setIndex})
	node.SetIndex = indexes[0]
	present := append(slices.Clip(grouped.bindings), indexes[0])
	wanted := append(slices.Clip(domain.bindings), indexes[1])
	merged := s.either(present, wanted)
	merged[len(merged)-1].Column = setIndex
	project := &plan.Project{
		Items: slices.Concat(merged, plan.PassThrough(node.Columns()[:len(node.Groups)]), s.resultsOrEmpty(node)),
		Input: &plan.Join{
			Kind: plan.FullJoin, Left: node, Condition: equate(expr.NotDistinct, present, wanted),
			Right: &plan.Join{Kind: plan.InnerJoin, Left: domain.node, Right: &plan.Values{Output: indexes[1:], Rows: emptySets}},
		},
	}
	return bound{project, project.Columns()[:len(s.outer)]}
}

// bindLimit numbers the rows of each binding, and filters on the number.
func (s *subquery) bindLimit(limit *plan.Limit) bound {
	order := takeOrder(&limit.Input)
	numbering := &plan.Window{Input: limit.Input, OrderBy: order}
	bindings := s.bindInput(numbering)
	rewrite.Substitute(limit, rewrite.Renaming(s.outer, bindings))
	result := numbering.Input
	for _, side := range []struct {
		op    expr.CompareOp
		value expr.Expr
	}{{expr.Gt, limit.Offset}, {expr.Le, limit.Count}} {
		if side.value == nil {
			continue
		}
		number := s.rowNumber()
		window := &plan.Window{Input: result, PartitionBy: plan.Refs(bindings), OrderBy: order, Calls: []plan.WindowCall{number}}
		result = rewrite.Filtered(window, s.withinLimit(side.op, number.Ref(), side.value))
		order = []plan.SortKey{{Expr: number.Ref()}}
	}
	if len(numbering.OrderBy) > 0 {
		// An aggregate above may rely on the order, as array_agg does.
		result = &plan.Sort{Input: result, Keys: order}
	}
	return bound{result, bindings}
}

// withinLimit compares a row's number with a limit or offset, where NULL means none.
func (s *subquery) withinLimit(op expr.CompareOp, number, limit expr.Expr) expr.Expr {
	within := &expr.Compare{Op: op, Left: number, Right: limit}
	if value, ok := expr.ValueOf(limit); ok && !value.Null {
		if value.Int < 0 {
			s.fail(sqlerr.New(sqlerr.InvalidRowCountInLimit, "LIMIT and OFFSET must not be negative"))
		}
		return within
	}
	return &expr.Coalesce{Args: []expr.Expr{within, expr.Bool(true)}}
}

// takeOrder removes the Sort that orders a node's rows, and returns its keys as expressions of that node's columns.
func takeOrder(node *plan.Node) []plan.SortKey {
	switch n := (*node).(type) {
	case *plan.Sort:
		*node = n.Input
		return n.Keys
	case *plan.Project:
		keys := takeOrder(&n.Input)
		read := rewrite.ColumnSet{}
		yielded := rewrite.ColumnsOf(n)
		read.AddRead(&plan.Sort{Keys: keys})
		missing, _ := rewrite.Partition(n.Input.Columns(), func(c plan.Column) bool { return read[c.ID] && !yielded[c.ID] })
		n.Items = append(slices.Clip(n.Items), plan.PassThrough(missing)...)
		return keys
	}
	return nil
}

func (s *subquery) rowNumber() plan.WindowCall {
	function, err := aggregate.Resolve("row_number")
	s.fail(err)
	return plan.WindowCall{
		Column:   s.ids.NewColumn("row_number", vector.Int64Type),
		Function: function,
		Frame:    plan.Frame{Unit: plan.RowsFrame, Start: plan.FrameBound{Kind: plan.UnboundedPreceding}, End: plan.FrameBound{Kind: plan.CurrentRow}},
	}
}
