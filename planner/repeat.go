package planner

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/plan"
)

// maxRepeats is how many operations an operand may repeat before it becomes a column.
const maxRepeats = 500

func isVolatileExpr(e expr.Expr) bool { return expr.VolatilityOf(e) == expr.Volatile }

// once makes an expression safe to repeat, by computing a volatile one as a column.
func (s *scope) once(e expr.Expr) expr.Expr {
	if isVolatileExpr(e) {
		return s.asColumn(e)
	}
	return s.repeatable(e)
}

// repeatable makes an expression cheap to repeat. BETWEEN, IN, a simple CASE and
// row comparisons mention their operand several times, so nesting them in it would
// double the work with each level.
func (s *scope) repeatable(e expr.Expr) expr.Expr {
	if !repeatsItself(e) {
		return e
	}
	return s.asColumn(e)
}

// asColumn computes e ahead of its reader. The column is NULL for rows that do not reach it.
func (s *scope) asColumn(e expr.Expr) expr.Expr {
	if reached := s.reached(); reached != nil {
		e = &expr.Case{Whens: []expr.When{{Condition: reached, Result: e}}, Else: expr.Null(e.Type())}
	}
	item := plan.Item{Column: s.IDs.NewColumn("operand", e.Type()), Expr: e}
	s.pending[item.ID] = &pending{node: &plan.Project{Items: []plan.Item{item}}}
	return item.Ref()
}

// repeatsItself reports whether e, written out, has more than maxRepeats operations twice.
func repeatsItself(e expr.Expr) bool {
	var seen map[expr.Expr]bool
	var repeats int
	expr.Walk(e, func(e expr.Expr) bool {
		if repeats > maxRepeats || len(expr.Children(e)) == 0 {
			return false
		}
		if seen[e] {
			repeats++
		}
		store(&seen, e, true)
		return true
	})
	return repeats > maxRepeats
}

// hidesRepeats reports whether e is an IN with members that vary, each of which
// is compared with a copy of the operand when it runs.
func hidesRepeats(e expr.Expr) bool {
	in, ok := e.(*expr.InList)
	return ok && slices.ContainsFunc(in.List, func(member expr.Expr) bool {
		return len(expr.Columns(member)) > 0 || isVolatileExpr(member)
	})
}

// showRepeats spells out such an IN around another, so that its size tells its cost.
func showRepeats(e expr.Expr) expr.Expr {
	in, ok := e.(*expr.InList)
	if !ok || !expr.Contains(in.Arg, hidesRepeats) || !hidesRepeats(in) {
		return e
	}
	terms := make([]expr.Expr, len(in.List))
	for i, member := range in.List {
		terms[i] = &expr.Compare{Op: expr.Eq, Left: in.Arg, Right: member}
	}
	return negatedIf(in.Negated, expr.AnyOf(terms...))
}
