package cell

import (
	"math"
	"strconv"
	"strings"
)

// maxInt64Digits is how many digits always fit in an int64.
const maxInt64Digits = 18

// plainNumber reads the commonest form quickly: an optional minus, at most 18
// digits, and perhaps a point between them.
func plainNumber(s string) (unscaled int64, digits, scale int, ok bool) {
	negative := s != "" && s[0] == '-'
	if negative {
		s = s[1:]
	}
	digits = len(s)
	for i := range len(s) {
		if digit := s[i] - '0'; digit <= 9 {
			unscaled = 10*unscaled + int64(digit)
		} else if s[i] == '.' && digits == len(s) && i+1 < len(s) {
			digits, scale = i, len(s)-i-1
		} else {
			return 0, 0, 0, false
		}
	}
	if negative {
		unscaled = -unscaled
	}
	return unscaled, digits, scale, digits > 0 && digits+scale <= maxInt64Digits
}

// number is a number as someone wrote it.
type number struct {
	negative bool
	// whole may hold the marks that group thousands.
	whole, fraction string
	digits          int
	// exponent includes its e.
	exponent string
}

// groupMarks separate thousands whatever the decimal mark is.
var groupMarks = [...]string{" ", "\u00a0", "\u202f", "'"}

// readNumber reads a number whose decimal mark is '.' or ','. The other of the
// two may group thousands.
func readNumber(s string, mark byte) (n number, ok bool) {
	s, n.negative = strings.CutPrefix(s, "-")
	if !n.negative {
		s, n.negative = strings.CutPrefix(s, "\u2212")
	}
	lead, rest := cutDigits(s)
	n.digits = len(lead)
	if n.digits >= 1 && n.digits <= 3 && lead[0] != '0' {
		rest, n.digits = cutGroups(rest, mark, n.digits)
	}
	n.whole = s[:len(s)-len(rest)]
	if rest != "" && rest[0] == mark {
		if n.fraction, rest = cutDigits(rest[1:]); n.fraction == "" {
			return n, false
		}
	}
	if len(rest) > 1 && rest[0]|0x20 == 'e' {
		if _, err := strconv.Atoi(rest[1:]); err == nil {
			n.exponent, rest = rest, ""
		}
	}
	return n, rest == "" && n.digits+len(n.fraction) > 0
}

func cutGroups(s string, mark byte, digits int) (rest string, total int) {
	separator := ","
	if mark == ',' {
		separator = "."
	}
	for _, other := range groupMarks {
		if strings.HasPrefix(s, other) {
			separator = other
		}
	}
	for {
		after, found := strings.CutPrefix(s, separator)
		group, rest := cutDigits(after)
		if !found || len(group) != 3 {
			return s, digits
		}
		s, digits = rest, digits+3
	}
}

func cutDigits(s string) (digits, rest string) {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return s[:n], s[n:]
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// appendSQL writes the number as SQL reads it.
func (n number) appendSQL(dst []byte) []byte {
	if n.negative {
		dst = append(dst, '-')
	}
	for i := range len(n.whole) {
		if isDigit(n.whole[i]) {
			dst = append(dst, n.whole[i])
		}
	}
	if n.fraction != "" {
		dst = append(append(dst, '.'), n.fraction...)
	}
	return append(dst, n.exponent...)
}

func (n number) isGrouped() bool { return len(n.whole) > n.digits }

// readsTwoWays reports whether the number's only mark, as in 1.234, would do for a decimal one.
func (n number) readsTwoWays() bool {
	return n.fraction == "" && len(n.whole) == n.digits+1 && strings.ContainsAny(n.whole, ".,")
}

func (n number) hasLeadingZero() bool { return n.digits > 1 && n.whole[0] == '0' }

func (n number) fitsInt64() bool {
	if n.digits <= maxInt64Digits {
		return true
	}
	_, err := strconv.ParseInt(string(n.appendSQL(nil)), 10, 64)
	return err == nil
}

// fitsDouble reports whether the nearest double, written with as many digits,
// is this number again.
func (n number) fitsDouble() bool {
	const alwaysFit, mostNeeded = 15, 17
	if n.exponent == "" && n.digits+len(n.fraction) <= alwaysFit {
		return true
	}
	written := string(n.appendSQL(nil))
	digits := significantDigits(strings.TrimSuffix(written, n.exponent))
	value, err := strconv.ParseFloat(written, 64)
	if digits == "" || err != nil || len(digits) > mostNeeded {
		return digits == ""
	}
	gives := func(precision int) bool {
		mantissa, _, _ := strings.Cut(strconv.FormatFloat(value, 'e', precision, 64), "e")
		return significantDigits(mantissa) == digits
	}
	return gives(-1) || gives(len(digits)-1)
}

func significantDigits(mantissa string) string {
	return strings.Trim(strings.Replace(mantissa, ".", "", 1), "-0")
}

func isSpecialFloat(s string) bool {
	if len(s) > len("-infinity") || isDigit(s[len(s)-1]) {
		return false
	}
	value, err := strconv.ParseFloat(s, 64)
	return err == nil && (math.IsInf(value, 0) || s == "NaN" || s == "nan")
}
