package planner

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner/sparksql"
	"github.com/deltasql/deltasql/sql"
)

// checkSparkSyntax refuses, in a stored expression, what binds without asking for a Spark form.
func checkSparkSyntax(e sql.Expr) error {
	switch e := e.(type) {
	case *sql.Quantified:
		return sqlerr.Unsupported("Spark's meaning of ANY and ALL")
	case *sql.Row:
		return sqlerr.Unsupported("Spark's meaning of a row")
	case *sql.Call:
		if e.Named != nil || e.Variadic || e.Over != nil || aggregateSyntax(e) != "" {
			return sqlerr.Unsupported("Spark's meaning of this call of %s", e.Name)
		}
	}
	return nil
}

// sparkCall binds a call in a stored expression.
func (s *scope) sparkCall(call *sql.Call) (expr.Expr, error) {
	if call.Name == "coalesce" {
		return s.coalesce(call.Args)
	}
	return s.apply(call.Name, call.Args...)
}

// checkOperands refuses, in a stored expression, the operands of a construct that Spark would type differently.
func (s *scope) checkOperands(construct string, operands ...expr.Expr) error {
	if !s.spark {
		return nil
	}
	return sparksql.Check(construct, operands)
}
