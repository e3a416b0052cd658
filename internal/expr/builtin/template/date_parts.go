package template

import (
	"cmp"

	"github.com/deltasql/deltasql/internal/expr/calendar"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// dateParts are the fields that were read by a template, in which zero stands for one that was not.
type dateParts struct {
	*define.Row
	values       [partCount]int
	milliseconds int
	// yearWidth and fractionDigits are those of the keywords Y… and FF….
	yearWidth, fractionDigits int

	byISOWeeks, twelveHours, hasOffset, westward bool
}

func (d *dateParts) outOfRange() {
	d.Fail(sqlerr.DatetimeFieldOverflow, "date/time field value out of range: %q", define.Arg[string](d.Row, 0))
}

// year counts 1 BC as 0. A negative year or century is one of the other era.
func (d *dateParts) year() int {
	written, hundreds := d.values[year], d.values[century]
	sign := 1 - 2*d.values[era]
	if hundreds != 0 && (written == 0 || d.yearWidth <= 2) {
		if hundreds < 0 {
			hundreds, sign = -hundreds, -sign
		}
		// A century alone stands for its earliest year.
		within := 100
		if written%100 != 0 || written == 0 && sign > 0 {
			within = cmp.Or(written%100, 1)
		}
		written = 100*(hundreds-1) + within
	}
	written *= sign
	if written < 0 {
		return written + 1
	}
	return written
}

func (d *dateParts) days() int64 {
	v := d.values
	date := calendar.Date{Year: d.year(), Month: 1, Day: 1}
	if v[julianDay] != 0 {
		date = calendar.DateOf(int64(v[julianDay]) - calendar.JulianEpoch)
	}
	if v[weekOfYear] != 0 && d.byISOWeeks {
		afterMonday := (cmp.Or(v[dayOfWeek], 2) + 5) % 7
		date = calendar.DateOf(calendar.ISOYearStart(date.Year) + int64(7*(v[weekOfYear]-1)+afterMonday))
	} else if v[weekOfYear] != 0 {
		v[dayOfYear] = 7*v[weekOfYear] - 6
	}
	if v[weekOfMonth] != 0 {
		v[day] = 7*v[weekOfMonth] - 6
	}
	date.Month = cmp.Or(v[month], date.Month)
	date.Day = cmp.Or(v[day], date.Day)
	if v[dayOfYear] != 0 && (date.Month <= 1 || date.Day <= 1) {
		date = d.withDayOfYear(date, v[dayOfYear])
	}
	if !date.IsValid() {
		d.outOfRange()
		return 0
	}
	return date.Days()
}

// withDayOfYear fills in the month and the day where the text gave none.
func (d *dateParts) withDayOfYear(date calendar.Date, nth int) calendar.Date {
	if date.Year == 0 && d.values[era] == 0 {
		d.Fail(sqlerr.InvalidDatetimeFormat, "cannot calculate day of year without year information")
	}
	if d.byISOWeeks {
		return calendar.DateOf(calendar.ISOYearStart(date.Year) + int64(nth-1))
	}
	found := calendar.DateOf(calendar.Date{Year: date.Year, Month: 1, Day: nth}.Days())
	if found.Year != date.Year {
		d.outOfRange()
	}
	if date.Month <= 1 {
		date.Month = found.Month
	}
	if date.Day <= 1 {
		date.Day = found.Day
	}
	return date
}

func (d *dateParts) micros() int64 {
	v := &d.values
	hours := cmp.Or(v[hour24], v[secondOfDay]/3600)
	minutes := cmp.Or(v[minute], v[secondOfDay]/60%60)
	seconds := cmp.Or(v[second], v[secondOfDay]%60)
	micros := int64(d.milliseconds)*calendar.Millisecond + int64(v[fraction])
	if d.twelveHours {
		if hours < 1 || hours > 12 {
			d.Fail(sqlerr.InvalidDatetimeFormat, `hour "%d" is invalid for the 12-hour clock`, hours)
		}
		hours = hours%12 + 12*v[meridiem]
	}
	if uint(hours) > 23 || uint(minutes) > 59 || uint(seconds) > 59 || micros < 0 || micros >= calendar.Second {
		d.outOfRange()
	}
	if uint(v[offsetHours]) > 15 || uint(v[offsetMinutes]) > 59 {
		d.Fail(sqlerr.InvalidTimeZoneDisplacement, "time zone displacement out of range: %q", define.Arg[string](d.Row, 0))
	}
	return int64(3600*hours+60*minutes+seconds)*calendar.Second + micros
}

func (d *dateParts) instant() int64 {
	ahead := int64(60*d.values[offsetHours]+d.values[offsetMinutes]) * calendar.Minute
	if d.westward {
		ahead = -ahead
	}
	instant, err := calendar.Join(d.days(), d.micros()-ahead)
	d.Check(err)
	if !d.hasOffset {
		instant = calendar.FromWall(instant, d.Env.Zone)
	}
	if d.fractionDigits > 0 {
		return calendar.Fit(instant, define.Instant.WithDigits(d.fractionDigits))
	}
	return instant
}
