package optimize

import (
	"math"
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/optimize/rewrite"
	"github.com/deltasql/deltasql/planner/plan"
)

// maxTopN is the most rows for which keeping the best beats sorting all.
const maxTopN = 100_000

// constantBounds returns a Limit's count and offset, if they are valid constants whose sum is one too.
func constantBounds(limit *plan.Limit) (count, offset int64, ok bool) {
	if count, ok = constantCount(limit.Count); ok && limit.Offset != nil {
		offset, ok = constantCount(limit.Offset)
	}
	return count, offset, ok && count <= math.MaxInt64-offset
}

func constantCount(e expr.Expr) (int64, bool) {
	value, ok := expr.ValueOf(e)
	return value.Int, ok && !value.Null && value.Int >= 0
}

// pushLimits computes projections only for the rows that a limit keeps, and tells scans when they may stop.
func (o *optimizer) pushLimits(root plan.Node) plan.Node {
	root = o.bottomUp(root, func(node plan.Node) plan.Node {
		if limit, ok := node.(*plan.Limit); ok {
			return sinkLimit(limit)
		}
		return node
	})
	o.walk(root, func(node plan.Node) bool {
		if join, ok := node.(*plan.Join); ok && join.Condition == nil && join.Test == nil && asksExistence(join.Kind) {
			join.Right = sinkLimit(&plan.Limit{Input: join.Right, Count: expr.Const(vector.Int64Value(1))})
		}
		return true
	})
	return root
}

func asksExistence(kind plan.JoinKind) bool {
	return kind == plan.SemiJoin || kind == plan.AntiJoin || kind == plan.MarkJoin
}

func sinkLimit(limit *plan.Limit) plan.Node {
	switch input := limit.Input.(type) {
	case *plan.Project:
		limit.Input = input.Input
		input.Input = sinkLimit(limit)
		return input
	case *plan.With:
		limit.Input = input.Body
		input.Body = sinkLimit(limit)
		return input
	}
	if count, offset, ok := constantBounds(limit); ok {
		allowStop(limit.Input, count+offset)
	}
	return limit
}

// allowStop tells the scans under a node that no more than some of its rows are wanted.
func allowStop(node plan.Node, rows int64) {
	switch node := node.(type) {
	case *plan.Scan:
		node.Limit = rows
	case *plan.Project:
		allowStop(node.Input, rows)
	case *plan.Aggregate:
		if len(node.Calls) == 0 && len(node.Groups) > 0 && node.Sets == nil && rows <= maxTopN {
			node.Limit = rows
		}
	case *plan.SetOp:
		if node.Kind == plan.Union {
			for _, branch := range node.Branches {
				allowStop(branch, rows)
			}
		}
	case *plan.Join:
		if yieldsEveryLeftRow(node.Kind) {
			allowStop(node.Left, rows)
		}
	}
}

func yieldsEveryLeftRow(kind plan.JoinKind) bool {
	return kind == plan.LeftJoin || kind == plan.MarkJoin || kind == plan.SingleJoin || kind == plan.AsOfLeftJoin
}

// fuseTopN keeps only the first rows of an order in place of sorting them all.
func (o *optimizer) fuseTopN(root plan.Node) plan.Node {
	return o.bottomUp(root, func(node plan.Node) plan.Node {
		limit, ok := node.(*plan.Limit)
		if !ok {
			return node
		}
		sort, sorted := limit.Input.(*plan.Sort)
		count, offset, constant := constantBounds(limit)
		if !sorted || len(sort.Keys) == 0 || !constant || count+offset > maxTopN {
			return node
		}
		key := sort.Keys[0]
		order := plan.ScanOrder{Descending: key.Descending, NullsFirst: key.NullsFirst, Rows: count + offset}
		allowSkip(sort.Input, key.Expr, order, isHarmless(sort))
		return &plan.TopN{Input: sort.Input, Keys: sort.Keys, Count: count, Offset: offset}
	})
}

// allowSkip tells the scans under a node that only its first rows by a key are wanted. A grouping
// then yields parts of the later groups too, so the way down to it must have been harmless.
func allowSkip(node plan.Node, key expr.Expr, order plan.ScanOrder, harmless bool) {
	column, ok := key.(*expr.Column)
	if !ok {
		return
	}
	isKey := func(c plan.Column) bool { return c.ID == column.ID }
	harmless = harmless && isHarmless(node)
	switch node := node.(type) {
	case *plan.Scan:
		if slices.ContainsFunc(node.Columns(), isKey) {
			order.Column = column.ID
			node.Order = &order
		}
	case *plan.Project:
		allowSkip(node.Input, rewrite.Definitions(node.Items)[column.ID], order, harmless)
	case *plan.Join:
		if yieldsEveryLeftRow(node.Kind) && !hasVolatileExpr(node) {
			allowSkip(node.Left, key, order, harmless && node.Kind != plan.SingleJoin)
		}
	case *plan.SetOp:
		if position := slices.IndexFunc(node.Output, isKey); position >= 0 && node.Kind == plan.Union && node.All {
			for _, branch := range node.Branches {
				allowSkip(branch, branch.Columns()[position].Ref(), order, harmless)
			}
		}
	case *plan.Aggregate:
		if harmless && node.Sets == nil && rewrite.EqualMeansSame(column.Typ) && !column.Typ.HasTextKey() {
			order.Distinct = true
			allowSkip(node.Input, rewrite.Definitions(node.Groups)[column.ID], order, harmless)
		}
	}
}

func isHarmless(node plan.Node) bool {
	return !rewrite.AnyExpr(node, func(e expr.Expr) bool { return !rewrite.IsHarmless(e) })
}
