package calendar

import (
	"math"
	"strconv"
	"strings"
)

// number is a run of digits.
type number struct{ value, digits int }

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
	const exactDigits = 6
	if firstOf(s) != '.' {
		return 0, s
	}
	n, rest := cutNumber(s[1:])
	if n.digits <= exactDigits {
		return int64(n.value) * int64(math.Pow10(exactDigits-n.digits)), rest
	}
	fraction, _ := strconv.ParseFloat(s[:1+n.digits], 64)
	return int64(math.RoundToEven(fraction * 1e6)), rest
}

// clock is a time of day or an elapsed time, as it was written.
type clock struct {
	hours, minutes, seconds int
	fraction                int64
}

// parseClock reads HH:MM[:SS[.F]] or MM:SS.F. Two whole numbers are minutes and seconds if minutesFirst.
func parseClock(s string, minutesFirst bool) (clock, error) {
	first, s := cutNumber(s)
	if firstOf(s) != ':' {
		return clock{}, errSyntax
	}
	second, s := cutNumber(s[1:])
	c := clock{hours: first.value, minutes: second.value}
	if firstOf(s) == ':' {
		var third number
		third, s = cutNumber(s[1:])
		c.seconds = third.value
	} else if s != "" || minutesFirst {
		c = clock{minutes: first.value, seconds: second.value}
	}
	c.fraction, s = cutFraction(s)
	if s != "" {
		return c, errSyntax
	}
	return c, c.check()
}

func (c clock) check() error {
	if c.minutes > 59 || c.seconds > 60 {
		return errField
	}
	return nil
}

func (c clock) withinHour() int64 {
	return int64(c.minutes)*Minute + int64(c.seconds)*Second + c.fraction
}

func signOf(c byte) int {
	if c == '-' {
		return -1
	}
	return 1
}

// parseDisplacement reads ±HH[:MM[:SS]] or ±HHMM as microseconds east of UTC.
func parseDisplacement(s string) (int64, error) {
	if !isSign(firstOf(s)) || !isDigit(firstOf(s[1:])) {
		return 0, errSyntax
	}
	var parts [3]int
	hours, rest := cutNumber(s[1:])
	parts[0] = hours.value
	if rest == "" && hours.digits > 2 {
		parts = [3]int{hours.value / 100, hours.value % 100}
	}
	for i := 1; i < len(parts) && strings.HasPrefix(rest, ":"); i++ {
		var n number
		n, rest = cutNumber(rest[1:])
		parts[i] = n.value
	}
	switch {
	case parts[0] > 15 || parts[1] > 59 || parts[2] > 59:
		return 0, errDisplacement
	case rest != "":
		return 0, errSyntax
	}
	return int64(signOf(s[0])*(3600*parts[0]+60*parts[1]+parts[2])) * Second, nil
}
