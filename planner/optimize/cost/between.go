package cost

import (
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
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

// intervalMatches is how many rows of the smaller side a row of the larger is taken to meet in
// a join on an interval. Most such joins look up a period, a tier or a neighbourhood.
const intervalMatches = 2
