package calendar

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/internal/vector"
)

// IntervalStyle is a value of the setting of that name.
type IntervalStyle uint8

// The styles.
const (
	PostgresIntervals IntervalStyle = iota // 1 year 2 mons -3 days +04:05:06
	VerboseIntervals                       // @ 1 year 2 mons -3 days 4 hours 5 mins 6 secs
	StandardIntervals                      // +1-2 -3 +4:05:06
	ISO8601Intervals                       // P1Y2M-3DT4H5M6S
)

// Writer returns the function that writes intervals in the style.
func (style IntervalStyle) Writer() func(dst []byte, i vector.IntervalValue) []byte {
	switch style {
	case VerboseIntervals:
		return appendVerboseInterval
	case StandardIntervals:
		return appendStandardInterval
	case ISO8601Intervals:
		return appendISOInterval
	}
	return AppendInterval
}

// signsAll reports whether the style gives the leading minus of a text to all of its fields.
func (style IntervalStyle) signsAll(s string) bool {
	if style != StandardIntervals {
		return false
	}
	tokens, err := appendTokens(nil, s)
	if err != nil || len(tokens) == 0 || tokens[0].text[0] != '-' {
		return false
	}
	for _, t := range tokens[1:] {
		if isSign(t.text[0]) {
			return false
		}
	}
	return true
}

// DependsOnIntervalStyle reports whether the intervals in a text may be read otherwise in another style.
func DependsOnIntervalStyle(s string, isCollection bool) bool {
	if isCollection {
		return strings.Contains(s, "-")
	}
	if !StandardIntervals.signsAll(s) {
		return false
	}
	usual, needsFields := ParseInterval(s)
	standard, _ := ParseIntervalAs(s, vector.Resolution{}, StandardIntervals)
	return usual != standard || needsFields != nil
}

// intervalFields are an interval's years, months, days, hours, minutes and microseconds.
type intervalFields [6]int64

const (
	firstClockField = 3
	microsField     = 5
)

func splitInterval(i vector.IntervalValue) intervalFields {
	return intervalFields{int64(i.Months / 12), int64(i.Months % 12), int64(i.Days), i.Micros / Hour, i.Micros % Hour / Minute, i.Micros % Minute}
}

func appendIntervalField(dst []byte, field int, n int64) []byte {
	if field != microsField {
		return strconv.AppendInt(dst, n, 10)
	}
	if n < 0 {
		dst = append(dst, '-')
	}
	return appendFraction(strconv.AppendInt(dst, magnitude(n)/Second, 10), magnitude(n)%Second)
}

func appendFraction(dst []byte, micros int64) []byte {
	if micros == 0 {
		return dst
	}
	return bytes.TrimRight(fmt.Appendf(dst, ".%06d", micros), "0")
}

func magnitude(n int64) int64 { return max(n, -n) }

func appendISOInterval(dst []byte, i vector.IntervalValue) []byte {
	if i == (vector.IntervalValue{}) {
		return append(dst, "PT0S"...)
	}
	dst = append(dst, 'P')
	for field, n := range splitInterval(i) {
		if field == firstClockField && i.Micros != 0 {
			dst = append(dst, 'T')
		}
		if n != 0 {
			dst = append(appendIntervalField(dst, field, n), "YMDHMS"[field])
		}
	}
	return dst
}

// appendVerboseInterval ends in "ago" if the first field is negative, and then reverses every sign.
func appendVerboseInterval(dst []byte, i vector.IntervalValue) []byte {
	if i == (vector.IntervalValue{}) {
		return append(dst, "@ 0"...)
	}
	dst = append(dst, '@')
	var sign int64
	for field, n := range splitInterval(i) {
		if n == 0 {
			continue
		}
		if sign == 0 {
			sign = n / magnitude(n)
		}
		dst = appendIntervalField(append(dst, ' '), field, sign*n)
		dst = append(dst, [...]string{" year", " mon", " day", " hour", " min", " sec"}[field]...)
		isOne := sign*n == 1
		if field == microsField {
			isOne = magnitude(n) == Second
		}
		if !isOne {
			dst = append(dst, 's')
		}
	}
	if sign < 0 {
		dst = append(dst, " ago"...)
	}
	return dst
}

// appendStandardInterval signs each of the three parts of an interval that the standard has no form for.
func appendStandardInterval(dst []byte, i vector.IntervalValue) []byte {
	f := splitInterval(i)
	for field := range f {
		f[field] = magnitude(f[field])
	}
	months := fmt.Sprintf("%d-%d", f[0], f[1])
	clock := appendFraction(fmt.Appendf(nil, "%d:%02d:%02d", f[3], f[4], f[microsField]/Second), f[microsField]%Second)
	negative := i.Months < 0 || i.Days < 0 || i.Micros < 0
	positive := i.Months > 0 || i.Days > 0 || i.Micros > 0
	switch {
	case !negative && !positive:
		return append(dst, '0')
	case negative && positive, i.Months != 0 && (i.Days != 0 || i.Micros != 0):
		return fmt.Appendf(dst, "%c%s %c%d %c%s", signMark(int64(i.Months)), months, signMark(int64(i.Days)), f[2], signMark(i.Micros), clock)
	case negative:
		dst = append(dst, '-')
	}
	switch {
	case i.Months != 0:
		return append(dst, months...)
	case i.Days != 0:
		return fmt.Appendf(dst, "%d %s", f[2], clock)
	}
	return append(dst, clock...)
}

func signMark(n int64) byte {
	if n < 0 {
		return '-'
	}
	return '+'
}
