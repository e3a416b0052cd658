package expr

import (
	"fmt"
	"strings"

	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
)

// maxListed keeps a long IN list from swamping a plan.
const maxListed = 20

// String writes an expression as SQL, for plans and messages.
func String(e Expr) string {
	switch e := e.(type) {
	case *Column:
		if e.Name == "" {
			return fmt.Sprintf("#%d", e.ID)
		}
		return e.Name
	case *Constant:
		return valueString(e.Value)
	case *Literal:
		return quote(e.Text)
	case *Param:
		return fmt.Sprintf("$%d", e.Number)
	case *Call:
		return callString(e)
	case *Cast:
		return operandString(e.Arg) + "::" + e.To.String()
	case *Field:
		return operandString(e.Arg) + "." + e.Arg.Type().Fields[e.Index].Name
	case *Coalesce:
		return "coalesce(" + join(e.Args, String, ", ") + ")"
	case *Case:
		var b strings.Builder
		for _, when := range e.Whens {
			fmt.Fprintf(&b, " WHEN %s THEN %s", String(when.Condition), String(when.Result))
		}
		return "CASE" + b.String() + " ELSE " + String(e.Else) + " END"
	}
	return conditionString(e)
}

func conditionString(e Expr) string {
	not := map[bool]string{true: "NOT "}
	switch e := e.(type) {
	case *Compare:
		return join(Children(e), operandString, " "+e.Op.String()+" ")
	case *And:
		return join(e.Args, termString, " AND ")
	case *Or:
		return join(e.Args, termString, " OR ")
	case *Not:
		return "NOT " + operandString(e.Arg)
	case *IsNull:
		return operandString(e.Arg) + " IS " + not[e.Negated] + "NULL"
	case *InList:
		list := join(e.List[:min(len(e.List), maxListed)], String, ", ")
		if len(e.List) > maxListed {
			list += fmt.Sprintf(" and %d more", len(e.List)-maxListed)
		}
		return operandString(e.Arg) + " " + not[e.Negated] + "IN (" + list + ")"
	}
	return fmt.Sprint(e)
}

func callString(e *Call) string {
	switch name := e.Func.Name; {
	case !IsOperator(name):
		return name + "(" + join(e.Args, String, ", ") + ")"
	case len(e.Args) == 1:
		return name + operandString(e.Args[0])
	default:
		return join(e.Args, operandString, " "+name+" ")
	}
}

func operandString(e Expr) string {
	switch e := e.(type) {
	case *Compare, *And, *Or, *Not, *IsNull, *InList:
		return "(" + String(e) + ")"
	case *Call:
		if IsOperator(e.Func.Name) {
			return "(" + String(e) + ")"
		}
	}
	return String(e)
}

func termString(e Expr) string {
	switch e.(type) {
	case *And, *Or:
		return operandString(e)
	}
	return String(e)
}

func join(exprs []Expr, write func(Expr) string, separator string) string {
	parts := make([]string, len(exprs))
	for i, e := range exprs {
		parts[i] = write(e)
	}
	return strings.Join(parts, separator)
}

func valueString(value vector.Value) string {
	switch written := text.Format(value, text.Options{}); {
	case value.Null || value.Type.IsNumeric():
		return written
	case value.Type.Kind == vector.Bool:
		return fmt.Sprint(value.Bool)
	default:
		return quote(written)
	}
}

func quote(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }
