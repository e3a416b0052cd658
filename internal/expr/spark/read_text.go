package spark

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/vector"
)

// Lower and Upper follow Unicode's full mappings, in which ß becomes SS.
var (
	Lower = changeCase(strings.ToLower, cases.Lower)
	Upper = changeCase(strings.ToUpper, cases.Upper)
)

func changeCase(simple func(string) string, full func(language.Tag, ...cases.Option) cases.Caser) Emulation {
	return func(_ Reader, name string, args []expr.Expr) expr.Expr {
		return ownCall(name, expr.Settle(args[0]), func(_ *define.Row, text string) string {
			if utf8.RuneCountInString(text) == len(text) {
				return simple(text)
			}
			return full(language.Und).String(text)
		})
	}
}

// TrimSide takes the characters before the text.
func TrimSide(r Reader, name string, args []expr.Expr) expr.Expr {
	if len(args) == 2 {
		return r.Call(name, args[1], args[0])
	}
	return r.Call(name, args...)
}

func (r Reader) text(e expr.Expr) expr.Expr { return r.Cast(r.printable(e), vector.StringType) }

// Pad takes any printable value.
func Pad(r Reader, name string, args []expr.Expr) expr.Expr {
	return r.Call(name, append([]expr.Expr{r.text(args[0])}, args[1:]...)...)
}

// End is left or right, which give nothing for a negative length.
func End(r Reader, name string, args []expr.Expr) expr.Expr {
	return r.Call(name, r.text(args[0]), r.atLeastZero(args[1]))
}

func (r Reader) atLeastZero(n expr.Expr) expr.Expr {
	if isAtLeast(n, 0) {
		return n
	}
	n = r.Cast(n, vector.Int32Type)
	return r.If(r.Call("<", n, define.Integer(0)), define.Integer(0), n)
}

// Substring counts a negative position from the end, and takes 0 for 1.
func Substring(r Reader, name string, args []expr.Expr) expr.Expr {
	args = slices.Clone(args)
	if args[0].Type().Kind != vector.Binary {
		args[0] = r.text(args[0])
	}
	if !isAtLeast(args[1], 1) {
		zero, one := define.Integer(0), define.Integer(1)
		from := r.Cast(args[1], vector.Int32Type)
		fromEnd := r.Call("+", r.Call("+", r.Call("length", args[0]), from), one)
		args[1] = r.If(r.Call("<", from, zero), fromEnd, r.If(r.Call("=", from, zero), one, from))
		if len(args) == 2 {
			args = append(args, define.Integer(math.MaxInt32))
		}
	}
	if len(args) == 3 {
		args[2] = r.atLeastZero(args[2])
	}
	return r.Call(name, args...)
}

// Concat is NULL if any argument is.
func Concat(r Reader, _ string, args []expr.Expr) expr.Expr {
	kind := args[0].Type().Kind
	if kind != vector.List && kind != vector.Binary {
		args = lists.Map(args, r.text)
	}
	result := args[0]
	for _, arg := range args[1:] {
		result = r.Call("||", result, arg)
	}
	if kind != vector.List {
		return result
	}
	return r.If(anyNull(args), expr.Null(vector.NullType), result)
}

// ConcatWithSeparator takes any printable values.
func ConcatWithSeparator(r Reader, name string, args []expr.Expr) expr.Expr {
	return r.Call(name, lists.Map(args, r.text)...)
}

var javaReplacement = strings.NewReplacer(`\\`, `\\`, `\$`, "$", `\`, "", "$0", `\&`, "$", `\`)

// RegexpReplace replaces every match, and takes $1 for a group.
func RegexpReplace(r Reader, name string, args []expr.Expr) expr.Expr {
	replacement := args[2]
	if !expr.IsNullConstant(replacement) {
		replacement = define.String(javaReplacement.Replace(constantText(expr.Fold(nil, replacement))))
	}
	return r.shownAs(name, lists.Map(args, expr.Settle), func(args []expr.Expr) expr.Expr {
		return r.unless(r.searchDiffers(name, args), name, r.Call(name, args[0], args[1], replacement, define.String("gj")))
	})
}

// Search refuses the text in which Java finds other matches.
func Search(r Reader, name string, args []expr.Expr) expr.Expr {
	return r.refusing(name, args, func(args []expr.Expr) expr.Expr { return r.searchDiffers(name, args) })
}

// searchDiffers holds where Java finds other matches than we do: its $ also stands before a final
// line end, and an empty match also within a character beyond 16 bits, or at the end of what it splits.
func (r Reader) searchDiffers(name string, args []expr.Expr) expr.Expr {
	text, pattern := args[0], args[1]
	endsInNewline := expr.AllOf(r.Call("contains", pattern, define.String("$")), r.matches(text, `[\n\r\x{85}\x{2028}\x{2029}]\z`))
	emptyCounts := r.matches(text, `[\x{10000}-\x{10FFFF}]`)
	if name == "split" {
		emptyCounts = r.Call("<>", pattern, define.String(""))
	}
	return expr.AnyOf(endsInNewline, expr.AllOf(r.Call("rlike", define.String(""), pattern), emptyCounts))
}

func (r Reader) matches(text expr.Expr, pattern string) expr.Expr {
	return r.Call("rlike", text, define.String(pattern))
}

// Unhex refuses white space.
func Unhex(r Reader, name string, args []expr.Expr) expr.Expr {
	return r.refusing(name, args, func(args []expr.Expr) expr.Expr { return r.matches(args[0], `\s`) })
}

// FormatNumber keeps the sign of a number that rounds to zero.
func FormatNumber(r Reader, name string, args []expr.Expr) expr.Expr {
	number := args[0]
	if isInteger(number) {
		number = r.Cast(number, expr.Numeric)
	}
	return r.shownAs(name, []expr.Expr{number, args[1]}, func(args []expr.Expr) expr.Expr {
		text := r.Call(name, args...)
		lostSign := expr.AllOf(r.matches(r.Cast(args[0], vector.StringType), `^-`), r.matches(text, `^0`))
		return r.If(lostSign, r.Call("||", define.String("-"), text), text)
	})
}

// Locate refuses to seek nothing from a position, which Spark finds at 1.
func Locate(r Reader, name string, args []expr.Expr) expr.Expr {
	return r.refusing(name, args, func(args []expr.Expr) expr.Expr { return r.Call("=", args[0], define.String("")) })
}

// Base64 refuses what is long enough for Spark to break into lines, as some of its versions do.
func Base64(r Reader, name string, args []expr.Expr) expr.Expr {
	const bytesInLine = 57
	return r.refusing(name, args, func(args []expr.Expr) expr.Expr {
		return r.Call(">", r.Call("octet_length", args[0]), define.Integer(bytesInLine))
	})
}
