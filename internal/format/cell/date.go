package cell

import (
	"strings"

	"github.com/deltasql/deltasql/internal/expr/calendar"
)

// DateOrder is the order of the parts of a date such as 01/02/2024.
type DateOrder uint8

// The orders. A year of four digits at the start is read as such in any.
const (
	UnknownOrder DateOrder = iota
	DayFirst
	MonthFirst
	YearFirst
)

// OrderOf returns the order that a pattern such as DMY, DD/MM/YYYY or %m/%d/%Y has.
func OrderOf(pattern string) DateOrder {
	pattern = strings.ToLower(pattern)
	day := strings.Index(pattern, "d")
	month := strings.IndexAny(pattern, "mb")
	year := strings.Index(pattern, "y")
	switch {
	case min(day, month, year) < 0:
	case day < month && month < year:
		return DayFirst
	case month < day && day < year:
		return MonthFirst
	case year < month && month < day:
		return YearFirst
	}
	return UnknownOrder
}

// isoDate reads the commonest form quickly: 2024-01-31.
func isoDate(s string) (calendar.Date, bool) {
	if len(s) != len("2006-01-02") || s[4] != '-' || s[7] != '-' {
		return calendar.Date{}, false
	}
	a := s[0] - '0'
	b := s[1] - '0'
	c := s[2] - '0'
	d := s[3] - '0'
	e := s[5] - '0'
	f := s[6] - '0'
	g := s[8] - '0'
	h := s[9] - '0'
	date := calendar.Date{Year: int(a)*1000 + int(b)*100 + int(c)*10 + int(d), Month: int(e)*10 + int(f), Day: int(g)*10 + int(h)}
	return date, max(a, b, c, d, e, f, g, h) <= 9 && isValid(date)
}

func isValid(d calendar.Date) bool {
	const daysInEveryMonth = 28
	return d.Year > 0 && uint(d.Month-1) < 12 && (uint(d.Day-1) < daysInEveryMonth || d.IsValid())
}

// writtenDate is a date whose parts have not been put in order, and what follows it.
type writtenDate struct {
	parts [3]datePart
	// clock is the time of day and the zone, if any.
	clock string
}

type datePart struct {
	value int
	// digits is 0 for a month's name.
	digits int
}

// readDate reads three numbers, or two and a month's name, with marks between them.
func readDate(s string) (d writtenDate, ok bool) {
	var marks [2]string
	for i := range d.parts {
		if i > 0 {
			rest := strings.TrimLeft(s, "-/., ")
			marks[i-1], s = s[:len(s)-len(rest)], rest
		}
		if d.parts[i], s, ok = cutDatePart(s); !ok {
			return d, false
		}
	}
	if s != "" && s[0] != ' ' && s[0] != 'T' && s[0] != ',' {
		return d, false
	}
	d.clock = strings.TrimLeft(s, "T, ")
	numeric := d.parts[0].digits > 0 && d.parts[1].digits > 0
	regular := marks[0] == marks[1] && (marks[0] == "-" || marks[0] == "/" || marks[0] == ".")
	return d, d.parts[2].digits > 0 && (regular || !numeric) && (s == "" || d.clock != "")
}

// readCompactDate reads 310124 and 31012024, but not what could be ISO's 20240131.
func readCompactDate(s string) (d writtenDate, ok bool) {
	const lastMonthAndDay = 1231
	digits, rest := cutDigits(s)
	isCompact := len(digits) == 6 || len(digits) == 8 && atoi(digits[4:]) > lastMonthAndDay
	if !isCompact || rest != "" && rest[0] != ' ' && rest[0] != 'T' {
		return d, false
	}
	for i, part := range []string{digits[:2], digits[2:4], digits[4:]} {
		d.parts[i] = datePart{value: atoi(part), digits: len(part)}
	}
	d.clock = strings.TrimLeft(rest, "T ")
	return d, true
}

func cutDatePart(s string) (part datePart, rest string, ok bool) {
	digits, rest := cutDigits(s)
	if digits != "" {
		return datePart{value: atoi(digits), digits: len(digits)}, rest, len(digits) <= 2 || len(digits) == 4
	}
	rest = strings.TrimLeftFunc(s, func(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' })
	part.value = calendar.MonthNamed(s[:len(s)-len(rest)])
	return part, rest, part.value > 0
}

func atoi(digits string) (n int) {
	for i := range len(digits) {
		n = 10*n + int(digits[i]-'0')
	}
	return n
}

func (d writtenDate) hasCentury() bool { return d.parts[0].digits == 4 || d.parts[2].digits == 4 }

// in returns the date under an order, which matters only if the date leaves it open.
func (d writtenDate) in(order DateOrder) (calendar.Date, bool) {
	month, day, year := d.parts[0], d.parts[1], d.parts[2]
	switch {
	case d.parts[0].digits == 4, order == YearFirst && !d.hasCentury():
		year, month, day = d.parts[0], d.parts[1], d.parts[2]
	case d.parts[0].digits == 0:
	case d.parts[1].digits == 0, order == DayFirst:
		day, month = month, day
	case order != MonthFirst && day.value != month.value:
		return calendar.Date{}, false
	}
	date := calendar.Date{Year: year.value, Month: month.value, Day: day.value}
	if year.digits == 2 {
		// As in PostgreSQL, 70 to 99 belong to the last century.
		date.Year = 1970 + (date.Year+30)%100
	}
	return date, year.digits >= 2 && day.digits > 0 && isValid(date)
}

// clockKind tells how much follows a date.
type clockKind uint8

const (
	noClock clockKind = 1 << iota
	wallClock
	zonedClock
)

// classifyClock recognizes 13:05[:09[.123456]] [PM] [Z | UTC | +02[:00]].
func classifyClock(s string) (clockKind, bool) {
	if s == "" {
		return noClock, true
	}
	hour, s := cutDigits(s)
	s, hasMinute := cutSixtieths(s)
	s, hasSecond := cutSixtieths(s)
	if rest, found := strings.CutPrefix(s, "."); found && hasSecond {
		const microDigits = 6
		var fraction string
		if fraction, s = cutDigits(rest); fraction == "" || len(strings.TrimRight(fraction, "0")) > microDigits {
			return 0, false
		}
	}
	s = strings.TrimPrefix(s, " ")
	lastHour := 23
	if len(s) >= 2 && (strings.EqualFold(s[:2], "am") || strings.EqualFold(s[:2], "pm")) {
		s = strings.TrimPrefix(s[2:], " ")
		lastHour = 12
	}
	valid := hasMinute && len(hour) >= 1 && len(hour) <= 2 && atoi(hour) <= lastHour
	if s == "" {
		return wallClock, valid
	}
	return zonedClock, valid && isZone(s)
}

// cutSixtieths passes :00 to :59.
func cutSixtieths(s string) (rest string, found bool) {
	if len(s) >= 3 && s[0] == ':' && s[1]-'0' <= 5 && isDigit(s[2]) {
		return s[3:], true
	}
	return s, false
}

func isZone(s string) bool {
	const maxOffsetHours = 15
	if s[0] != '+' && s[0] != '-' {
		return s == "Z" || s == "UTC" || s == "GMT"
	}
	digits, rest := cutDigits(s[1:])
	if len(digits) == 2 {
		rest, _ = cutSixtieths(rest)
		rest, _ = cutSixtieths(rest)
	} else if len(digits) != 4 || digits[2] > '5' {
		return false
	}
	return rest == "" && atoi(digits[:2]) <= maxOffsetHours
}
