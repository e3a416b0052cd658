package calendar

import (
	"errors"
	"strings"
	"time"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

var (
	errSyntax = errors.New("bad date/time syntax")
	errField  = errors.New("date/time field out of range")
)

// inputError names the type and the text in a failure to parse.
func inputError(err error, typeName, s string) error {
	switch {
	case errors.Is(err, errSyntax):
		return sqlerr.New(sqlerr.InvalidDatetimeFormat, "invalid input syntax for type %s: %q", typeName, s)
	case errors.Is(err, errField):
		return sqlerr.New(sqlerr.DatetimeFieldOverflow, "date/time field value out of range: %q", s)
	case sqlerr.Is(err, sqlerr.DatetimeFieldOverflow):
		return sqlerr.New(sqlerr.DatetimeFieldOverflow, "%w: %q", err, s)
	}
	return err
}

// Reader parses dates and times in the forms that PostgreSQL accepts. It
// remembers the last zone that the text named, so it is not for concurrent use.
type Reader struct {
	// Zone applies to text that names none, and Now to words such as today.
	Zone *time.Location
	Now  time.Time
	// Order applies to dates such as 01/02/03.
	Order Order

	named *time.Location
	name  string
}

// DependsOnClock reports whether the text holds a word such as now or today.
func DependsOnClock(s string) bool {
	s = strings.ToLower(s)
	return strings.Contains(s, "now") || strings.Contains(s, "today") || strings.Contains(s, "tomorrow") ||
		strings.Contains(s, "yesterday")
}

// Date parses a date, ignoring any time after it.
func (r *Reader) Date(s string) (int32, error) {
	m, err := r.read(s, true)
	switch {
	case err != nil:
		return 0, inputError(err, "date", s)
	case m.infinity != 0:
		return DayOf(m.infinity), nil
	}
	date, err := CheckedDate(m.date.Days())
	return date, inputError(err, "date", s)
}

// Time parses a time of day, ignoring any date and zone.
func (r *Reader) Time(s string) (int64, error) {
	m, err := r.read(s, false)
	if err == nil && !m.hasTime {
		err = errSyntax
	}
	return m.micros, inputError(err, "time", s)
}

// Timestamp parses a wall-clock time, ignoring any zone.
func (r *Reader) Timestamp(s string) (int64, error) {
	wall, _, err := r.wall(s)
	return wall, inputError(err, "timestamp", s)
}

// Instant parses a timestamp with time zone.
func (r *Reader) Instant(s string) (int64, error) {
	wall, m, err := r.wall(s)
	switch {
	case err != nil || m.infinity != 0:
		return wall, inputError(err, "timestamp with time zone", s)
	case m.hasOffset:
		return wall - m.offset, nil
	case m.zone != nil:
		return FromWall(wall, m.zone), nil
	}
	return FromWall(wall, r.Zone), nil
}

func (r *Reader) wall(s string) (int64, moment, error) {
	m, err := r.read(s, true)
	if err != nil || m.infinity != 0 {
		return m.infinity, m, err
	}
	wall, err := Join(m.date.Days(), m.micros)
	return wall, m, err
}

// moment collects the fields of the text, which may come in almost any order.
type moment struct {
	date     Date
	micros   int64
	offset   int64
	zone     *time.Location
	infinity int64

	numbers  [3]number // of the date, as written
	count    int
	month    int // if named
	meridiem byte

	hasDate, hasTime, hasOffset, bc bool
}

type number struct{ value, digits int }

func (r *Reader) read(s string, needsDate bool) (moment, error) {
	var m moment
	for s = strings.TrimSpace(s); s != ""; {
		var err error
		switch c := s[0]; {
		case isDigit(c):
			s, err = m.readDigits(s, needsDate)
		case isLetter(c):
			s, err = r.readWord(&m, s)
		case c == '+' || c == '-' && (m.hasTime || m.dateIsComplete() || m.count == 0 && m.month == 0):
			s, err = m.readSigned(s)
		case strings.IndexByte(" \t\n,-/.", c) >= 0:
			s = s[1:]
		default:
			err = errSyntax
		}
		if err != nil {
			return m, err
		}
	}
	return m, m.finish(needsDate, r.Order)
}

func (m *moment) dateIsComplete() bool { return m.hasDate || m.count+min(m.month, 1) >= 3 }

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

// cutWhile splits s before its first byte that does not match.
func cutWhile(s string, matches func(byte) bool) (head, rest string) {
	n := 0
	for n < len(s) && matches(s[n]) {
		n++
	}
	return s[:n], s[n:]
}

// cutNumber reads leading digits. A value too large for any field stays too large.
func cutNumber(s string) (number, string) {
	const ceiling = 1 << 40
	var n number
	for ; n.digits < len(s) && isDigit(s[n.digits]); n.digits++ {
		n.value = min(10*n.value+int(s[n.digits]-'0'), ceiling)
	}
	return n, s[n.digits:]
}

// cutFraction reads an optional .digits as microseconds.
func cutFraction(s string) (int64, string) {
	if s == "" || s[0] != '.' {
		return 0, s
	}
	digits, rest := cutWhile(s[1:], isDigit)
	var nanos int64
	for i := range 9 {
		if nanos *= 10; i < len(digits) {
			nanos += int64(digits[i] - '0')
		}
	}
	micros := nanos / 1000
	if dropped := nanos % 1000; dropped > 500 || dropped == 500 && micros%2 == 1 {
		micros++
	}
	return micros, rest
}

func (m *moment) readDigits(s string, needsDate bool) (string, error) {
	n, rest := cutNumber(s)
	alone := rest == "" || rest[0] != '-' && rest[0] != '/'
	switch {
	case rest != "" && rest[0] == ':':
		return m.readClock(n.value, rest)
	case (m.dateIsComplete() || !needsDate && alone) && (n.digits == 4 || n.digits == 6):
		if n.digits == 4 {
			n.value *= 100
		}
		fraction, rest := cutFraction(rest)
		return rest, m.setTime(n.value/10000, n.value/100%100, n.value%100, fraction)
	case m.dateIsComplete():
		return "", errSyntax
	case m.count == 0 && m.month == 0 && alone && (n.digits == 8 || n.digits == 6):
		m.date, m.hasDate = Date{fullYear(number{n.value / 10000, n.digits - 4}), n.value / 100 % 100, n.value % 100}, true
	default:
		m.numbers[m.count] = n
		m.count++
	}
	return rest, nil
}

func (m *moment) readClock(hour int, s string) (string, error) {
	minute, s := cutNumber(s[1:])
	var second number
	if minute.digits == 0 {
		return "", errSyntax
	}
	if s != "" && s[0] == ':' {
		second, s = cutNumber(s[1:])
	} else if s != "" && s[0] == '.' {
		hour, minute, second = 0, number{value: hour}, minute
	}
	fraction, s := cutFraction(s)
	return s, m.setTime(hour, minute.value, second.value, fraction)
}

func (m *moment) setTime(hour, minute, second int, fraction int64) error {
	if m.hasTime {
		return errSyntax
	}
	m.micros, m.hasTime = int64(hour)*Hour+int64(minute)*Minute+int64(second)*Second+fraction, true
	if hour > 24 || minute > 59 || second > 60 || m.micros > Day {
		return errField
	}
	return nil
}

func (m *moment) readSigned(s string) (string, error) {
	if strings.EqualFold(s[1:], "infinity") {
		m.infinity = InfiniteTimestamp
		if s[0] == '-' {
			m.infinity = NegativeInfiniteTimestamp
		}
		return "", nil
	}
	digits, rest := cutWhile(strings.TrimLeft(s[1:], " "), func(c byte) bool { return isDigit(c) || c == ':' })
	seconds, ok := parseOffset(digits)
	if digits == "" || m.hasOffset {
		return "", errSyntax
	}
	if !ok || seconds >= 16*3600 {
		return "", sqlerr.New(sqlerr.InvalidTimeZoneDisplacement, "time zone displacement out of range: %q", s)
	}
	m.offset, m.hasOffset = int64(signOf(s[0])*seconds)*Second, true
	return rest, nil
}

// MonthNamed returns the month with that English name or abbreviation, or 0.
func MonthNamed(word string) int {
	for month := time.January; month <= time.December; month++ {
		if abbreviates(word, month.String()) {
			return int(month)
		}
	}
	return 0
}

// WeekdayNamed returns the weekday with that English name or abbreviation, or -1.
func WeekdayNamed(word string) int {
	for day := time.Sunday; day <= time.Saturday; day++ {
		if abbreviates(word, day.String()) {
			return int(day)
		}
	}
	return -1
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}

func (r *Reader) readWord(m *moment, s string) (string, error) {
	word, rest := cutWhile(s, isLetter)
	switch {
	case word == "Z":
		m.zone = time.UTC
	case word == "T" || r.readKeyword(m, strings.ToLower(word)) || WeekdayNamed(word) >= 0:
	case MonthNamed(word) > 0 && m.month == 0 && !m.dateIsComplete():
		m.month = MonthNamed(word)
	default:
		word, rest = cutWhile(s, func(c byte) bool { return c != ' ' && c != ',' })
		return rest, r.readZone(m, word)
	}
	return rest, nil
}

func (r *Reader) readKeyword(m *moment, word string) bool {
	setDay := func(offset int64) {
		m.date, m.hasDate = DateOf(FloorDiv(ToWall(r.Now.UnixMicro(), r.Zone), Day)+offset), true
	}
	switch word {
	case "t", "at", "on", "ad":
	case "bc":
		m.bc = true
	case "am", "pm":
		m.meridiem = word[0]
	case "infinity":
		m.infinity = InfiniteTimestamp
	case "epoch":
		m.date, m.hasDate, m.hasOffset = DateOf(0), true, true
	case "allballs":
		m.hasTime, m.hasOffset = true, true
	case "now":
		setDay(0)
		m.offset, m.hasOffset = Offset(r.Now.UnixMicro(), r.Zone), true
		m.micros, m.hasTime = FloorMod(r.Now.UnixMicro()+m.offset, Day), true
	case "yesterday":
		setDay(-1)
	case "today":
		setDay(0)
	case "tomorrow":
		setDay(1)
	default:
		return false
	}
	return true
}

func (r *Reader) readZone(m *moment, name string) error {
	if name != r.name {
		zone, err := LoadZone(name)
		if err != nil && strings.Contains(name, "/") && m.dateIsComplete() {
			return err
		} else if err != nil {
			return errSyntax
		}
		r.name, r.named = strings.Clone(name), zone
	}
	m.zone = r.named
	return nil
}

func fullYear(n number) int {
	switch {
	case n.digits > 2:
		return n.value
	case n.value < 70:
		return 2000 + n.value
	}
	return 1900 + n.value
}

func (m *moment) finish(needsDate bool, order Order) error {
	if m.meridiem != 0 {
		if m.micros >= 13*Hour {
			return errField
		}
		if m.micros %= 12 * Hour; m.meridiem == 'p' {
			m.micros += 12 * Hour
		}
	}
	untouched := m.count == 0 && m.month == 0 && !m.hasDate
	switch {
	case untouched && (m.infinity != 0 || !needsDate):
		return nil
	case !m.dateIsComplete() || m.infinity != 0:
		return errSyntax
	case !m.hasDate:
		m.date = order.date(m.numbers, m.month)
	}
	if m.date.Year == 0 {
		return errField
	}
	if m.bc {
		m.date.Year = 1 - m.date.Year
	}
	if !m.date.IsValid() {
		return errField
	}
	return nil
}
