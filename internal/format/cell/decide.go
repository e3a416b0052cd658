package cell

import (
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

// Decide returns the narrowest format that loses nothing. A notice tells of a
// doubtful guess, or why a column that looked like something else is text.
func (p *Profile) Decide(column string, e Evidence) (format Format, notice *sqlerr.Error) {
	format = Format{Type: vector.StringType, Conventions: p.Conventions(e)}
	asText := func(reason string, args ...any) *sqlerr.Error {
		return sqlerr.New(sqlerr.SuccessfulCompletion, `column "%s" is read as text: `+reason, append([]any{column}, args...)...)
	}
	switch {
	case !p.seen:
	case p.leader != "":
		if p.possible != 0 && p.looksTyped() {
			notice = asText("it holds %.60q, unlike the values after it", p.leader).WithHint(outlierHint)
		}
	case p.possible == asBool && p.truths.convincing():
		format.Type = vector.BoolType
	case p.possible&asNumber != 0 && format.DecimalMark == 0 && p.twoWays != "":
		notice = asText("%s could have decimals or thousands; say which with decimal_separator => ',' or '.'", p.twoWays)
	case format.DecimalMark == disputedMark:
		notice = asText("a point in %s may or may not mark thousands; say which with decimal_separator => ',' or '.'", p.comma.pointed)
	case p.possible&asNumber != 0 && p.given.DecimalMark == 0 && p.point.mayBeCodes():
		notice = asText("%s could be a code or a number; for a number, say so with the types option", p.point.code)
	case p.possible&asNumber != 0 && format.DecimalMark == ',':
		format.Type, notice = p.comma.narrowestType(), p.Remark(column, e)
	case p.possible&asNumber != 0:
		format.Type = p.point.narrowestType()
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

func (p numberProfile) mayBeCodes() bool { return p.code != "" && p.scale == 0 && !p.hasTrueExponent }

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
		return vector.DecimalOf(vector.MaxInt64Precision, p.scale)
	}
	return vector.DecimalOf(vector.MaxPrecision, p.scale)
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

// IsTyped reports whether one value looks like a number, a date or a boolean
// rather than a name.
func IsTyped(s string) bool {
	p := NewProfile(Conventions{})
	p.tolerant = true
	p.Observe(s)
	return p.looksTyped()
}

// looksTyped leaves out a column of words such as no or F, which may well be text.
func (p *Profile) looksTyped() bool {
	return p.seen && (p.possible != asBool || p.truths&trueOrFalse != 0)
}

// IsPlainDates reports whether any dates in the column need no conventions to be read.
func (p *Profile) IsPlainDates() bool {
	return p.possible == asDate && p.twoWays == "" && p.given.DateOrder == UnknownOrder
}
