package planner

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// unlikeSpark are the functions that share a name with one of Spark's but not its
// meaning, and that have no translation.
var unlikeSpark = strings.Fields(`array_position array_prepend bit_count char chr decode encode initcap overlay
	regexp_count regexp_instr regexp_substr to_char to_json to_number version`)

// resolveSpark binds a call in a stored expression, with Spark's meaning.
func (s *scope) resolveSpark(name string, args []expr.Expr) (expr.Expr, error) {
	return define.Build(s.functions, func(b *define.Builder) expr.Expr { return sparkCalls{b}.call(name, args) })
}

// sparkCast prepares the operand of a cast in a stored expression.
func (s *scope) sparkCast(operand expr.Expr, to *vector.Type) (expr.Expr, error) {
	return define.Build(s.functions, func(b *define.Builder) expr.Expr {
		switch {
		case to.Kind == vector.String:
			return sparkCalls{b}.printable(operand)
		case to.IsInteger():
			return sparkCalls{b}.whole(operand)
		}
		return operand
	})
}

// sparkCalls composes Spark's functions from PostgreSQL's.
type sparkCalls struct{ *define.Builder }

func (b sparkCalls) call(name string, args []expr.Expr) expr.Expr {
	is := func(arguments int, names ...string) bool {
		return len(args) == arguments && slices.Contains(names, name)
	}
	switch {
	case slices.Contains(unlikeSpark, name):
		return b.refuse("Spark's function %s", name)
	case is(2, "/") && isWholeNumber(args[0]) && isWholeNumber(args[1]):
		return b.Call(name, b.Cast(args[0], vector.Float64Type), args[1])
	case is(2, "div") && args[0].Type().IsInteger() && args[1].Type().IsInteger():
		return b.Call("/", b.Cast(args[0], vector.Int64Type), args[1])
	case name == "subscript" && args[0].Type().Kind == vector.List:
		return b.Call("get", args...)
	case name == "concat" && len(args) > 0, is(2, "||"):
		return b.concat(args)
	case name == "concat_ws", is(1, "string"):
		return b.Call(name, b.printables(args)...)
	case is(1, "tinyint", "smallint", "int", "bigint"):
		return b.Call(name, b.whole(args[0]))
	case is(3, "lpad", "rpad") && args[0].Type().Kind != vector.Binary:
		return b.Call(name, b.Cast(b.printable(args[0]), vector.StringType), args[1], args[2])
	case is(1, "log"):
		return b.Call("ln", b.doubles(args)...)
	case is(1, "sqrt", "exp", "ln", "log10"), is(2, "log", "power", "pow"):
		return b.Call(name, b.doubles(args)...)
	case is(2, "substring", "substr"), is(3, "substring", "substr"):
		return b.substring(name, args)
	case is(2, "left", "right"):
		return b.Call(name, b.printable(args[0]), b.atLeastZero(args[1]))
	case is(2, "ltrim", "rtrim"):
		return b.Call(name, args[1], args[0])
	case name == "round" && len(args) > 0 && args[0].Type().IsFloat():
		// Spark rounds the shortest decimal that reads as the float, halves away from zero.
		exact := b.Cast(b.Cast(args[0], vector.StringType), expr.Numeric)
		return b.Cast(b.Call(name, append([]expr.Expr{exact}, args[1:]...)...), args[0].Type())
	case is(2, "extract", "date_part", "datepart") && strings.EqualFold(constantText(args[0]), "dow"):
		return b.Call("dayofweek", args[1])
	case is(2, "to_date", "to_timestamp"):
		return b.parseInstant(name, args)
	case is(2, "regexp_like"):
		return b.Call("rlike", args...)
	case name == "regexp_replace":
		return b.regexpReplace(args)
	}
	return b.Call(name, args...)
}

func (b sparkCalls) refuse(format string, args ...any) expr.Expr {
	return b.Check(nil, sqlerr.Unsupported(format, args...))
}

func isWholeNumber(e expr.Expr) bool { return e.Type().IsInteger() || expr.IsUntyped(e) }

func isText(e expr.Expr) bool {
	_, isLiteral := e.(*expr.Literal)
	value, known := expr.ValueOf(e)
	return isLiteral || known && !value.Null && value.Type.Kind == vector.String
}

// constantText is "" for anything but a constant.
func constantText(e expr.Expr) string {
	if literal, ok := e.(*expr.Literal); ok {
		return literal.Text
	}
	value, _ := expr.ValueOf(e)
	return value.Text
}

// whole cuts off a fraction that PostgreSQL's cast to an integer rounds.
func (b sparkCalls) whole(e expr.Expr) expr.Expr {
	if t := e.Type(); t.IsFloat() || t.Kind == vector.Decimal && t.Scale > 0 {
		return b.Call("trunc", e)
	}
	return e
}

// printable returns a value whose text is what Spark prints for e.
func (b sparkCalls) printable(e expr.Expr) expr.Expr {
	switch t := e.Type(); {
	case t.Kind == vector.TimestampTZ:
		return b.Cast(e, vector.TimestampType)
	case t.IsFloat(), t.IsNested(), t.Kind == vector.Interval, t.Kind == vector.Binary:
		return b.refuse("Spark's text of type %s", t)
	}
	return e
}

func (b sparkCalls) printables(args []expr.Expr) []expr.Expr {
	all := make([]expr.Expr, len(args))
	for i, arg := range args {
		all[i] = b.printable(arg)
	}
	return all
}

// doubles converts the arguments of a function that Spark computes in no other type.
func (b sparkCalls) doubles(args []expr.Expr) []expr.Expr {
	all := make([]expr.Expr, len(args))
	for i, arg := range args {
		all[i] = b.Cast(arg, vector.Float64Type)
	}
	return all
}

// concat is NULL if any argument is.
func (b sparkCalls) concat(args []expr.Expr) expr.Expr {
	if kind := args[0].Type().Kind; kind != vector.List && kind != vector.Binary {
		if args = b.printables(args); len(args) == 1 || args[0].Type().Kind != vector.String {
			args = slices.Insert(args, 0, expr.Expr(&expr.Literal{}))
		}
	}
	joined := args[0]
	for _, arg := range args[1:] {
		joined = b.Call("||", joined, arg)
	}
	return joined
}

func isAtLeast(e expr.Expr, least int64) bool {
	value, known := expr.ValueOf(e)
	return known && value.Type.IsInteger() && value.Int >= least
}

func (b sparkCalls) atLeastZero(n expr.Expr) expr.Expr {
	if isAtLeast(n, 0) {
		return n
	}
	n = b.Cast(n, vector.Int32Type)
	return b.If(b.Call("<", n, define.Integer(0)), define.Integer(0), n)
}

// substring counts a negative position from the end, and takes 0 for 1.
func (b sparkCalls) substring(name string, args []expr.Expr) expr.Expr {
	args = slices.Clone(args)
	if args[0].Type().Kind != vector.Binary {
		args[0] = b.Cast(b.printable(args[0]), vector.StringType)
	}
	if zero, one := define.Integer(0), define.Integer(1); !isAtLeast(args[1], 1) {
		from := b.Cast(args[1], vector.Int32Type)
		fromEnd := b.Call("+", b.Call("+", b.Call("length", args[0]), from), one)
		args[1] = b.If(b.Call("<", from, zero), fromEnd, b.If(b.Call("=", from, zero), one, from))
	}
	if len(args) == 3 {
		args[2] = b.atLeastZero(args[2])
	}
	return b.Call(name, args...)
}

// parseInstant reads text by a Java pattern, to the second.
func (b sparkCalls) parseInstant(name string, args []expr.Expr) expr.Expr {
	if pattern := constantText(args[1]); pattern == "" || strings.Contains(pattern, "S") {
		return b.refuse("Spark's function %s with this pattern", name)
	}
	instant := b.Call("timestamp_seconds", b.Call("unix_timestamp", args...))
	if name == "to_date" {
		return b.Cast(instant, vector.DateType)
	}
	return instant
}

var javaReplacement = strings.NewReplacer(`\\`, `\\`, `\$`, "$", `\`, "", "$0", `\&`, "$", `\`)

// regexpReplace replaces every match, and takes $1 for a group.
func (b sparkCalls) regexpReplace(args []expr.Expr) expr.Expr {
	if len(args) != 3 || !isText(args[2]) || strings.Contains(constantText(args[2]), "${") {
		return b.refuse("Spark's function regexp_replace with these arguments")
	}
	replacement := define.String(javaReplacement.Replace(constantText(args[2])))
	return b.Call("regexp_replace", args[0], args[1], replacement, define.String("gj"))
}
