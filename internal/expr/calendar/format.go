package calendar

import (
	"bytes"
	"strconv"
	"time"

	"github.com/deltasql/deltasql/internal/vector"
)

// AppendPadded writes a number that is not negative, with zeros up to a width.
func AppendPadded(dst []byte, n int64, width int) []byte {
	if width == 2 && n < 100 {
		return append(dst, '0'+byte(n/10), '0'+byte(n%10))
	}
	if width == 4 && uint64(n) < 10_000 {
		return append(dst, '0'+byte(n/1000), '0'+byte(n/100%10), '0'+byte(n/10%10), '0'+byte(n%10))
	}
	for limit := int64(10); width > 1; width, limit = width-1, limit*10 {
		if n < limit {
			dst = append(dst, '0')
		}
	}
	return strconv.AppendInt(dst, n, 10)
}

// EraYear is the year as it is written before AD or BC.
func (d Date) EraYear() int {
	if d.Year <= 0 {
		return 1 - d.Year
	}
	return d.Year
}

func (d Date) appendDigits(dst []byte) []byte {
	dst = append(AppendPadded(dst, int64(d.EraYear()), 4), '-')
	dst = append(AppendPadded(dst, int64(d.Month), 2), '-')
	return AppendPadded(dst, int64(d.Day), 2)
}

func (d Date) appendEra(dst []byte) []byte {
	if d.Year <= 0 {
		return append(dst, " BC"...)
	}
	return dst
}

func appendInfinity(dst []byte, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

// AppendDate writes 2024-01-31.
func AppendDate(dst []byte, date int32) []byte {
	if IsInfiniteDate(date) {
		return appendInfinity(dst, date < 0)
	}
	d := DateOf(int64(date))
	return d.appendEra(d.appendDigits(dst))
}

// AppendTime writes 13:04:05.25.
func AppendTime(dst []byte, micros int64) []byte { return appendClock(dst, micros/Hour, micros%Hour) }

func appendClock(dst []byte, hours, micros int64) []byte {
	dst = append(AppendPadded(dst, hours, 2), ':')
	dst = append(AppendPadded(dst, micros/Minute, 2), ':')
	dst = AppendPadded(dst, micros/Second%60, 2)
	if fraction := micros % Second; fraction != 0 {
		dst = AppendPadded(AppendPadded(append(dst, '.'), fraction/100, 4), fraction%100, 2)
		dst = bytes.TrimRight(dst, "0")
	}
	return dst
}

// Style is a way to write timestamps.
type Style uint8

// The styles.
const (
	SQL     Style = iota // 2024-01-31 13:04:05+03
	ISO8601              // 2024-01-31T13:04:05+03:00
)

// AppendTimestamp writes a wall-clock time.
func (s Style) AppendTimestamp(dst []byte, wall int64) []byte {
	dst, date := s.appendWall(dst, wall)
	return date.appendEra(dst)
}

// AppendInstant writes an instant on the zone's clocks, with their offset.
func (s Style) AppendInstant(dst []byte, instant int64, zone *time.Location) []byte {
	offset := Offset(instant, zone)
	dst, date := s.appendWall(dst, instant+offset)
	if !IsInfinite(instant) {
		dst = s.AppendOffset(dst, offset)
	}
	return date.appendEra(dst)
}

func (s Style) appendWall(dst []byte, wall int64) ([]byte, Date) {
	if IsInfinite(wall) {
		return appendInfinity(dst, wall < 0), Date{Year: 1}
	}
	days, micros := Split(wall)
	date := DateOf(days)
	return AppendTime(append(date.appendDigits(dst), " T"[s]), micros), date
}

// AppendOffset writes an offset from UTC, given in microseconds.
func (s Style) AppendOffset(dst []byte, offset int64) []byte {
	sign := byte('+')
	if offset < 0 {
		sign, offset = '-', -offset
	}
	dst = AppendPadded(append(dst, sign), offset/Hour, 2)
	if s == ISO8601 || offset%Hour != 0 {
		dst = AppendPadded(append(dst, ':'), offset/Minute%60, 2)
	}
	if offset%Minute != 0 {
		dst = AppendPadded(append(dst, ':'), offset/Second%60, 2)
	}
	return dst
}

// AppendInterval writes 1 year 2 mons -3 days +04:05:06.
func AppendInterval(dst []byte, i vector.IntervalValue) []byte {
	start, afterNegative := len(dst), false
	begin := func(negative bool) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if afterNegative && !negative {
			dst = append(dst, '+')
		}
		afterNegative = negative
	}
	for unit, n := range [...]int32{i.Months / 12, i.Months % 12, i.Days} {
		if n != 0 {
			begin(n < 0)
			dst = append(strconv.AppendInt(dst, int64(n), 10), [...]string{" year", " mon", " day"}[unit]...)
			if n != 1 {
				dst = append(dst, 's')
			}
		}
	}
	if i.Micros == 0 && len(dst) > start {
		return dst
	}
	begin(i.Micros < 0)
	hours, micros := i.Micros/Hour, i.Micros%Hour
	if i.Micros < 0 {
		dst = append(dst, '-')
		hours = -hours
		micros = -micros
	}
	return appendClock(dst, hours, micros)
}
