package sparksql

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/spark"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
)

// The constructs that Stored checks the operands of, besides coalesce.
const (
	Case = spark.Case
	In   = spark.In
)

// Stored binds the parts of a table's stored expression with the meaning that Spark gives them.
type Stored struct{ Functions *expr.Registry }

// CheckSyntax refuses what binds without asking for a Spark form.
func (Stored) CheckSyntax(e sql.Expr) error {
	switch e := e.(type) {
	case *sql.Quantified:
		return sqlerr.Unsupported("Spark's meaning of ANY and ALL")
	case *sql.Row:
		return sqlerr.Unsupported("Spark's meaning of a row")
	case *sql.Call:
		if e.Named != nil || e.Variadic || e.Over != nil || e.AggregateSyntax() != "" {
			return sqlerr.Unsupported("Spark's meaning of this call of %s", e.Name)
		}
	}
	return nil
}

// Call binds a function or an operator.
func (s Stored) Call(name string, args []expr.Expr) (expr.Expr, error) {
	return spark.Read(s.Functions, name, args)
}

// Cast binds CAST or TRY_CAST.
func (s Stored) Cast(operand expr.Expr, to *vector.Type, try bool) (expr.Expr, error) {
	if try {
		return spark.ReadCast(s.Functions, spark.TryCast, operand, to)
	}
	return spark.ReadCast(s.Functions, spark.Cast, operand, to)
}

// CheckOperands refuses the operands of a construct that Spark would type differently.
func (s Stored) CheckOperands(construct string, operands []expr.Expr) error {
	return spark.Check(s.Functions, construct, operands)
}
