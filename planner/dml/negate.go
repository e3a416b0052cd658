package dml

import "github.com/deltasql/deltasql/internal/expr"

// IsNotTrue holds where a condition is false or NULL. It keeps comparisons of a
// column with a constant in the open, so that statistics can rule files out.
func IsNotTrue(condition expr.Expr) expr.Expr {
	switch e := condition.(type) {
	case *expr.And:
		return expr.AnyOf(eachNotTrue(e.Args)...)
	case *expr.Or:
		return expr.AllOf(eachNotTrue(e.Args)...)
	case *expr.IsNull:
		return expr.Negate(e)
	case *expr.Compare:
		// With a constant that is not NULL, a strict comparison is NULL exactly where its operand is.
		if value, ok := expr.ValueOf(e.Right); ok && !value.Null && e.Op.IsStrict() && expr.VolatilityOf(e) != expr.Volatile {
			return expr.AnyOf(expr.Negate(e), &expr.IsNull{Arg: e.Left})
		}
	}
	return &expr.Not{Arg: &expr.Coalesce{Args: []expr.Expr{condition, expr.Bool(false)}}}
}

func eachNotTrue(conditions []expr.Expr) []expr.Expr {
	negated := make([]expr.Expr, len(conditions))
	for i, condition := range conditions {
		negated[i] = IsNotTrue(condition)
	}
	return negated
}
