package planner

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// resolveSpark binds a call with Spark's meaning, where that is not PostgreSQL's.
func (s *scope) resolveSpark(name string, args []expr.Expr) (expr.Expr, error) {
	switch {
	case name == "/" && len(args) == 2 && isWholeNumber(args[0]) && isWholeNumber(args[1]):
		dividend, err := expr.Coerce(args[0], vector.Float64Type, expr.Implicit)
		if err != nil {
			return nil, err
		}
		return s.functions.Resolve(name, dividend, args[1])
	case name == "div" && len(args) == 2 && args[0].Type().IsInteger() && args[1].Type().IsInteger():
		dividend, err := expr.Coerce(args[0], vector.Int64Type, expr.Implicit)
		if err != nil {
			return nil, err
		}
		return s.functions.Resolve("/", dividend, args[1])
	case name == "subscript" && args[0].Type().Kind == vector.List:
		return s.functions.Resolve("get", args...)
	case name == "concat" && len(args) > 0:
		return s.strictConcat(args)
	case name == "log" && len(args) == 1:
		return s.functions.Resolve("ln", args...)
	}
	return s.functions.Resolve(name, args...)
}

func isWholeNumber(e expr.Expr) bool { return e.Type().IsInteger() || expr.IsUntyped(e) }

// strictConcat is Spark's concat, which a NULL makes NULL.
func (s *scope) strictConcat(args []expr.Expr) (joined expr.Expr, err error) {
	joined = &expr.Literal{}
	if kind := args[0].Type().Kind; kind == vector.List || kind == vector.Binary {
		joined, args = args[0], args[1:]
	}
	for _, arg := range args {
		if joined, err = s.functions.Resolve("||", joined, arg); err != nil {
			return nil, err
		}
	}
	return joined, nil
}

// truncateForSpark prepares the operand of a cast: Spark cuts off a fraction that PostgreSQL rounds.
func (s *scope) truncateForSpark(operand expr.Expr, to *vector.Type) (expr.Expr, error) {
	if from := operand.Type(); to.IsInteger() && (from.IsFloat() || from.Kind == vector.Decimal && from.Scale > 0) {
		return s.functions.Resolve("trunc", operand)
	}
	return operand, nil
}
