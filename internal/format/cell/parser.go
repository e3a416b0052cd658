package cell

import (
	"cmp"
	"strings"

	"github.com/deltasql/deltasql/internal/expr/calendar"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Parser converts a column of text for one worker. Usual values take a short
// path, and the others are respelled for PostgreSQL's input function.
type Parser struct {
	format  Format
	parse   text.Parser
	out     vector.Vector
	unusual []int32
	scratch []byte
}

// NewParser returns the parser of a format.
func NewParser(format Format, options text.Options) *Parser {
	p := &Parser{format: format, parse: text.NewParser(format.Type, options)}
	if format.JSON && format.Type.IsNested() {
		p.parse = text.NewJSONParser(format.Type, options)
	}
	return p
}

// Parse converts a flat vector of valid text. A value that does not convert is
// handed to reject and becomes NULL. The result is valid until the next call.
func (p *Parser) Parse(cells *vector.Vector, reject func(row int, err error)) *vector.Vector {
	t := p.format.Type
	if t.Kind == vector.String && !t.LimitsText() {
		p.out.Slice(cells, 0, cells.Len())
		p.out.Type = t
		return &p.out
	}
	p.out.Reset(t, cells.Len())
	texts := vector.Values[string](cells)
	for _, row := range p.parseUsual(texts) {
		isNull := cells.IsNull(int(row)) || p.isBlank(texts[row])
		if !isNull {
			if err := p.parseOne(texts[row], int(row)); err != nil {
				isNull = true
				reject(int(row), err)
			}
		}
		if isNull {
			setNull(&p.out, int(row))
		}
	}
	return &p.out
}

// setNull also gives a struct's fields a defined value.
func setNull(v *vector.Vector, row int) {
	v.SetNull(row)
	if v.Type.Kind == vector.Struct {
		for _, field := range v.Children {
			setNull(field, row)
		}
	}
}

func (p *Parser) isBlank(s string) bool {
	kind := p.format.Type.Kind
	return !p.format.Strict && kind != vector.String && kind != vector.Binary && strings.TrimSpace(s) == ""
}

// parseUsual converts what it can, and returns the other rows.
func (p *Parser) parseUsual(texts []string) []int32 {
	p.unusual = p.unusual[:0]
	switch t := p.format.Type; {
	case t.Kind == vector.Int32:
		p.unusual = parseIntegers(texts, vector.Values[int32](&p.out), p.unusual)
	case t.Kind == vector.Int64 && t.Alias == "":
		p.unusual = parseIntegers(texts, vector.Values[int64](&p.out), p.unusual)
	case t.Kind == vector.Decimal && t.Precision <= vector.MaxInt64Precision && (p.format.DecimalMark == 0 || p.format.DecimalMark == '.'):
		p.unusual = parseDecimals(texts, vector.Values[int64](&p.out), t, p.unusual)
	case t.Kind == vector.Date:
		p.unusual = parseDates(texts, vector.Values[int32](&p.out), p.unusual)
	default:
		p.unusual = vector.Identity(p.unusual, len(texts))
	}
	return p.unusual
}

func parseIntegers[T int32 | int64](texts []string, values []T, unusual []int32) []int32 {
	for row, s := range texts {
		n, _, scale, ok := plainNumber(s)
		values[row] = T(n)
		if !ok || scale > 0 || int64(T(n)) != n {
			unusual = append(unusual, int32(row))
		}
	}
	return unusual
}

func parseDecimals(texts []string, values []int64, t *vector.Type, unusual []int32) []int32 {
	for row, s := range texts {
		n, digits, scale, ok := plainNumber(s)
		if !ok || scale > t.Scale || digits > t.Precision-t.Scale {
			unusual = append(unusual, int32(row))
			continue
		}
		for ; scale < t.Scale; scale++ {
			n *= 10
		}
		values[row] = n
	}
	return unusual
}

func parseDates(texts []string, values []int32, unusual []int32) []int32 {
	for row, s := range texts {
		if date, ok := isoDate(s); ok {
			values[row] = int32(date.Days())
		} else {
			unusual = append(unusual, int32(row))
		}
	}
	return unusual
}

func (p *Parser) parseOne(s string, row int) (err error) {
	switch t := p.format.Type; {
	case p.format.Strict:
	case t.IsNumeric():
		return p.parseNumber(strings.TrimSpace(s), row)
	case hasDate(t):
		if s, err = p.respellDate(strings.TrimSpace(s)); err != nil {
			return err
		}
	}
	return p.parse(s, &p.out, row)
}

func (p *Parser) parseNumber(s string, row int) error {
	n, ok := readNumber(s, cmp.Or(p.format.DecimalMark, '.'))
	if p.format.DecimalMark == 0 && strings.Contains(s, ",") || ok && n.readsTwoWays() && !p.format.Thousands {
		return sqlerr.New(sqlerr.InvalidTextRepresentation,
			"the separator in %.60q could mark decimals or thousands; say which with the decimal_separator option", s)
	}
	if ok {
		// 12.0 is a whole number, but 12.000 may be twelve thousand.
		if p.format.Type.IsInteger() && n.exponent == "" && len(n.fraction) != 3 && strings.Trim(n.fraction, "0") == "" {
			n.fraction = ""
		}
		p.scratch = n.appendSQL(p.scratch[:0])
		s = vector.Borrow(p.scratch)
	}
	return p.parse(s, &p.out, row)
}

// respellDate puts the year first, so that PostgreSQL's month-first rule never decides.
func (p *Parser) respellDate(s string) (string, error) {
	written, ok := readDate(s)
	if !ok {
		written, ok = readCompactDate(s)
	}
	if !ok || written.parts[0].digits == 4 {
		return s, nil
	}
	order := p.format.DateOrder
	date, ok := written.in(order)
	switch {
	case order == UnknownOrder && (!ok || !written.hasCentury()):
		return "", sqlerr.New(sqlerr.InvalidDatetimeFormat,
			"%q could be day-first or month-first; say which with the date_format option, as 'DMY', 'MDY' or 'YMD'", s)
	case !ok:
		return "", sqlerr.New(sqlerr.DatetimeFieldOverflow, "date/time field value out of range: %q", s).
			WithHint("The date_format option gives the order of day, month and year.")
	}
	p.scratch = append(append(calendar.AppendDate(p.scratch[:0], int32(date.Days())), ' '), written.clock...)
	return vector.Borrow(p.scratch), nil
}
