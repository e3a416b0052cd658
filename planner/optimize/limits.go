package optimize

import (
	"math"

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
	case *plan.SetOp:
		if node.Kind == plan.Union {
			for _, branch := range node.Branches {
				allowStop(branch, rows)
			}
		}
	case *plan.Join:
		if node.Kind == plan.LeftJoin || node.Kind == plan.MarkJoin || node.Kind == plan.SingleJoin || node.Kind == plan.AsOfLeftJoin {
			allowStop(node.Left, rows)
		}
	}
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
		allowSkip(sort.Input, sort.Keys[0], count+offset)
		return &plan.TopN{Input: sort.Input, Keys: sort.Keys, Count: count, Offset: offset}
	})
}

// allowSkip tells a scan that only its first rows by one of its columns are wanted.
func allowSkip(node plan.Node, key plan.SortKey, rows int64) {
	column, ok := key.Expr.(*expr.Column)
	if !ok {
		return
	}
	switch node := node.(type) {
	case *plan.Scan:
		node.Order = &plan.ScanOrder{Column: column.ID, Descending: key.Descending, NullsFirst: key.NullsFirst, Rows: rows}
	case *plan.Project:
		key.Expr = rewrite.Definitions(node.Items)[column.ID]
		allowSkip(node.Input, key, rows)
	}
}
