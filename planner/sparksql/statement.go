package sparksql

import (
	"fmt"
	"strings"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/spark"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

// Settings returns the settings under which a Statement's text means what its plan does.
func Settings(zone string) map[string]string {
	return map[string]string{
		// Overflow and division by zero are errors.
		"spark.sql.ansi.enabled": "true",
		// A decimal keeps its scale, and overflows rather than being rounded.
		"spark.sql.decimalOperations.allowPrecisionLoss": "false",
		"spark.sql.parser.escapedStringLiterals":         "false",
		// Or Spark would replace ${…} inside the user's strings.
		"spark.sql.variable.substitute":            "false",
		"spark.sql.sources.partitionOverwriteMode": "static",
		"spark.sql.session.timeZone":               zone,
	}
}

// Refuse is the error for what cannot be sent to Spark.
func Refuse(format string, args ...any) error {
	return sqlerr.Unsupported("running %s on Spark", fmt.Sprintf(format, args...)).WithHint("SET deltasql.engine = 'local' runs it here.")
}

// Statement spells the parts of one statement for a cluster. Check Err after the last.
type Statement struct {
	f formatter
	// names are the columns that do not go by their IDs.
	names map[expr.ColumnID]string
	ctes  map[plan.CTEID]plan.Node
}

// NewStatement returns an empty statement.
func NewStatement(functions *expr.Registry) *Statement {
	s := &Statement{names: map[expr.ColumnID]string{}, ctes: map[plan.CTEID]plan.Node{}}
	s.f = formatter{functions: functions, statement: s}
	return s
}

// Err is the first thing that was refused.
func (s *Statement) Err() error { return s.f.err }

// Expr spells an expression without parameters.
func (s *Statement) Expr(e expr.Expr) string { return s.f.Expression(e) }

// Qualify makes columns go by their names, after a prefix such as "t.".
func (s *Statement) Qualify(prefix string, columns []plan.Column) {
	for _, c := range columns {
		s.names[c.ID] = prefix + sql.QuoteSparkIdent(c.Name)
	}
}

func (s *Statement) column(id expr.ColumnID) string {
	if name, ok := s.names[id]; ok {
		return name
	}
	return fmt.Sprint("c", id)
}

// ColumnList spells columns as expressions refer to them.
func (s *Statement) ColumnList(columns []plan.Column) string {
	return joined(columns, func(c plan.Column) string { return s.column(c.ID) })
}

// Table names a Delta table by its path.
func (s *Statement) Table(root objectstore.Location) string {
	path := root.String()
	switch {
	case root.Scheme() == objectstore.SchemeMemory:
		return s.f.Refuse("a temporary or in-memory table")
	case strings.Contains(root.Name(), "@"):
		return s.f.Refuse("a table whose folder has an @, which Spark reads as a version,")
	case root.Kind().HadoopPrefix == "":
		return s.f.Refuse("a table in a store that Spark cannot reach")
	case root.Scheme() != objectstore.SchemeFile:
		path = root.Kind().HadoopPrefix + root.Bucket() + root.Path()
	}
	return "delta." + sql.QuoteSparkIdent(path)
}

func joined[T any](items []T, spell func(T) string) string {
	return strings.Join(lists.Map(items, spell), ", ")
}

// typedCall gives a call our type, where Spark would derive another.
func (f *formatter) typedCall(e *expr.Call) string {
	name := e.Func.Name
	switch {
	case e.Typ.Kind != vector.Decimal || len(e.Args) != 2 || !expr.IsOperator(name):
		return f.CastTo(spark.Write(f.functions, f, e), e.Typ)
	case name == "/":
		return f.quotient(f.Operand(e.Args[0]), f.Operand(e.Args[1]), e.Args[1].Type().Scale, e.Typ)
	}
	return f.CastTo(f.Infix(name, e.Args...), e.Typ)
}

// quotient widens the divisor, by whose precision Spark chooses how many places to keep.
func (f *formatter) quotient(dividend, divisor string, divisorScale int, result *vector.Type) string {
	return f.CastTo(dividend+" / "+f.CastTo(divisor, vector.DecimalOf(vector.MaxPrecision, divisorScale)), result)
}
