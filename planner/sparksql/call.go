package sparksql

import (
	"regexp"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// operators maps each operator that Spark has to its spelling there.
var operators = map[string]string{
	"+": "+", "-": "-", "*": "*", "/": "/", "%": "%", "&": "&", "|": "|", "||": "||",
	"~~": "LIKE", "!~~": "NOT LIKE", "~~*": "ILIKE", "!~~*": "NOT ILIKE", "~": "RLIKE", "!~": "NOT RLIKE",
	"rlike": "RLIKE", "regexp": "RLIKE",
}

type signature struct {
	name      string
	arguments int
}

// anyCount is the number of arguments of a signature that takes any number.
const anyCount = -1

// functions maps each signature that means the same in Spark to its name there.
var functions = map[signature]string{
	{"lower", 1}: "lower", {"upper", 1}: "upper", {"length", 1}: "length", {"char_length", 1}: "length",
	{"character_length", 1}: "length", {"octet_length", 1}: "octet_length",
	{"replace", 3}: "replace", {"reverse", 1}: "reverse",
	{"md5", 1}: "md5", {"repeat", 2}: "repeat", {"lpad", 3}: "lpad", {"rpad", 3}: "rpad", {"split_part", 3}: "split_part",
	{"abs", 1}: "abs", {"mod", 2}: "mod",
	{"nullif", 2}: "nullif", {"greatest", anyCount}: "greatest", {"least", anyCount}: "least", {"array", anyCount}: "array",
	{"cardinality", 1}: "cardinality", {"year", 1}: "year", {"month", 1}: "month", {"day", 1}: "day", {"hour", 1}: "hour",
	{"date_format", 2}: "date_format", {"now", 0}: "current_timestamp", {"current_timestamp", 0}: "current_timestamp",
	{"transaction_timestamp", 0}: "current_timestamp", {"localtimestamp", 0}: "localtimestamp",
	{"current_date", 0}: "current_date", {"current_user", 0}: "current_user", {"gen_random_uuid", 0}: "uuid", {"uuid", 0}: "uuid",
}

var calendarFields = []string{"year", "quarter", "month", "week", "day", "hour", "minute"}

func (f *formatter) call(e *expr.Call) string {
	name := e.Func.Name
	if _, ok := operators[name]; ok {
		return f.operator(e)
	}
	if trimsSpaces(e) {
		return name + "(" + f.expression(e.Args[0]) + ")"
	}
	for _, count := range []int{len(e.Args), anyCount} {
		if spelled, ok := functions[signature{name, count}]; ok {
			return spelled + "(" + f.list(e.Args) + ")"
		}
	}
	if !slices.ContainsFunc(e.Args, func(arg expr.Expr) bool { return arg.Type().Kind != vector.String && !arg.Type().IsInteger() }) {
		switch name {
		case "concat":
			// Spark's concat is NULL if any argument is, where PostgreSQL's leaves it out.
			return "concat_ws('', " + f.list(e.Args) + ")"
		case "concat_ws":
			return "concat_ws(" + f.list(e.Args) + ")"
		case "position", "strpos", "instr":
			return "instr(" + f.list(e.Args) + ")"
		case "starts_with", "startswith", "^@":
			// delta-rs lacks Spark's startswith.
			return "(instr(" + f.list(e.Args) + ") = 1)"
		}
	}
	if spelled, ok := agreesForArguments(e); ok {
		return f.castTo(spelled+"("+f.list(e.Args)+")", e.Typ)
	}
	return f.refuse("function %s", name)
}

// trimsSpaces finds the trims that were written without characters, which binding fills in.
func trimsSpaces(e *expr.Call) bool {
	if !slices.Contains([]string{"btrim", "ltrim", "rtrim"}, e.Func.Name) || len(e.Args) != 2 || e.Typ.Kind != vector.String {
		return false
	}
	characters, ok := expr.ValueOf(e.Args[1])
	return ok && characters.Text == " "
}

// agreesForArguments covers the functions that differ from Spark's only in the
// type of their result, or for arguments that the call does not have.
func agreesForArguments(e *expr.Call) (string, bool) {
	switch name := e.Func.Name; name {
	case "round", "floor", "ceil", "ceiling":
		return name, !e.Args[0].Type().IsFloat()
	case "substring", "substr", "left", "right":
		return name, !slices.ContainsFunc(e.Args[1:], func(arg expr.Expr) bool { return !isPositive(arg) })
	case "extract", "date_part":
		return "date_part", isCalendarField(e.Args[0]) && isInstant(e.Args[1].Type())
	case "date_trunc":
		return name, len(e.Args) == 2 && isCalendarField(e.Args[0]) && isInstant(e.Args[1].Type())
	case "sqrt", "exp", "ln", "power", "pow":
		return name, e.Typ.IsFloat()
	}
	return "", false
}

func isPositive(e expr.Expr) bool {
	v, ok := expr.ValueOf(e)
	return ok && v.Type.IsInteger() && v.Int > 0
}

func isCalendarField(e expr.Expr) bool {
	v, ok := expr.ValueOf(e)
	return ok && slices.Contains(calendarFields, strings.ToLower(v.Text))
}

func (f *formatter) operator(e *expr.Call) string {
	name := e.Func.Name
	switch {
	case len(e.Args) == 1 && name == "-" && e.Typ.IsNumeric():
		return "- " + f.operand(e.Args[0])
	case len(e.Args) != 2:
	case (name == "~" || name == "!~") && usesPostgresSyntax(e.Args[1]):
		return f.refuse("a regular expression that Java reads differently")
	case name == "/" && e.Typ.IsInteger():
		return f.castTo(f.infix("DIV", e.Args...), e.Typ)
	case e.Args[0].Type().Kind == vector.Date && e.Args[1].Type().IsInteger():
		return f.operand(e.Args[0]) + " " + name + " " + f.castTo(f.expression(e.Args[1]), vector.Int32Type)
	case operatesAlike(name, e.Args[0].Type(), e.Args[1].Type()):
		return f.infix(operators[name], e.Args...)
	}
	return f.refuse("operator %s on %s", name, e.Args[0].Type())
}

// postgresSyntax finds POSIX classes and the escapes that Java lacks or gives another meaning.
var postgresSyntax = regexp.MustCompile(`\[[:=.]\w+[:=.]\]|(^|[^\\])(\\\\)*\\[ymMYbBZ]`)

func usesPostgresSyntax(pattern expr.Expr) bool {
	v, ok := expr.ValueOf(pattern)
	return ok && postgresSyntax.MatchString(v.Text)
}

func operatesAlike(name string, left, right *vector.Type) bool {
	switch {
	case left.Kind == vector.Decimal && right.Kind == vector.Decimal:
		return isExactInSpark(name, left, right)
	case left.Kind == vector.Timestamp || left.Kind == vector.TimestampTZ:
		return right.Kind == vector.Interval
	case left.Kind == vector.Float32 && name == "/":
		return false
	}
	return left.IsNumeric() && right.IsNumeric() || left.Kind == vector.String && right.Kind == vector.String
}

// isExactInSpark reports whether Spark keeps every digit: it rounds a decimal
// whose type would have more than 38, and every quotient.
func isExactInSpark(name string, left, right *vector.Type) bool {
	switch name {
	case "/":
		return false
	case "*":
		const scaleAlwaysKept = 6
		return left.Precision+right.Precision < vector.MaxPrecision || left.Scale+right.Scale <= scaleAlwaysKept
	}
	whole := max(left.Precision-left.Scale, right.Precision-right.Scale)
	return whole+max(left.Scale, right.Scale) < vector.MaxPrecision
}
