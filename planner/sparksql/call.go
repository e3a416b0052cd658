package sparksql

import (
	"cmp"
	"fmt"
	"math"
	"regexp"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// call spells a function, an operator or a cast by its declared form.
func (f *formatter) call(e *expr.Call) string {
	form, ok := find(e.Func.Name, e.Args, Signature.IsWritten)
	if !ok {
		return f.refuse("%s", describe(e.Func.Name, e.Args))
	}
	return form.write(f, e)
}

// function spells a call under a name, or under its own if that is empty.
func function(name string) writeFunc {
	return func(f *formatter, e *expr.Call) string { return cmp.Or(name, e.Func.Name) + "(" + f.list(e.Args) + ")" }
}

// typed is function for a result to which Spark gives another type.
func typed(name string) writeFunc {
	return func(f *formatter, e *expr.Call) string { return f.castTo(function(name)(f, e), e.Typ) }
}

// operator spells a call as an operator, or as itself if that is empty.
func operator(spelled string) writeFunc {
	return func(f *formatter, e *expr.Call) string { return f.infix(cmp.Or(spelled, e.Func.Name), e.Args...) }
}

// postgresSyntax finds POSIX classes and the escapes that Java lacks or gives another meaning.
var postgresSyntax = regexp.MustCompile(`\[[:=.]\w+[:=.]\]|^\*\*\*|\(\?[a-z]*[a-hj-z][a-z]*\)|(^|[^\\])(\\\\)*\\[ymMYbBZ]`)

// matching is operator for one of PostgreSQL's regular expressions.
func matching(spelled string) writeFunc {
	return func(f *formatter, e *expr.Call) string {
		pattern := constantText(e.Args[1])
		if postgresSyntax.MatchString(pattern) {
			return f.refuse("a regular expression that Java reads differently")
		}
		return f.infix(spelled, e.Args[0], expr.Const(vector.StringValue(withoutLineEnds(pattern))))
	}
}

// patternToken finds an escape, a bracket expression, a dot or a dollar sign.
var patternToken = regexp.MustCompile(`(?s)\\.|\[\^?\]?(\\.|[^]])*\]|[.$]`)

// withoutLineEnds keeps Java from treating a line's end specially: its . would not match one, and its $ would match before one.
func withoutLineEnds(pattern string) string {
	flags := ""
	pattern = patternToken.ReplaceAllStringFunc(pattern, func(token string) string {
		switch token {
		case ".":
			flags = "(?s)"
		case "$":
			return `\z`
		}
		return token
	})
	return flags + pattern
}

// substring leaves out a length that Spark's integer cannot hold.
func (f *formatter) substring(e *expr.Call) string {
	args := e.Args
	if isUnbounded(args[2]) {
		args = args[:2]
	}
	return f.castTo("substring("+f.list(args)+")", e.Typ)
}

func (f *formatter) negation(e *expr.Call) string { return "- " + f.operand(e.Args[0]) }

func (f *formatter) wholeQuotient(e *expr.Call) string {
	return f.castTo(f.infix("DIV", e.Args...), e.Typ)
}

// roundClock spells current_timestamp(n).
func (f *formatter) roundClock(e *expr.Call) string {
	step := int64(math.Pow10(vector.MaxSecondDigits - int(constantInt(e.Args[1]))))
	micros := "unix_micros(" + f.castTo(f.expression(e.Args[0]), vector.TimestampTZType) + ")"
	return f.castTo(fmt.Sprintf("timestamp_micros(((%s + %d) DIV %d) * %[3]d)", micros, step/2, step), e.Typ)
}

func (f *formatter) addDays(e *expr.Call) string {
	return f.operand(e.Args[0]) + " " + e.Func.Name + " " + f.castTo(f.expression(e.Args[1]), vector.Int32Type)
}

func (f *formatter) trimSpaces(e *expr.Call) string {
	return e.Func.Name + "(" + f.expression(e.Args[0]) + ")"
}

// startsWith does without Spark's startswith, which delta-rs lacks.
func (f *formatter) startsWith(e *expr.Call) string { return "(instr(" + f.list(e.Args) + ") = 1)" }

// concat leaves out NULLs, as PostgreSQL's does and Spark's does not.
func (f *formatter) concat(e *expr.Call) string { return "concat_ws('', " + f.list(e.Args) + ")" }

// These stand for casts among the forms.
var castFunction, roundFunction = &expr.Function{Name: Cast}, &expr.Function{Name: "round"}

func (f *formatter) cast(e *expr.Cast) string {
	from := e.Arg.Type()
	to := e.To
	cuts := (to.LimitsText() || to.Rounds()) && e.Mode > expr.Assignment
	switch {
	case cuts && isClock(e.Arg) && isTimestamp(e):
		digits := expr.Const(vector.Int32Value(int32(to.Resolution.SecondDigits())))
		return f.call(&expr.Call{Func: roundFunction, Args: []expr.Expr{e.Arg, digits}, Typ: to})
	case cuts || e.Mode == expr.Try, refusesToRound(e):
		return f.refuse("a cast from %s to %s", from, to)
	case from.Alias == vector.AliasBpchar && to.Kind == vector.String && to.Alias != vector.AliasBpchar:
		return "rtrim(" + f.expression(e.Arg) + ")"
	case e.Mode == expr.Saturating, from.Kind == to.Kind && (to.Physical() == vector.PhysicalString || to.HasSeconds()):
		return f.expression(e.Arg)
	case to.Kind == vector.String:
		// The column checks the length.
		to = vector.StringType
	}
	return f.call(&expr.Call{Func: castFunction, Args: []expr.Expr{e.Arg, ofType(to)}, Typ: to})
}

// refusesToRound finds a cast that may fail here, because nobody declared its scale, where Spark's would round.
func refusesToRound(e *expr.Cast) bool {
	from := e.Arg.Type()
	to := e.To
	return to.Kind == vector.Decimal && to.ScaleOrigin != vector.DeclaredScale && e.Mode != expr.Saturating && !from.Inexact &&
		(from.Kind == vector.String || from.Kind == vector.Decimal && from.Scale > to.Scale)
}

func (f *formatter) plainCast(e *expr.Call) string { return f.castTo(f.expression(e.Args[0]), e.Typ) }

// roundingCast rounds a fraction, as PostgreSQL's cast does, where Spark's would cut it off.
func (f *formatter) roundingCast(e *expr.Call) string {
	if e.Args[0].Type().Scale == 0 {
		return f.plainCast(e)
	}
	return f.castTo("round("+f.expression(e.Args[0])+")", e.Typ)
}
