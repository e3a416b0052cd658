package calendar

import (
	"cmp"
	"math"
	"strconv"
	"strings"
)

// isoHalf is the date or the time of an ISO 8601 duration. It may be written with a letter
// after each number (1Y2M3D), with separators (0001-02-03), or packed (00010203).
type isoHalf struct {
	letters string
	// units are those of the letters. The first three are those of the other forms.
	units        []Unit
	separator    string
	packedDigits int
}

var (
	isoDate = isoHalf{"YMDW", []Unit{Years, Months, Days, Weeks}, "-", len("YYYYMMDD")}
	isoTime = isoHalf{"HMS", []Unit{Hours, Minutes, Seconds}, ":", len("HHMMSS")}
)

func (sum *intervalSum) readISO(s string) error {
	date, clock, _ := strings.Cut(s, "T")
	return cmp.Or(sum.readISOHalf(date, isoDate), sum.readISOHalf(clock, isoTime))
}

func (sum *intervalSum) readISOHalf(s string, half isoHalf) error {
	if s != "" && !strings.ContainsAny(s, half.letters) {
		return sum.readPositional(s, half)
	}
	for s != "" {
		a, rest, err := cutISOAmount(s)
		if err != nil {
			return err
		}
		letter := strings.IndexByte(half.letters, firstOf(rest))
		if letter < 0 {
			return errSyntax
		}
		if err := sum.add(a, half.units[letter]); err != nil {
			return err
		}
		s = rest[1:]
	}
	return nil
}

func (sum *intervalSum) readPositional(s string, half isoHalf) error {
	digits, _ := cutWhile(strings.TrimPrefix(s, "-"), isDigit)
	for i, unit := range half.units[:3] {
		a, rest, err := cutISOAmount(s)
		switch {
		case err != nil:
			return err
		case i == 0 && rest == "" && len(digits) == half.packedDigits:
			return sum.addPacked(a, half.units)
		}
		if err := sum.add(a, unit); err != nil || rest == "" {
			return err
		}
		var separated bool
		if s, separated = strings.CutPrefix(rest, half.separator); !separated {
			break
		}
	}
	return errSyntax
}

func (sum *intervalSum) addPacked(a amount, units []Unit) error {
	last := amount{a.whole % 100, a.fraction}
	if units[2] == Seconds {
		// PostgreSQL takes this fraction for one of a microsecond.
		last.fraction /= float64(Second)
	}
	return cmp.Or(sum.add(amount{whole: a.whole / 10000}, units[0]), sum.add(amount{whole: a.whole / 100 % 100}, units[1]), sum.add(last, units[2]))
}

// cutISOAmount reads a number that may have a minus sign and an exponent.
func cutISOAmount(s string) (amount, string, error) {
	const largestExact = 1e15
	rest := skip(strings.TrimPrefix(s, "-"), isDigit, ".")
	if firstOf(rest)|0x20 == 'e' {
		rest = skip(strings.TrimLeft(rest[1:], "+-"), isDigit, "")
	}
	value, err := strconv.ParseFloat(s[:len(s)-len(rest)], 64)
	switch {
	case err != nil:
		return amount{}, "", errSyntax
	case math.Abs(value) > largestExact:
		return amount{}, "", errField
	}
	whole, fraction := math.Modf(value)
	return amount{int64(whole), fraction}, rest, nil
}
