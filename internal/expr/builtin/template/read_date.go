package template

import (
	"math"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/expr/calendar"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// dateReader collects the parts that a template finds in text.
type dateReader struct {
	*define.Row
	rest   string
	values [partCount]int
	has    [partCount]bool
	// afterMinus says that the separator before the next item was a minus sign.
	afterMinus, westward bool
}

func readDate(r *define.Row, s string, items []item) *dateReader {
	d := &dateReader{Row: r, rest: s}
	for i, it := range items {
		if it.part == literal {
			d.skip(it.text)
			continue
		}
		if d.rest = strings.TrimLeft(d.rest, " "); d.rest == "" {
			break
		}
		crowded := i+1 < len(items) && items[i+1].part < monthName && !it.unpadded && it.ordinal == ""
		if d.read(it, crowded); it.ordinal != "" {
			d.rest = d.rest[min(2, len(d.rest)):]
		}
	}
	return d
}

// skip passes over a character for each of the literal's, but for a separator only over another.
func (d *dateReader) skip(text string) {
	isSeparator := func(c rune) bool { return !unicode.IsLetter(c) && !unicode.IsDigit(c) }
	for _, wanted := range text {
		if wanted != ' ' {
			d.rest = strings.TrimLeft(d.rest, " ")
		}
		if c, size := utf8.DecodeRuneInString(d.rest); isSeparator(c) || !isSeparator(wanted) {
			d.rest, d.afterMinus = d.rest[size:], c == '-'
		}
	}
}

func (d *dateReader) set(p part, value int) {
	if d.has[p] && d.values[p] != value {
		d.Fail(sqlerr.InvalidDatetimeFormat, "conflicting values for a field in formatting string")
	}
	d.values[p], d.has[p] = value, true
}

func (d *dateReader) invalid(it item) {
	d.Fail(sqlerr.InvalidDatetimeFormat, "invalid value %q for %q", d.rest, it.text)
}

func (d *dateReader) read(it item, crowded bool) {
	switch it.part {
	case monthName:
		d.set(month, 1+d.name(it, 12, func(i int) string { return time.Month(i + 1).String() }))
	case dayName:
		d.name(it, 7, func(i int) string { return time.Weekday(i).String() })
	case romanMonth:
		d.set(month, 1+d.name(it, 12, func(i int) string { return roman(i + 1) }))
	case meridiem:
		d.set(meridiem, d.name(it, 2, func(i int) string { return initials(it, "AM", "PM", i == 1) }))
	case era:
		d.set(era, d.name(it, 2, func(i int) string { return initials(it, "AD", "BC", i == 1) }))
	case offsetHours, offset:
		d.readOffset(it, crowded)
	case zoneName, groupedYear:
		d.Check(sqlerr.Unsupported("reading the field %q", it.text))
	case fraction:
		n, digits := d.number(it, crowded)
		d.set(fraction, int(math.Round(float64(n)*math.Pow10(6-digits))))
	case year, isoYear:
		n, digits := d.number(it, crowded)
		if it.thisCentury && digits <= 2 {
			n += 2000
		} else if it.width < 4 && digits < 4 {
			n = nearestYear(n)
		}
		d.set(it.part, n)
	default:
		n, _ := d.number(it, crowded)
		d.set(it.part, n)
	}
}

// nearestYear completes the last digits of a year to the one nearest 2020.
func nearestYear(n int) int {
	switch {
	case n < 70, n >= 100 && n < 520:
		return 2000 + n
	case n < 100:
		return 1900 + n
	}
	return 1000 + n
}

// name returns the number of the longest name that the text starts with.
func (d *dateReader) name(it item, count int, nameOf func(int) string) (found int) {
	length := 0
	for i := range count {
		name := nameOf(i)
		if it.width == 3 {
			name = name[:3]
		}
		if len(name) > length && len(name) <= len(d.rest) && strings.EqualFold(name, d.rest[:len(name)]) {
			found, length = i, len(name)
		}
	}
	if length == 0 {
		d.invalid(it)
	}
	d.rest = d.rest[length:]
	return found
}

// number reads all the digits there are, or just the item's width if another number follows at once.
func (d *dateReader) number(it item, crowded bool) (n, digits int) {
	digits = len(d.rest) - len(strings.TrimLeft(d.rest, "0123456789"))
	if crowded && it.width > 0 {
		digits = min(digits, it.width)
	}
	value, err := strconv.ParseInt(d.rest[:digits], 10, 32)
	if err != nil || crowded && digits < it.width {
		d.invalid(it)
	}
	d.rest = d.rest[digits:]
	return int(value), digits
}

func (d *dateReader) readOffset(it item, crowded bool) {
	if d.westward = d.afterMinus; d.rest[0] == '+' || d.rest[0] == '-' {
		d.westward, d.rest = d.rest[0] == '-', d.rest[1:]
	}
	it.width = 2
	hours, _ := d.number(it, crowded)
	d.set(offsetHours, hours)
	if rest, found := strings.CutPrefix(d.rest, ":"); found && it.part == offset {
		d.rest = rest
		minutes, _ := d.number(it, false)
		d.set(offsetMinutes, minutes)
	}
}

func (d *dateReader) outOfRange() {
	d.Fail(sqlerr.DatetimeFieldOverflow, "date/time field value out of range: %q", define.Arg[string](d.Row, 0))
}

func (d *dateReader) days() int64 {
	v := &d.values
	date := calendar.Date{Year: v[year] + v[isoYear], Month: max(v[month], 1), Day: max(v[day], 1)}
	if d.has[century] {
		date.Year = 100*(v[century]-1) + (date.Year+99)%100*min(date.Year, 1) + 1
	}
	if v[era] == 1 {
		date.Year = 1 - date.Year
	}
	switch {
	case d.has[julianDay]:
		return int64(v[julianDay]) - calendar.JulianEpoch
	case d.has[isoWeek]:
		return calendar.ISOYearStart(date.Year) + int64(7*(v[isoWeek]-1)+max(v[isoDayOfWeek], 1)-1)
	case d.has[isoDayOfYear]:
		return calendar.ISOYearStart(date.Year) + int64(v[isoDayOfYear]-1)
	case d.has[weekOfYear]:
		v[dayOfYear] = 7*v[weekOfYear] - 6
	case d.has[weekOfMonth]:
		date.Day = 7*v[weekOfMonth] - 6
	}
	if !date.IsValid() || v[dayOfYear] > (calendar.Date{Year: date.Year, Month: 12, Day: 31}).YearDay() {
		d.outOfRange()
		return 0
	}
	if v[dayOfYear] > 0 {
		date.Month, date.Day = 1, v[dayOfYear]
	}
	return date.Days()
}

func (d *dateReader) micros() int64 {
	v := &d.values
	hour := v[hour24] + v[hour12]
	if d.has[hour12] || d.has[meridiem] {
		if hour < 1 || hour > 12 {
			d.Fail(sqlerr.InvalidDatetimeFormat, `hour "%d" is invalid for the 12-hour clock`, hour)
		}
		hour = hour%12 + 12*v[meridiem]
	}
	if hour > 23 || v[minute] > 59 || v[second] > 59 || v[secondOfDay] >= 86400 || v[offsetHours] > 15 || v[offsetMinutes] > 59 {
		d.outOfRange()
	}
	return int64(3600*hour+60*v[minute]+v[second]+v[secondOfDay])*calendar.Second + int64(v[fraction])
}

func readInstant(r *define.Row, s string, items []item) int64 {
	d := readDate(r, s, items)
	wall, err := calendar.Join(d.days(), d.micros())
	r.Check(err)
	ahead := int64(60*d.values[offsetHours]+d.values[offsetMinutes]) * calendar.Minute
	switch {
	case !d.has[offsetHours]:
		return calendar.FromWall(wall, r.Env.Zone)
	case d.westward:
		return wall + ahead
	}
	return wall - ahead
}
