package cost

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/plan"
)

// bound is a conjunct that says that one expression of some columns is below another.
type bound struct{ low, high expr.Expr }

func asBound(e expr.Expr) (bound, bool) {
	compare, ok := e.(*expr.Compare)
	if !ok || len(expr.Columns(compare.Left)) == 0 || len(expr.Columns(compare.Right)) == 0 {
		return bound{}, false
	}
	switch compare.Op {
	case expr.Lt, expr.Le:
		return bound{compare.Left, compare.Right}, true
	case expr.Gt, expr.Ge:
		return bound{compare.Right, compare.Left}, true
	}
	return bound{}, false
}

// hasInterval reports whether two conjuncts put a value between two others.
func hasInterval(conjuncts []expr.Expr) bool {
	var bounds []bound
	for _, e := range conjuncts {
		if b, ok := asBound(e); ok {
			bounds = append(bounds, b)
		}
	}
	return slices.ContainsFunc(bounds, func(a bound) bool {
		return slices.ContainsFunc(bounds, func(b bound) bool { return expr.Equal(a.high, b.low) })
	})
}

// ComparesMeasure reports whether a join has an inequality on a column of an input whose values no bounds
// count, such as a time or an amount. Unlike those of a key, they seldom repeat.
func (m *Model) ComparesMeasure(join *plan.Join, input plan.Node) bool {
	var compared []expr.Expr
	if join.Kind.IsAsOf() {
		compared = append(compared, join.Nearest.Left)
	}
	for _, e := range expr.Conjuncts(join.Condition) {
		if _, ok := asBound(e); ok {
			compared = append(compared, e)
		}
	}
	ids := expr.Columns(compared...)
	return len(ids) > 0 && slices.ContainsFunc(input.Columns(), func(c plan.Column) bool {
		return slices.Contains(ids, c.ID) && (m.columns[c.ID] == nil || m.columns[c.ID]().guessed)
	})
}

// intervalMatches is how many rows of the smaller side a row of the larger is taken to meet in
// a join on an interval. Most such joins look up a period, a tier or a neighbourhood.
const intervalMatches = 2
