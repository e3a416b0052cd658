package sparksql

import (
	"cmp"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// call spells a function with whatever follows it: its FILTER or its OVER.
func (s *Statement) call(function *aggregate.Function, args []expr.Expr, distinct bool, suffix string) string {
	applied := func(name string) string {
		inside := s.f.List(args...)
		if function.Window == aggregate.NotWindow {
			inside = cmp.Or(inside, "*")
		}
		return name + "(" + map[bool]string{true: "DISTINCT "}[distinct] + inside + ")" + suffix
	}
	switch {
	case function.Spark == "":
		return s.f.Refuse("function %s", function.Name)
	case function.Summary == aggregate.Mean && function.Result.Kind == vector.Decimal:
		// Spark's own keeps only four more places.
		return s.f.quotient(applied("sum"), applied("count"), 0, function.Result)
	}
	return s.f.CastTo(applied(function.Spark), function.Result)
}

func (s *Statement) aggregate(n *plan.Aggregate) string {
	if n.Sets != nil {
		return s.f.Refuse("grouping sets")
	}
	calls := joined(n.Calls, func(c plan.AggregateCall) string {
		filter := ""
		if c.Filter != nil {
			filter = " FILTER (WHERE " + s.Expr(c.Filter) + ")"
		}
		if len(c.OrderBy) > 0 && c.Function.OrderSensitive {
			s.f.Refuse("an ordered aggregate")
		}
		return s.as(s.call(c.Function, c.Args, c.Distinct, filter), c.Column)
	})
	if len(n.Groups) == 0 {
		return selecting(cmp.Or(calls, "count(*)")) + s.from(n.Input)
	}
	groups := s.ColumnList(n.Columns()[:len(n.Groups)])
	return selecting(groups, calls) + " FROM (SELECT *, " + s.items(n.Groups) + s.from(n.Input) + ") GROUP BY " + groups
}

func (s *Statement) window(n *plan.Window) string {
	over := " OVER ("
	if len(n.PartitionBy) > 0 {
		over += "PARTITION BY " + s.f.List(n.PartitionBy...)
	}
	// Spark wants an order for ranks and frames; a constant one makes all rows peers.
	over += cmp.Or(s.orderBy(n.OrderBy), " ORDER BY NULL")
	calls := joined(n.Calls, func(c plan.WindowCall) string {
		if c.Distinct || c.IgnoreNulls || c.Filter != nil {
			s.f.Refuse("DISTINCT, FILTER or IGNORE NULLS in a window")
		}
		frame := ""
		if !c.Function.Window.IgnoresFrame() {
			frame = s.frame(c.Frame)
		}
		return s.as(s.call(c.Function, c.Args, false, over+frame+")"), c.Column)
	})
	return selecting("*", calls) + s.from(n.Input)
}

var boundKeywords = [...]string{"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING", "UNBOUNDED FOLLOWING"}

func (s *Statement) frame(frame plan.Frame) string {
	hasOffset := frame.Start.Offset != nil || frame.End.Offset != nil
	if frame.Exclude != plan.ExcludeNone || frame.Unit == plan.GroupsFrame || frame.Unit == plan.RangeFrame && hasOffset {
		return s.f.Refuse("a window frame with EXCLUDE, GROUPS or a RANGE offset")
	}
	unit := map[plan.FrameUnit]string{plan.RowsFrame: " ROWS", plan.RangeFrame: " RANGE"}[frame.Unit]
	return unit + " BETWEEN " + s.bound("", frame.Start.Offset) + boundKeywords[frame.Start.Kind] +
		" AND " + s.bound("", frame.End.Offset) + boundKeywords[frame.End.Kind]
}
