// Package sparksql spells bound expressions and plans in Spark SQL: the language
// in which Delta stores constraints, defaults and generated columns, and in which
// statements go to a Spark cluster. Other engines evaluate that text, so whatever
// Spark would compute differently is refused. It also gives the functions in such
// text Spark's meaning. Both directions go by the one declaration in forms.go.
//
// The package is not a supported API.
package sparksql

import (
	"fmt"
	"strings"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
)

// Format returns Spark SQL that means the same as e. Columns go by their names.
func Format(e expr.Expr) (string, error) {
	var f formatter
	text := f.expression(e)
	return text, f.err
}

// formatter keeps the first refusal, so that its methods compose as plain text.
type formatter struct {
	err error
	// statement is nil for a stored expression, which cannot count on any setting.
	statement *Statement
}

func (f *formatter) refuse(format string, args ...any) string {
	switch {
	case f.err != nil:
	case f.statement != nil:
		f.err = Refuse(format, args...)
	default:
		f.err = sqlerr.Unsupported("%s in an expression that a table stores", fmt.Sprintf(format, args...)).
			WithDetail("Delta stores it as Spark SQL, which has no exact equivalent.")
	}
	return ""
}

func (f *formatter) expression(e expr.Expr) string {
	switch e := e.(type) {
	case *expr.Column:
		if f.statement != nil {
			return f.statement.column(e.ID)
		}
		return sql.QuoteSparkIdent(e.Name)
	case *expr.Field:
		return f.operand(e.Arg) + "." + sql.QuoteSparkIdent(e.Arg.Type().Fields[e.Index].Name)
	case *expr.Constant:
		return f.constant(e.Value)
	case *expr.Cast:
		return f.cast(e)
	case *expr.Call:
		if f.statement != nil {
			return f.typedCall(e)
		}
		return f.call(e)
	case *expr.Coalesce:
		return "coalesce(" + f.list(e.Args) + ")"
	case *expr.Case:
		return f.caseOf(e)
	}
	return f.predicate(e)
}

func (f *formatter) predicate(e expr.Expr) string {
	switch e := e.(type) {
	case *expr.Compare:
		return f.compare(e)
	case *expr.And:
		return f.infix("AND", e.Args...)
	case *expr.Or:
		return f.infix("OR", e.Args...)
	case *expr.Not:
		return "NOT " + f.operand(e.Arg)
	case *expr.IsNull:
		return f.operand(e.Arg) + " IS " + negation(e.Negated) + "NULL"
	case *expr.InList:
		f.checkCompared(e.Arg.Type())
		return f.operand(e.Arg) + " " + negation(e.Negated) + "IN (" + f.list(e.List) + ")"
	}
	return f.refuse("%s", expr.String(e))
}

func negation(negated bool) string {
	if negated {
		return "NOT "
	}
	return ""
}

// operand adds parentheses around whatever has an operator at its top.
func (f *formatter) operand(e expr.Expr) string {
	text := f.expression(e)
	switch e := e.(type) {
	case *expr.Column, *expr.Field, *expr.Constant, *expr.Coalesce:
		return text
	case *expr.Call:
		if name := e.Func.Name; !expr.IsOperator(name) && name != "rlike" && name != "regexp" {
			return text
		}
	}
	return "(" + text + ")"
}

func (f *formatter) join(args []expr.Expr, separator string, spell func(expr.Expr) string) string {
	parts := make([]string, len(args))
	for i, arg := range args {
		parts[i] = spell(arg)
	}
	return strings.Join(parts, separator)
}

func (f *formatter) list(args []expr.Expr) string { return f.join(args, ", ", f.expression) }

func (f *formatter) infix(operator string, args ...expr.Expr) string {
	return f.join(args, " "+operator+" ", f.operand)
}

func (f *formatter) compare(e *expr.Compare) string {
	f.checkCompared(e.Left.Type())
	switch e.Op {
	case expr.NotDistinct:
		return f.infix("<=>", e.Left, e.Right)
	case expr.Distinct:
		return "NOT (" + f.infix("<=>", e.Left, e.Right) + ")"
	default:
		return f.infix(e.Op.String(), e.Left, e.Right)
	}
}

func (f *formatter) caseOf(e *expr.Case) string {
	var text strings.Builder
	for _, when := range e.Whens {
		fmt.Fprintf(&text, " WHEN %s THEN %s", f.expression(when.Condition), f.expression(when.Result))
	}
	return "CASE" + text.String() + " ELSE " + f.expression(e.Else) + " END"
}
