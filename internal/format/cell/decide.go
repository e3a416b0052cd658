package cell

import (
	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Format is how to read a column.
type Format struct {
	Type *vector.Type
	Conventions
	// Strict allows PostgreSQL's spellings and no others.
	Strict bool
	// JSON means that nested values are written as JSON.
	JSON bool
}

// Conventions returns those that the column follows, as far as they are known.
func (p *Profile) Conventions(e Evidence) Conventions {
	c := p.given
	c.DecimalMark = p.decimalMark(e)
	c.Thousands = p.hasThousands(c.DecimalMark, e)
	if c.DateOrder == UnknownOrder && !p.shortYear {
		switch p.possible {
		case asDayFirst:
			c.DateOrder = DayFirst
		case asMonthFirst:
			c.DateOrder = MonthFirst
		}
	}
	return c
}

const outlierHint = "Name a mark for missing values with null => '…', or a type with types => 'column type'."

// Decide returns the narrowest format that the values prove and that loses
// nothing. A notice tells why a column that looked like something else is text.
func (p *Profile) Decide(column string, e Evidence) (format Format, notice *sqlerr.Error) {
	format = Format{Type: vector.StringType, Conventions: p.Conventions(e)}
	asText := func(reason string, args ...any) *sqlerr.Error {
		return sqlerr.New(sqlerr.SuccessfulCompletion, `column "%s" is read as text: `+reason, append([]any{column}, args...)...)
	}
	numbers := p.numbers(format.DecimalMark)
	unproven := p.unprovenNumber(format.DecimalMark, e)
	switch {
	case !p.seen:
	case p.leader != "":
		if p.possible != 0 && p.looksTyped() {
			notice = asText("it holds %.60q, unlike the values after it", p.leader).WithHint(outlierHint)
		}
	case p.possible == asBool && p.truths.convincing():
		format.Type = vector.BoolType
	case p.possible&asNumber != 0 && !p.declared && numbers.digits+numbers.scale == 0:
		// Words such as INF are no numbers unless there is one beside them.
	case p.possible&asNumber != 0 && unproven != "":
		notice = asText("nothing proves which number %.60q is, if any; say so with the options decimal_separator and types", unproven)
	case p.possible&asNumber != 0 && !p.declared && numbers.mayBeCodes():
		notice = asText("%.60q could be a code or a number; for a number, say so with the types option", numbers.code)
	case p.possible&asNumber != 0:
		format.Type = numbers.narrowestType()
		if format.Type == vector.StringType {
			notice = asText("no type of number keeps all its digits; the types option names one that rounds them")
		}
	case p.possible&asDate != 0 && p.shortYear:
		notice = asText("if %s is a date, give its order with date_format => 'DMY', 'MDY' or 'YMD'", p.twoWays)
	case p.possible&asDate != 0 && format.DateOrder == UnknownOrder && p.twoWays != "":
		notice = asText("%s could be day-first or month-first; say which with date_format => 'DMY' or 'MDY'", p.twoWays)
	case p.possible&asDate != 0 && p.clocks&zonedClock != 0 && p.clocks != zonedClock:
		notice = asText("only some of its times have a zone; choose a type with the types option")
	case p.possible&asDate != 0:
		format.Type = p.clocks.narrowestType()
	case p.spoiler != "":
		notice = asText("it holds %.60q, unlike the values before it", p.spoiler).WithHint(outlierHint)
	}
	return format, notice
}

func (p numberProfile) mayBeCodes() bool { return p.code != "" && p.scale == 0 && !p.hasSignedExponent }

func (p numberProfile) narrowestType() *vector.Type {
	digits := p.digits + p.scale
	switch {
	case p.needsDouble || digits > vector.MaxPrecision:
		if p.exceedsDouble || !p.needsDouble && p.scale == 0 {
			return vector.StringType
		}
		return vector.Float64Type
	case p.scale == 0 && !p.beyondInt64:
		return vector.Int64Type
	case digits <= vector.MaxInt64Precision:
		return decimal.Sized(vector.MaxInt64Precision-p.scale, p.scale)
	}
	return decimal.Sized(vector.MaxPrecision-p.scale, p.scale)
}

func (k clockKind) narrowestType() *vector.Type {
	switch k {
	case noClock:
		return vector.DateType
	case zonedClock:
		return vector.TimestampTZType
	}
	return vector.TimestampType
}

// Class is what one value looks like.
type Class uint8

// The classes. A Year is a whole number that may also name a column.
const (
	Text Class = iota
	// Value is any other number, or a boolean.
	Value
	Year
	Date
)

// ClassOf tells a number, a date or a boolean from a name.
func ClassOf(s string) Class {
	p := NewProfile(Conventions{})
	p.declared = true
	p.Observe(s)
	switch {
	case !p.looksTyped():
		return Text
	case p.possible&asDate != 0:
		return Date
	}
	if digits, _ := cutDigits(s); len(s) == 4 && digits == s && s >= "1900" && s < "2100" {
		return Year
	}
	return Value
}

// looksTyped leaves out a column of words such as no or F, which may well be text.
func (p *Profile) looksTyped() bool {
	return p.seen && (p.possible != asBool || p.truths&trueOrFalse != 0)
}

// IsPlainDates reports whether any dates in the column need no conventions to be read.
func (p *Profile) IsPlainDates() bool {
	return p.possible == asDate && p.twoWays == "" && p.given.DateOrder == UnknownOrder
}

// DoubtfulDate returns a value of a column of dates that SQL's month-first rule may misread, or "".
func (p *Profile) DoubtfulDate() string { return p.twoWays }
