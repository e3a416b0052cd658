package calendar

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// ParseInterval reads PostgreSQL's forms (1 day 02:03:04 ago, 1-2) and ISO 8601's (P1DT2H).
func ParseInterval(s string) (vector.IntervalValue, error) {
	var sum intervalSum
	var err error
	if trimmed := strings.TrimSpace(s); strings.HasPrefix(trimmed, "P") {
		err = sum.readISO(trimmed[1:])
	} else {
		err = sum.readWords(strings.TrimPrefix(trimmed, "@"))
	}
	if err == nil && sum.seen == 0 {
		err = errSyntax
	}
	if errors.Is(err, errSyntax) {
		return vector.IntervalValue{}, inputError(err, "interval", s)
	}
	interval, overflow := NewInterval(sum.months, sum.days, sum.micros)
	if err != nil || overflow != nil {
		return interval, sqlerr.New(sqlerr.IntervalFieldOverflow, "interval field value out of range: %q", s)
	}
	return interval, nil
}

type intervalSum struct {
	months, days int64
	micros       vector.Int128
	seen         uint16 // a bit for each unit, which may appear once
}

// amount is a number in two parts of one sign, so that large whole numbers stay exact.
type amount struct {
	whole    int64
	fraction float64
	sign     int64
}

func cutAmount(s string) (amount, string, error) {
	a := amount{sign: 1}
	if s != "" && (s[0] == '+' || s[0] == '-') {
		a.sign, s = int64(signOf(s[0])), strings.TrimLeft(s[1:], " ")
	}
	digits, rest := cutWhile(s, func(c byte) bool { return isDigit(c) || c == '.' })
	whole, fraction, _ := strings.Cut(digits, ".")
	var err error
	if a.fraction, err = strconv.ParseFloat("0."+fraction, 64); err != nil || whole+fraction == "" {
		return a, "", errSyntax
	}
	if a.whole, err = strconv.ParseInt("0"+whole, 10, 64); err != nil {
		return a, "", errField
	}
	a.whole, a.fraction = a.sign*a.whole, float64(a.sign)*a.fraction
	return a, rest, nil
}

func (sum *intervalSum) add(a amount, unit Unit) error {
	if unit == NoUnit || sum.seen&(1<<unit) != 0 {
		return errSyntax
	}
	sum.seen |= 1 << unit
	switch {
	case unit < Days:
		sum.addMicros(a, unit.Micros())
	case a.whole != int64(int32(a.whole)):
		return errField
	case unit < Months:
		sum.days += a.whole * (unit.Micros() / Day)
		sum.addFractionalDays(a.fraction * float64(unit.Micros()/Day))
	case unit == Months:
		sum.months += a.whole
		sum.addFractionalDays(a.fraction * DaysPerMonth)
	default:
		sum.months += a.whole*unit.Months() + int64(math.RoundToEven(a.fraction*float64(unit.Months())))
	}
	return nil
}

func (sum *intervalSum) addMicros(a amount, unit int64) {
	fraction := vector.Int128From(int64(math.RoundToEven(a.fraction * float64(unit))))
	sum.micros = sum.micros.Add(vector.MulInt64(a.whole, unit)).Add(fraction)
}

func (sum *intervalSum) addFractionalDays(days float64) {
	whole, fraction := math.Modf(days)
	sum.days += int64(whole)
	sum.addMicros(amount{fraction: fraction}, Day)
}

func (sum *intervalSum) readWords(s string) error {
	for s = strings.TrimLeft(s, " "); s != ""; s = strings.TrimLeft(s, " ,\t\n") {
		if strings.EqualFold(s, "ago") {
			sum.months, sum.days, sum.micros = -sum.months, -sum.days, sum.micros.Neg()
			return nil
		}
		a, rest, err := cutAmount(s)
		if err != nil {
			return err
		}
		if s, err = sum.readTerm(a, rest); err != nil {
			return err
		}
	}
	return nil
}

// readTerm adds an amount in the unit that the text after it gives or implies.
func (sum *intervalSum) readTerm(a amount, s string) (string, error) {
	switch {
	case strings.HasPrefix(s, ":"):
		return sum.readClock(a, s)
	case strings.HasPrefix(s, "-"):
		months, rest := cutNumber(s[1:])
		if months.digits == 0 || months.value > 11 {
			return "", errField
		}
		return rest, errors.Join(sum.add(a, Years), sum.add(amount{whole: a.sign * int64(months.value)}, Months))
	}
	s = strings.TrimLeft(s, " \t\n")
	word, rest := cutWhile(s, isLetter)
	switch {
	case word != "" && !strings.EqualFold(word, "ago"):
		return rest, sum.add(a, UnitNamed(word))
	case word == "" && s != "":
		return s, sum.add(a, Days)
	}
	return s, sum.add(a, Seconds)
}

func (sum *intervalSum) readClock(hours amount, s string) (string, error) {
	minutes, s := cutNumber(s[1:])
	var seconds number
	if strings.HasPrefix(s, ":") {
		seconds, s = cutNumber(s[1:])
	} else if strings.HasPrefix(s, ".") {
		hours.whole, minutes, seconds = 0, number{value: int(hours.sign * hours.whole)}, minutes
	}
	fraction, s := cutFraction(s)
	if minutes.value > 59 || seconds.value > 60 {
		return "", errField
	}
	sum.addMicros(amount{whole: hours.sign * fraction}, 1)
	return s, errors.Join(sum.add(hours, Hours), sum.add(amount{whole: hours.sign * int64(minutes.value)}, Minutes),
		sum.add(amount{whole: hours.sign * int64(seconds.value)}, Seconds))
}

func (sum *intervalSum) readISO(s string) error {
	date, clock, _ := strings.Cut(s, "T")
	return errors.Join(sum.readDesignated(date, "YMWD", Years, Months, Weeks, Days),
		sum.readDesignated(clock, "HMS", Hours, Minutes, Seconds))
}

func (sum *intervalSum) readDesignated(s, letters string, units ...Unit) error {
	for s != "" {
		a, rest, err := cutAmount(s)
		if err != nil {
			return err
		}
		if rest == "" || !strings.Contains(letters, rest[:1]) {
			return errSyntax
		}
		if err := sum.add(a, units[strings.IndexByte(letters, rest[0])]); err != nil {
			return err
		}
		s = rest[1:]
	}
	return nil
}
