package optimize

import (
	"maps"
	"sync/atomic"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// tieVolatileCalls makes the volatile calls of a correlated subquery read a number that each outer row
// has to itself. Later passes then neither share them among equal outer rows nor compute them once.
func (o *optimizer) tieVolatileCalls(root plan.Node) plan.Node {
	o.walk(root, func(node plan.Node) bool {
		if join, ok := node.(*plan.Join); ok && join.Dependent && rewrite.AnyNode(join.Right, hasVolatileExpr) {
			number := o.ids.NewColumn("outer row", vector.Int64Type)
			if tieTo(number, join.Right, rewrite.ColumnsOf(join.Left)) {
				join.Left = rewrite.Extended(join.Left, plan.Item{Column: number, Expr: uniqueNumber()})
			}
		}
		return true
	})
	return root
}

func hasVolatileExpr(node plan.Node) bool { return rewrite.AnyExpr(node, rewrite.IsVolatile) }

// tieTo makes the volatile calls that run again for each outer row read its number, and reports whether there are any.
func tieTo(number plan.Column, node plan.Node, outer rewrite.ColumnSet) (tied bool) {
	for _, e := range rowExprs(node) {
		*e = expr.Rewrite(*e, func(e expr.Expr) expr.Expr {
			if call, ok := e.(*expr.Call); !ok || call.Func.Volatility != expr.Volatile {
				return e
			}
			tied = true
			isNumbered := &expr.IsNull{Arg: number.Ref(), Negated: true}
			return &expr.Case{Whens: []expr.When{{Condition: isNumbered, Result: e}}, Else: expr.Null(e.Type())}
		})
	}
	readsOuter := func(node plan.Node) bool { return rewrite.AnyExpr(node, outer.Touches) }
	for _, input := range node.Inputs() {
		if input != cachedInput(node) || rewrite.AnyNode(*input, readsOuter) {
			tied = tieTo(number, *input, outer) || tied
		}
	}
	return tied
}

// rowExprs leaves out the expressions that cannot read a column.
func rowExprs(node plan.Node) []*expr.Expr {
	switch node.(type) {
	case *plan.Limit, *plan.Sample:
		return nil
	}
	return node.Exprs()
}

// cachedInput returns the input, a CTE or a subquery, that runs once unless it reads the outer row, or nil.
func cachedInput(node plan.Node) *plan.Node {
	switch node := node.(type) {
	case *plan.With:
		return &node.Definition
	case *plan.Join:
		if !node.Dependent && node.Kind >= plan.SemiJoin {
			return &node.Right
		}
	}
	return nil
}

// hoistFromRecursion computes a volatile subquery of a recursive term once, and not for each round, if it reads nothing around it.
func (o *optimizer) hoistFromRecursion(root plan.Node) plan.Node {
	return o.bottomUp(root, func(node plan.Node) plan.Node {
		union, ok := node.(*plan.RecursiveUnion)
		if !ok {
			return node
		}
		plan.Walk(union.Step, func(reader plan.Node) bool {
			if input := cachedInput(reader); input != nil && rewrite.AnyNode(*input, hasVolatileExpr) && standsAlone(*input) {
				with := &plan.With{ID: o.ids.NewCTE(), Name: "subquery", Body: node, Materialized: true}
				with.Definition = rewrite.Pinned(rewrite.Clone(*input, o.ids))
				*input = rewrite.Pinned(rewrite.ScanOf(with.ID, with.Name, (*input).Columns()))
				node = with
			}
			return true
		})
		return node
	})
}

// standsAlone reports whether a plan reads no CTE, and no column but its own.
func standsAlone(root plan.Node) bool {
	own := rewrite.ColumnSet{}
	readsCTE := rewrite.AnyNode(root, func(node plan.Node) bool {
		maps.Copy(own, rewrite.ColumnsOf(node))
		_, isScan := node.(*plan.CTEScan)
		return isScan
	})
	return !readsCTE && !rewrite.AnyNode(root, func(node plan.Node) bool {
		return rewrite.AnyExpr(node, func(e expr.Expr) bool { return !own.Covers(e) })
	})
}

// uniqueNumber never gives the same value twice.
func uniqueNumber() expr.Expr {
	var issued atomic.Int64
	fill := func(out *vector.Vector, _ []*vector.Vector) error {
		numbers := vector.Values[int64](out)
		last := issued.Add(int64(len(numbers)))
		for i := range numbers {
			numbers[i] = last - int64(i)
		}
		return nil
	}
	function := &expr.Function{
		Name: "unique_number", Volatility: expr.Volatile, Infallible: true,
		Kernel: func(*expr.Env, *expr.Call) (expr.Kernel, error) { return fill, nil },
	}
	return &expr.Call{Func: function, Typ: vector.Int64Type}
}
