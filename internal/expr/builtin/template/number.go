package template

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// symbol is a keyword of a number template, in upper case, or literal text.
type symbol struct{ keyword, text string }

// numberTemplate has a place for each 9 and 0, and one for the point.
type numberTemplate struct {
	symbols []symbol
	has     map[string]bool
	// whole and fraction count the digits' places, and shift those after V.
	whole, fraction, shift int
	// firstZero is the first place that shows a leading zero, and lastZero the last that shows a trailing one; or -1.
	firstZero, lastZero int
	signLeads           bool
}

var numberKeywords = strings.Fields("9 0 . , D G L FM B EEEE MI PL PR SG S RN TH V")

func compileNumberTemplate(s string) (*numberTemplate, error) {
	t := &numberTemplate{has: map[string]bool{}, firstZero: -1, lastZero: -1}
	for s != "" {
		var next symbol
		for _, keyword := range numberKeywords {
			var found bool
			if next.text, s, found = cutKeyword(s, keyword); found {
				next.keyword = strings.NewReplacer("D", ".", "SG", "SG", "G", ",").Replace(keyword)
				break
			}
		}
		if next.keyword == "" {
			next.text, s = cutLiteral(s)
		} else if next.keyword == "." && (t.has["."] || t.has["V"]) {
			return nil, sqlerr.New(sqlerr.SyntaxError, "multiple decimal points")
		}
		t.add(next)
	}
	return t, nil
}

func (t *numberTemplate) add(s symbol) {
	switch s.keyword {
	case "S":
		t.signLeads = t.whole == 0 && !t.has["."]
	case "9", "0":
		if s.keyword == "0" && t.has["."] {
			t.lastZero = t.whole + t.fraction + 1
		} else if s.keyword == "0" && t.firstZero < 0 {
			t.firstZero = t.whole
		}
		if t.has["."] {
			t.fraction++
		} else if t.whole++; t.has["V"] {
			t.shift++
		}
	}
	t.symbols, t.has[s.keyword] = append(t.symbols, s), true
}

func writeDecimals(*expr.Env, *expr.Call) expr.KernelMaker {
	templates := define.Memo[*numberTemplate]{Compile: compileNumberTemplate}
	return define.Of0(func(r *define.Row) string {
		t, ok := templates.Get(r, define.Arg[string](r, 1))
		if !ok {
			return ""
		}
		a, scale := decimal.At(r.Args[0], r.Index), r.Args[0].Type.Scale
		if t.has["EEEE"] {
			return t.scientificDecimal(a, scale)
		}
		if places := t.fraction + t.shift; places < scale {
			a, _ = decimal.Rescale(a, scale, places)
			scale = places
		}
		whole, fraction, _ := strings.Cut(string(decimal.Append(nil, a.Abs(), scale)), ".")
		return t.write(r, a.Sign() < 0, whole, fraction)
	})
}

func writeFloat(r *define.Row, f float64, t *numberTemplate) string {
	if t.has["EEEE"] {
		return t.scientific(f)
	}
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return t.write(r, f < 0, strings.Repeat("9", t.whole+1), "")
	}
	whole, fraction, _ := strings.Cut(strconv.FormatFloat(math.Abs(f), 'f', t.fraction+t.shift, 64), ".")
	return t.write(r, math.Signbit(f), whole, fraction)
}

func (t *numberTemplate) scientific(f float64) string { return fmt.Sprintf("% .*e", t.fraction, f) }

// scientificDecimal rounds halves away from zero, and keeps digits that a double would lose.
func (t *numberTemplate) scientificDecimal(a vector.Int128, scale int) string {
	exponent, sign := decimal.Digits(a)-1-scale, " "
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

// layout is a number laid into a template's places.
type layout struct {
	*numberTemplate
	cells    string
	negative bool
	// first and last are the places between which digits show.
	first, last int
	// grouping says that the place before showed a digit.
	grouping bool
}

func (t *numberTemplate) lay(negative bool, whole, fraction string) *layout {
	fraction += strings.Repeat("0", t.fraction+t.shift-len(fraction))
	whole, fraction = strings.TrimLeft(whole+fraction[:t.shift], "0"), fraction[t.shift:]
	if max(len(whole), 1) > t.whole {
		whole, fraction = strings.Repeat("#", t.whole), strings.Repeat("#", t.fraction)
	}
	l := &layout{numberTemplate: t, negative: negative, cells: strings.Repeat("0", t.whole-len(whole)) + whole, first: t.whole - len(whole)}
	if t.has["."] {
		l.cells += "." + fraction
	}
	if l.last = len(l.cells) - 1; t.has["FM"] && t.has["."] {
		l.last = max(len(strings.TrimRight(l.cells, "0"))-1, t.lastZero)
	}
	if whole == "" && l.last <= t.whole {
		l.first = max(l.first-1, 0)
	}
	if t.firstZero >= 0 {
		l.first = min(l.first, t.firstZero)
	}
	return l
}

func (t *numberTemplate) write(r *define.Row, negative bool, whole, fraction string) string {
	l, b, place := t.lay(negative, whole, fraction), r.Buffer(), 0
	for _, s := range t.symbols {
		switch s.keyword {
		case "9", "0", ".":
			b = l.appendPlace(b, place)
			place++
		case "RN":
			b = append(b, l.roman(s, whole)...)
		case "TH":
			if !negative && !t.has["."] && l.grouping && b[len(b)-1] != '#' {
				b = append(b, inCaseOf(s.text, ordinalSuffix(b))...)
			}
		default:
			b = append(b, l.mark(s)...)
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
		return choose(l.negative, "-", "+")
	case "":
		return s.text
	}
	return ""
}

// signs returns what goes right before the first digit and right after the last.
func (l *layout) signs() (before, after string) {
	switch sign := l.mark(symbol{keyword: "SG"}); {
	case l.has["MI"] || l.has["SG"]:
		return "", ""
	case l.has["S"]:
		return choose(l.signLeads, sign, ""), choose(l.signLeads, "", sign)
	case l.has["PR"]:
		return choose(l.negative, "<", l.blank()), choose(l.negative, ">", l.blank())
	}
	return l.mark(symbol{keyword: "MI"}), ""
}

func (l *layout) appendPlace(b []byte, place int) []byte {
	before, after := l.signs()
	if place == l.first {
		b = append(b, before...)
	}
	if l.grouping = place >= l.first && place <= l.last; l.grouping {
		b = append(b, l.cells[place])
	} else {
		b = append(b, l.blank()...)
	}
	if place == l.last {
		b = append(b, after...)
	}
	return b
}

func (l *layout) roman(s symbol, whole string) string {
	const width = 15
	numeral := strings.Repeat("#", width)
	if n, err := strconv.Atoi(whole); err == nil && !l.negative && n >= 1 && n < 4000 {
		numeral = inCaseOf(s.text, roman(n))
	}
	return strings.Repeat(l.blank(), width-len(numeral)) + numeral
}

func readNumbers(*expr.Env, *expr.Call) expr.KernelMaker {
	templates := define.Memo[*numberTemplate]{Compile: compileNumberTemplate}
	return define.Each(func(r *define.Row) {
		t, ok := templates.Get(r, define.Arg[string](r, 1))
		switch {
		case !ok:
		case len(t.symbols) == 0:
			r.Null()
		case t.has["EEEE"] || t.has["RN"] || t.has["V"]:
			r.Check(sqlerr.Unsupported("reading a number by EEEE, RN or V"))
		default:
			a, err := decimal.Parse(t.read(define.Arg[string](r, 0)), r.Out.Type)
			r.Check(err)
			decimal.Set(r.Out, r.Index, a)
		}
	})
}

// read picks a number's digits and sign out of text. A symbol that is not for a digit never takes one.
func (t *numberTemplate) read(s string) string {
	var digits []byte
	isData := func() bool { return s != "" && strings.IndexByte("0123456789.+-", s[0]) >= 0 }
	negative := strings.Contains(s, "-") && (t.has["S"] || t.has["MI"] || t.has["SG"] || !strings.ContainsAny(s[:strings.Index(s, "-")], "0123456789")) ||
		t.has["PR"] && strings.Contains(s, "<")
	for _, symbol := range t.symbols {
		switch symbol.keyword {
		case "9", "0", ".":
			if s = strings.TrimPrefix(s, " "); len(digits) == 0 {
				s = strings.TrimLeft(s, "+-<")
			}
			if isData() && s[0] > '-' && (s[0] != '.' || t.has["."] && !slices.Contains(digits, '.')) {
				digits = append(digits, s[0])
			}
			s = s[min(1, len(s)):]
		case ",":
			s = strings.TrimPrefix(s, ",")
		case "", "L":
			for range utf8.RuneCountInString(symbol.text) {
				if _, size := utf8.DecodeRuneInString(s); !isData() {
					s = s[size:]
				}
			}
		}
	}
	if point := slices.Index(digits, '.'); point >= 0 {
		digits = digits[:min(len(digits), point+1+t.fraction)]
	}
	if negative {
		return "-" + string(digits)
	}
	return string(digits)
}
