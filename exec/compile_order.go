package exec

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/deltasql/deltasql/exec/order"
	"github.com/deltasql/deltasql/exec/transform"
	"github.com/deltasql/deltasql/exec/window"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/lists"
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
	s := &order.Sort{Query: c.query, Profile: c.operator.Profile, Order: row.addKeys(sortKeys), Output: keys.Positions(len(columns))}
	s.Input = c.evaluate(source, row.exprs)
	s.Types = row.types()
	return s, columns, err
}

func (c *compiler) sort(n *plan.Sort, hints []hint) (relation, error) {
	c.describe("Sort", func() Details { return sortDetails(n.Keys) })
	s, columns, err := c.newSort(n, n.Input, n.Keys, hints)
	return relation{columns, s.Produce}, err
}

// topN keeps the best rows so far if they are few, and otherwise limits a full sort.
func (c *compiler) topN(n *plan.TopN) (relation, error) {
	if len(n.Keys) > 0 && n.Count <= order.MaxTop && n.Offset <= order.MaxTop-n.Count {
		c.describe("Top-N Sort", func() Details { return sortDetails(n.Keys).With("rows", fmt.Sprintf("%d after %d", n.Count, n.Offset)) })
		s, columns, err := c.newSort(n, n.Input, n.Keys, nil)
		return relation{columns, transform.Limit(s.Top(int(n.Count+n.Offset)), n.Count, n.Offset)}, err
	}
	c.describe("Limit", func() Details {
		return Details{}.With("count", fmt.Sprint(n.Count)).With("offset", fmt.Sprint(n.Offset))
	})
	sorted, err := c.input(&plan.Sort{Input: n.Input, Keys: n.Keys}, nil)
	return relation{sorted.columns, transform.Limit(sorted.produce, n.Count, n.Offset)}, err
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
	w := &window.Window{Query: c.query, Profile: c.operator.Profile, Carried: len(columns), MaxRank: c.maxRanks[n]}
	w.PartitionBy = row.addAll(n.PartitionBy)
	w.OrderBy = row.addKeys(n.OrderBy)
	for _, call := range n.Calls {
		compiled := window.Call{IgnoreNulls: call.IgnoreNulls, Unit: call.Frame.Unit, Exclude: call.Frame.Exclude}
		grouped := row.addCall(asAggregate(call))
		compiled.Call, compiled.Positions = grouped.Call, grouped.Positions
		compiled.Start = row.addBound(call.Frame.Start)
		compiled.End = row.addBound(call.Frame.End)
		w.Calls = append(w.Calls, compiled)
		columns = append(columns, call.Column)
	}
	w.Input = c.evaluate(source, row.exprs)
	w.Types = row.types()
	c.starts = append(c.starts, func() error { return c.setOffsets(w, n) })
	c.describe("Window", func() Details {
		d := Details{}.With("partition by", lists.Map(n.PartitionBy, expr.String)...).With("order by", lists.Map(n.OrderBy, sortKeyText)...).
			With("calls", lists.Map(n.Calls, windowCallText)...)
		if w.DropsOutranked() {
			d = d.With("drops rows before sorting, beyond rank", strconv.Itoa(w.MaxRank))
		}
		return d
	})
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

func (r *row) addBound(bound plan.FrameBound) window.Bound {
	compiled := window.Bound{Kind: bound.Kind}
	if bound.Offset != nil && bound.Value != nil {
		compiled.Key = r.add(bound.Key)
		compiled.Value = r.add(bound.Value)
	}
	return compiled
}

func (c *compiler) setOffsets(w *window.Window, n *plan.Window) (err error) {
	for i, call := range n.Calls {
		if w.Calls[i].Start.Offset, err = c.frameOffset(call.Frame.Start, "starting"); err != nil {
			return err
		}
		if w.Calls[i].End.Offset, err = c.frameOffset(call.Frame.End, "ending"); err != nil {
			return err
		}
	}
	return nil
}

func (c *compiler) frameOffset(bound plan.FrameBound, which string) (int, error) {
	if bound.Offset == nil {
		return 0, nil
	}
	offset, err := c.constant(bound.Offset)
	switch {
	case err != nil:
		return 0, err
	case offset.Null:
		return 0, sqlerr.New(sqlerr.NullValueNotAllowed, "frame %s offset must not be null", which)
	case offset.Compare(vector.Value{Type: offset.Type}) < 0 || math.IsNaN(offset.Float):
		return 0, sqlerr.New(sqlerr.InvalidPrecedingOrFollowingSize, "frame %s offset must not be negative", which)
	}
	return int(min(offset.Int, math.MaxInt32)), nil
}

// asAggregate is a window call without its frame.
func asAggregate(call plan.WindowCall) plan.AggregateCall {
	return plan.AggregateCall{Function: call.Function, Args: call.Args, Distinct: call.Distinct, Filter: call.Filter}
}
