package template

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/vector"
)

func writeDecimals(*expr.Env, *expr.Call) expr.KernelMaker {
	templates := define.Memo[*numberTemplate]{Compile: compileNumberTemplate}
	return define.Of0(func(r *define.Row) string {
		t, ok := templates.Get(r, define.Arg[string](r, 1))
		if !ok {
			return ""
		}
		a := decimal.At(r.Args[0], r.Index)
		scale := r.Args[0].Type.Scale
		switch {
		case t.has["RN"]:
			whole, _ := decimal.Rescale(a, scale, 0)
			return t.writeRoman(r, decimal.ToFloat(whole, 0))
		case t.has["EEEE"]:
			return t.scientificDecimal(a, scale)
		}
		places := t.fraction + t.shift
		if places < scale {
			a, _ = decimal.Rescale(a, scale, places)
			scale = places
		}
		whole, fraction, _ := strings.Cut(string(decimal.Append(nil, a.Abs(), scale)), ".")
		fraction += strings.Repeat("0", places-scale)
		digits := cmp.Or(strings.TrimLeft(whole+fraction[:t.shift], "0"), "0")
		if t.fraction > 0 {
			digits += "." + fraction[t.shift:]
		}
		return t.lay(a.Sign() < 0, digits, t.fraction).write(r)
	})
}

// writeFloat shows no more fractional digits than the type is sure of.
func writeFloat[T float32 | float64](r *define.Row, value T, t *numberTemplate) string {
	switch {
	case t.has["RN"]:
		return t.writeRoman(r, math.RoundToEven(float64(value)))
	case t.has["EEEE"]:
		return t.scientific(float64(value))
	}
	sure := 15
	if r.Args[0].Type.Kind == vector.Float32 {
		sure = 6
	}
	f := float64(value * T(math.Pow10(t.shift)))
	fraction := max(min(t.fraction, sure-len(floatDigits(f, 0))), 0)
	return t.lay(math.Signbit(f) && !math.IsNaN(f), floatDigits(f, fraction), fraction).write(r)
}

func floatDigits(f float64, fraction int) string {
	if math.IsInf(f, 0) {
		return "Infinity"
	}
	return strconv.FormatFloat(math.Abs(f), 'f', fraction, 64)
}

func (t *numberTemplate) scientific(f float64) string {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return " " + strings.Repeat("#", t.whole) + "." + strings.Repeat("#", t.fraction+len("e+00"))
	}
	return fmt.Sprintf("% .*e", t.fraction, f)
}

// scientificDecimal rounds halves away from zero, and keeps digits that a double would lose.
func (t *numberTemplate) scientificDecimal(a vector.Int128, scale int) string {
	exponent := decimal.Digits(a) - 1 - scale
	sign := " "
	switch a.Sign() {
	case -1:
		sign = "-"
	case 0:
		exponent = 0
	}
	// As in PostgreSQL, 9.99 may round to 10.0 under the same exponent.
	places := min(t.fraction, decimal.Digits(a)-1)
	rounded, _ := decimal.Rescale(a.Abs(), decimal.Digits(a)-1, places)
	whole, fraction, _ := strings.Cut(string(decimal.Append(nil, rounded, places)), ".")
	mantissa := strings.TrimSuffix(whole+"."+fraction+strings.Repeat("0", t.fraction-places), ".")
	return fmt.Sprintf("%s%se%+03d", sign, mantissa, exponent)
}

// writeRoman writes a whole number. Nothing but the numeral shows it.
func (t *numberTemplate) writeRoman(r *define.Row, n float64) string {
	const width = 15
	numeral := strings.Repeat("#", width)
	if n >= 1 && n < 4000 {
		numeral = roman(int(n))
	}
	l := &layout{numberTemplate: t}
	b := r.Buffer()
	for _, s := range t.symbols {
		switch s.keyword {
		case "RN":
			b = append(b, strings.Repeat(l.blank(), width-len(numeral))+inCaseOf(s.text, numeral)...)
		case "TH":
		default:
			b = append(b, l.mark(s)...)
		}
	}
	return r.Keep(b)
}

// layout lays a number's digits into a template's places, one after another.
type layout struct {
	*numberTemplate
	negative bool
	// digits are the number with its point, or a # for each place. They start after padding places.
	digits  string
	padding int
	// lastShown is the last of the digits that FM shows for a 9, or -1.
	lastShown int
	// hidesZero says that the digits start with a 0 before a fraction, which a 9 leaves out.
	hidesZero bool
	// place is the next place, and next its digit. The sign's second half follows the place before end.
	place, next, end int
	// signed says that no sign is still to be written before the digits, and grouping that the last place showed a digit.
	signed, grouping bool
}

func (t *numberTemplate) lay(negative bool, digits string, fraction int) *layout {
	l := &layout{numberTemplate: t, negative: negative, digits: digits, lastShown: -1}
	whole, _, _ := strings.Cut(digits, ".")
	places := t.whole + t.shift
	l.padding = max(places-len(whole), 0)
	if len(whole) > places {
		l.digits = strings.Repeat("#", places) + "." + strings.Repeat("#", fraction)
	}
	if t.has["FM"] && t.has["."] && strings.Contains(l.digits, ".") {
		l.lastShown = max(len(strings.TrimRight(l.digits, "0"))-1, min(t.zerosEnd-l.padding, len(l.digits)-1))
	}
	l.hidesZero = t.firstZero < 0 && l.digits[0] == '0' && fraction > 0
	l.signed = t.has["MI"] || t.has["SG"] || !negative && t.has["FM"] && !t.has["S"] && !t.has["PL"]
	l.end = places + fraction
	if t.has["."] {
		l.end++
	}
	return l
}

func (l *layout) write(r *define.Row) string {
	b := r.Buffer()
	for _, s := range l.symbols {
		if !s.isPlace() {
			b = append(b, l.mark(s)...)
			continue
		}
		b = append(b, l.leadingSign()...)
		if l.next == len(l.digits) && (l.lastShown < 0 || s.keyword == "0") {
			// PostgreSQL's text ends at a place for which the number has nothing.
			break
		}
		b = append(b, l.cell(s)...)
		l.place++
		if l.place == l.end {
			b = append(b, l.trailingSign()...)
		}
	}
	return r.Keep(b)
}

// blank is a space, which FM leaves out.
func (l *layout) blank() string { return choose(l.has["FM"], "", " ") }

func choose(condition bool, then, otherwise string) string {
	if condition {
		return then
	}
	return otherwise
}

func (l *layout) sign() string { return choose(l.negative, "-", "+") }

// mark is the text of a symbol that is no place.
func (l *layout) mark(s symbol) string {
	switch s.keyword {
	case ",":
		return choose(l.grouping, ",", l.blank())
	case "L":
		return " "
	case "MI":
		return choose(l.negative, "-", l.blank())
	case "PL":
		return choose(l.negative, l.blank(), "+")
	case "SG":
		return l.sign()
	case "TH":
		if !l.negative && !l.has["."] && unicode.IsDigit(rune(l.digits[0])) {
			return inCaseOf(s.text, ordinalSuffix([]byte(l.digits)))
		}
	case "":
		return s.text
	}
	return ""
}

// endsAtPoint reports whether FM shows no fractional digit.
func (l *layout) endsAtPoint() bool { return l.lastShown >= 0 && l.digits[l.lastShown] == '.' }

func (l *layout) signLeads() bool { return l.signPlace >= 0 && l.signPlace != l.whole+l.shift }

// leadingSign is what stands before the place, if that is the first to show anything.
func (l *layout) leadingSign() string {
	if l.signed || l.place < l.padding && l.place != l.firstZero || l.hidesZero && l.next == 0 && !l.endsAtPoint() {
		return ""
	}
	l.signed = true
	switch {
	case l.has["S"]:
		return choose(l.signLeads(), l.sign(), "")
	case l.has["PR"]:
		return choose(l.negative, "<", " ")
	}
	return choose(l.negative, "-", l.blank())
}

func (l *layout) trailingSign() string {
	switch {
	case l.has["PR"] && l.signed:
		return choose(l.negative, ">", l.blank())
	case l.has["S"] && !l.signLeads():
		return l.sign()
	}
	return ""
}

// cell is the text of the next place.
func (l *layout) cell(s symbol) string {
	if l.place < l.padding {
		l.grouping = l.firstZero >= 0 && l.place >= l.firstZero
		return choose(l.grouping, "0", l.blank())
	}
	at := l.next
	l.next = min(at+1, len(l.digits))
	l.grouping = false
	switch {
	case l.lastShown >= 0 && at > l.lastShown && s.keyword != "0":
		return ""
	case at == 0 && l.hidesZero:
		return choose(l.endsAtPoint(), "0", l.blank())
	}
	l.grouping = l.digits[at] != '.'
	return l.digits[at:l.next]
}
