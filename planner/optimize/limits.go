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
		top := &plan.TopN{Input: sort.Input, Keys: sort.Keys, Count: count, Offset: offset}
		key := sort.Keys[0]
		order := plan.ScanOrder{Descending: key.Descending, NullsFirst: key.NullsFirst, Rows: count + offset}
		skipping{top, order, isHarmless(sort)}.allow(sort.Input, key.Expr)
		return top
	})
}

// skipping is on its way down from a top-N, to tell scans that only their first rows by a key are wanted.
type skipping struct {
	top   *plan.TopN
	order plan.ScanOrder
	// harmless says so of the way. A grouping needs that, as it will yield parts of the later groups too.
	harmless bool
}

func (s skipping) allow(node plan.Node, key expr.Expr) {
	column, ok := key.(*expr.Column)
	if !ok {
		return
	}
	isKey := func(c plan.Column) bool { return c.ID == column.ID }
	s.harmless = s.harmless && isHarmless(node)
	switch node := node.(type) {
	case *plan.Scan:
		if slices.ContainsFunc(node.Columns(), isKey) {
			s.order.Column = column.ID
			node.Order = &s.order
		}
	case *plan.Project:
		s.allow(node.Input, rewrite.Definitions(node.Items)[column.ID])
	case *plan.Filter:
		if !hasVolatileExpr(node) {
			s.allowDropped(node.Input, key)
		}
	case *plan.Join:
		if !hasVolatileExpr(node) {
			s.allowJoined(node, key)
		}
	case *plan.SetOp:
		if position := slices.IndexFunc(node.Output, isKey); position >= 0 && node.Kind == plan.Union && node.All {
			for _, branch := range node.Branches {
				s.allow(branch, branch.Columns()[position].Ref())
			}
		}
	case *plan.Aggregate:
		if s.harmless && s.order.Follows == nil && node.Sets == nil && rewrite.EqualMeansSame(column.Typ) && !column.Typ.HasTextKey() {
			s.order.Distinct = true
			s.allow(node.Input, rewrite.Definitions(node.Groups)[column.ID])
		}
	}
}

func (s skipping) allowJoined(join *plan.Join, key expr.Expr) {
	switch {
	case yieldsEveryLeftRow(join.Kind):
		s.harmless = s.harmless && join.Kind != plan.SingleJoin
		s.allow(join.Left, key)
	case join.Kind == plan.InnerJoin:
		s.allowDropped(join.Left, key)
		s.allowDropped(join.Right, key)
	case join.Kind == plan.SemiJoin, join.Kind == plan.AntiJoin:
		s.allowDropped(join.Left, key)
	}
}

// allowDropped goes on to an input of which not every row gets further.
func (s skipping) allowDropped(node plan.Node, key expr.Expr) {
	if !s.order.Distinct && s.order.Rows > 0 {
		s.order.Follows = s.top
		s.order.Rows = math.MaxInt64
		s.allow(node, key)
	}
}

func isHarmless(node plan.Node) bool {
	return !rewrite.AnyExpr(node, func(e expr.Expr) bool { return !rewrite.IsHarmless(e) })
}
