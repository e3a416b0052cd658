package rewrite

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/plan"
)

// Origins tells in constant time which input a column comes from, where listing
// the columns under each join of a chain would take the square of its length.
//
// Nodes are numbered inputs first, so each has a span of numbers under it, and a
// column has the number of the first node that yields it. A column that can be
// read above a node comes out of that node exactly if its number is in the span.
// That stays true of a node until the nodes under it are changed. A node that
// was not in the plan has its columns listed, as does every node for nil Origins.
type Origins struct {
	numbers map[expr.ColumnID]int32
	spans   map[plan.Node]span
	nodes   int32
}

type span struct{ first, last int32 }

// NewOrigins numbers a plan, or returns nil if it has too few joins to gain from that.
func NewOrigins(root plan.Node) *Origins {
	joins := 0
	if !AnyNode(root, func(node plan.Node) bool {
		if _, ok := node.(*plan.Join); ok {
			joins++
		}
		return joins > 1
	}) {
		return nil
	}
	o := &Origins{numbers: map[expr.ColumnID]int32{}, spans: map[plan.Node]span{}}
	o.number(root)
	return o
}

func (o *Origins) number(node plan.Node) {
	first := o.nodes + 1
	for _, input := range node.Inputs() {
		o.number(*input)
	}
	o.nodes++
	o.spans[node] = span{first, o.nodes}
	switch node := node.(type) {
	case *plan.Filter, *plan.Sort, *plan.TopN, *plan.Limit, *plan.With:
	case *plan.Join:
		if node.Kind == plan.MarkJoin {
			o.note(node.Mark.ID)
		}
	case *plan.Window:
		for _, call := range node.Calls {
			o.note(call.ID)
		}
	default:
		for _, c := range node.Columns() {
			o.note(c.ID)
		}
	}
}

func (o *Origins) note(id expr.ColumnID) {
	if o.numbers[id] == 0 {
		o.numbers[id] = o.nodes
	}
}

// Of returns the columns of a node, for questions about expressions that stand above it.
func (o *Origins) Of(node plan.Node) Side {
	if o != nil {
		if s, ok := o.spans[node]; ok {
			return Side{origins: o, span: s}
		}
	}
	return ColumnsOf(node).Side()
}

// Side is the columns that come from one part of a plan.
type Side struct {
	set     ColumnSet
	origins *Origins
	span
}

// Has reports whether a column is among them.
func (s Side) Has(id expr.ColumnID) bool {
	if s.origins == nil {
		return s.set[id]
	}
	number := s.origins.numbers[id]
	return s.first <= number && number <= s.last
}

// Covers reports whether e reads no other column.
func (s Side) Covers(e expr.Expr) bool {
	return !expr.Contains(e, func(e expr.Expr) bool {
		column, ok := e.(*expr.Column)
		return ok && !s.Has(column.ID)
	})
}

// Touches reports whether e reads one of the columns.
func (s Side) Touches(e expr.Expr) bool {
	return expr.Contains(e, func(e expr.Expr) bool {
		column, ok := e.(*expr.Column)
		return ok && s.Has(column.ID)
	})
}

// Determines reports whether e reads some of the columns, and nothing else that varies.
func (s Side) Determines(e expr.Expr) bool { return s.Touches(e) && s.Covers(e) && !IsVolatile(e) }
