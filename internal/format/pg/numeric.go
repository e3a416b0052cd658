package pg

import (
	"fmt"
	"math/bits"
	"strings"

	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/vector"
)

// A binary numeric is four 16-bit words (the number of digits, the power of the
// first, the sign and the scale) and then its digits in base 10,000.
const (
	numericHeader   = 8
	numericNegative = 0x4000
	groupDigits     = 4
)

var specialNumerics = map[uint16]string{0xC000: "NaN", 0xD000: "Infinity", 0xF000: "-Infinity"}

func numericEncoder(t *vector.Type) Encoder {
	trims := decimal.IsUnconstrained(t)
	return func(dst []byte, v *vector.Vector, row int) []byte {
		value := decimal.At(v, row)
		scale := t.Scale
		var sign uint16
		if value.Hi < 0 {
			value = value.Neg()
			sign = numericNegative
		}
		for ; trims && scale > 0; scale-- {
			tenth, digit := divide(value, 10)
			if digit != 0 {
				break
			}
			value = tenth
		}
		return appendNumeric(dst, value, sign, scale)
	}
}

func divide(n vector.Int128, divisor uint64) (quotient vector.Int128, remainder uint64) {
	if n.Hi == 0 {
		return vector.Int128{Lo: n.Lo / divisor}, n.Lo % divisor
	}
	quotient.Hi = n.Hi / int64(divisor)
	quotient.Lo, remainder = bits.Div64(uint64(n.Hi)%divisor, n.Lo, divisor)
	return quotient, remainder
}

func appendNumeric(dst []byte, magnitude vector.Int128, sign uint16, scale int) []byte {
	// The groups are found from the last, which a fraction may not fill.
	var groups [vector.MaxPrecision/groupDigits + 3]uint16
	var group uint64
	count := 0
	if partial := scale % groupDigits; partial > 0 {
		powers := [...]uint64{1, 10, 100, 1000}
		magnitude, group = divide(magnitude, powers[partial])
		groups[0] = uint16(group * powers[groupDigits-partial])
		count = 1
	}
	for ; magnitude != (vector.Int128{}); count++ {
		magnitude, group = divide(magnitude, 10_000)
		groups[count] = uint16(group)
	}
	last, weight := 0, count-1-(scale+groupDigits-1)/groupDigits
	for last < count && groups[last] == 0 {
		last++
	}
	if last == count {
		weight = 0
	}
	dst = bigEndian.AppendUint64(dst, uint64(count-last)<<48|uint64(uint16(weight))<<32|uint64(sign)<<16|uint64(scale))
	for i := count - 1; i >= last; i-- {
		dst = bigEndian.AppendUint16(dst, groups[i])
	}
	return dst
}

// numericText spells a binary numeric, or reports that it is malformed.
func numericText(src []byte) (string, bool) {
	if len(src) < numericHeader || len(src) != numericHeader+2*int(bigEndian.Uint16(src)) {
		return "", false
	}
	weight := int(int16(bigEndian.Uint16(src[2:])))
	sign := bigEndian.Uint16(src[4:])
	scale := int(bigEndian.Uint16(src[6:]))
	if sign&^numericNegative != 0 {
		special, known := specialNumerics[sign]
		return special, known
	}
	var spelled strings.Builder
	if sign == numericNegative {
		spelled.WriteByte('-')
	}
	for power := max(weight, 0); power >= -(scale+groupDigits-1)/groupDigits; power-- {
		var group uint16
		if at := numericHeader + 2*(weight-power); power <= weight && at < len(src) {
			group = bigEndian.Uint16(src[at:])
		}
		if group > 9999 {
			return "", false
		}
		if power == -1 {
			spelled.WriteByte('.')
		}
		fmt.Fprintf(&spelled, "%04d", group)
	}
	padding := (groupDigits - scale%groupDigits) % groupDigits
	return spelled.String()[:spelled.Len()-padding], true
}
