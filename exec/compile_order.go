package exec

import (
	"math"
	"slices"

	"github.com/deltasql/deltasql/exec/order"
	"github.com/deltasql/deltasql/exec/transform"
	"github.com/deltasql/deltasql/exec/window"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

func (r *row) addKeys(sortKeys []plan.SortKey) (list []keys.Order) {
	for _, key := range sortKeys {
		list = append(list, keys.Order{Column: r.add(key.Expr), Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	return list
}

func (c *compiler) newSort(n, input plan.Node, sortKeys []plan.SortKey, hints []hint) (*order.Sort, []plan.Column, error) {
	source, columns, row, err := c.carrying(input, hints, exprsOf(n))
	s := &order.Sort{Query: c.query, Profile: c.profile, Order: row.addKeys(sortKeys), Output: keys.Positions(len(columns))}
	s.Input, s.Types = c.evaluate(source, row.exprs), row.types()
	return s, columns, err
}

func (c *compiler) sort(n *plan.Sort, hints []hint) (relation, error) {
	s, columns, err := c.newSort(n, n.Input, n.Keys, hints)
	return relation{columns, s.Produce}, err
}

func (c *compiler) topN(n *plan.TopN) (relation, error) {
	s, columns, err := c.newSort(n, n.Input, n.Keys, nil)
	sorted := s.Produce
	if len(n.Keys) > 0 && n.Count <= order.MaxTop && n.Offset <= order.MaxTop-n.Count {
		sorted = s.Top(int(n.Count + n.Offset))
	}
	return relation{columns, transform.Limit(sorted, n.Count, n.Offset)}, err
}

func (c *compiler) window(n *plan.Window, hints []hint) (relation, error) {
	// Dropping whole partitions changes nothing in the others.
	hints = slices.DeleteFunc(slices.Clone(hints), func(h hint) bool {
		return !slices.ContainsFunc(n.PartitionBy, func(e expr.Expr) bool { return isColumn(e, h.column) })
	})
	source, columns, row, err := c.carrying(n.Input, hints, exprsOf(n))
	if err != nil {
		return relation{}, err
	}
	w := &window.Window{Query: c.query, Profile: c.profile, Carried: len(columns), MaxRank: c.maxRanks[n]}
	w.PartitionBy, w.OrderBy = row.addAll(n.PartitionBy), row.addKeys(n.OrderBy)
	for _, call := range n.Calls {
		compiled := window.Call{IgnoreNulls: call.IgnoreNulls, Unit: call.Frame.Unit, Exclude: call.Frame.Exclude}
		grouped := row.addCall(asAggregate(call))
		compiled.Call, compiled.Positions = grouped.Call, grouped.Positions
		if compiled.Start, err = c.frameBound(row, call.Frame.Start, "starting"); err != nil {
			return relation{}, err
		}
		if compiled.End, err = c.frameBound(row, call.Frame.End, "ending"); err != nil {
			return relation{}, err
		}
		w.Calls, columns = append(w.Calls, compiled), append(columns, call.Column)
	}
	w.Input, w.Types = c.evaluate(source, row.exprs), row.types()
	return relation{columns, w.Produce}, nil
}

// maxRank returns the highest rank that a predicate on a window's output lets
// pass, or 0 if it sets no bound or the window has calls that need the later rows.
func maxRank(n *plan.Window, predicate expr.Expr) int {
	if slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool {
		return call.Function.Window != aggregate.RowNumber && call.Function.Window != aggregate.Rank
	}) {
		return 0
	}
	for _, conjunct := range expr.Conjuncts(predicate) {
		test, ok := conjunct.(*expr.Compare)
		if !ok || test.Op != expr.Le && test.Op != expr.Lt && test.Op != expr.Eq {
			continue
		}
		bound, isConstant := expr.ValueOf(test.Right)
		if isConstant && slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool { return isColumn(test.Left, call.ID) }) {
			return int(bound.Int)
		}
	}
	return 0
}

func (c *compiler) frameBound(r *row, bound plan.FrameBound, which string) (window.Bound, error) {
	compiled := window.Bound{Kind: bound.Kind}
	if bound.Offset == nil {
		return compiled, nil
	}
	offset, err := c.constant(bound.Offset)
	switch {
	case err != nil:
		return compiled, err
	case offset.Null:
		return compiled, sqlerr.New(sqlerr.NullValueNotAllowed, "frame %s offset must not be null", which)
	case offset.Compare(vector.Value{Type: offset.Type}) < 0 || math.IsNaN(offset.Float):
		return compiled, sqlerr.New(sqlerr.InvalidPrecedingOrFollowingSize, "frame %s offset must not be negative", which)
	case bound.Value != nil:
		compiled.Key, compiled.Value = r.add(bound.Key), r.add(bound.Value)
	}
	compiled.Offset = int(min(offset.Int, math.MaxInt32))
	return compiled, nil
}

// asAggregate is a window call without its frame.
func asAggregate(call plan.WindowCall) plan.AggregateCall {
	return plan.AggregateCall{Function: call.Function, Args: call.Args, Distinct: call.Distinct, Filter: call.Filter}
}
