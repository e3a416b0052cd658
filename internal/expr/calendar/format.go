package calendar

import (
	"encoding/binary"
	"math/bits"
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

// digitPair is a number below 100 as it lies in a little-endian word.
func digitPair(n uint32) uint64 {
	tens := n * 103 >> 10
	return uint64(tens | (n-10*tens)<<8 | '0'<<8 | '0')
}

// threePairs is a word such as 12:34:56.
func threePairs(a, b, c uint32, separator uint64) uint64 {
	return digitPair(a) | digitPair(b)<<24 | digitPair(c)<<48 | separator<<16 | separator<<40
}

func (d Date) appendDigits(dst []byte) []byte {
	year := d.EraYear()
	dst = AppendPadded(dst, int64(year/100), 2)
	return binary.LittleEndian.AppendUint64(dst, threePairs(uint32(year%100), uint32(d.Month), uint32(d.Day), '-'))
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
	if hours >= 100 {
		dst = strconv.AppendInt(dst, hours/100, 10)
	}
	seconds, fraction := uint32(micros/Second), uint32(micros%Second)
	dst = binary.LittleEndian.AppendUint64(dst, threePairs(uint32(hours%100), seconds/60, seconds%60, ':'))
	if fraction == 0 {
		return dst
	}
	digits := digitPair(fraction/10_000) | digitPair(fraction/100%100)<<16 | digitPair(fraction%100)<<32
	significant := (bits.Len64(digits&0x0f0f0f0f0f0f) + 7) / 8
	return binary.LittleEndian.AppendUint64(dst, digits<<8|'.')[:len(dst)+1+significant]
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
