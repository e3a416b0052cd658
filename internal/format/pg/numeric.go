package pg

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
)

// A binary numeric is four 16-bit words (the number of digits, the power of the
// first, the sign and the scale) and then its digits in base 10,000.
const (
	numericHeader   = 8
	numericNegative = 0x4000
	groupDigits     = 4
)

func numericEncoder(t *vector.Type) Encoder {
	format := text.NewFormatter(t, text.Options{})
	var spelled []byte
	return func(dst []byte, v *vector.Vector, row int) []byte {
		spelled = format(spelled[:0], v, row)
		digits, negative := bytes.CutPrefix(spelled, []byte("-"))
		whole, fraction, _ := bytes.Cut(digits, []byte("."))

		var buffer [vector.MaxPrecision/groupDigits + 3]uint16
		wholeGroups := (len(whole) + groupDigits - 1) / groupDigits
		position := wholeGroups*groupDigits - len(whole)
		for _, part := range [...][]byte{whole, fraction} {
			for _, digit := range part {
				buffer[position/groupDigits] += uint16(digit-'0') * [...]uint16{1000, 100, 10, 1}[position%groupDigits]
				position++
			}
		}
		groups, weight := buffer[:], wholeGroups-1
		for len(groups) > 0 && groups[len(groups)-1] == 0 {
			groups = groups[:len(groups)-1]
		}
		for len(groups) > 0 && groups[0] == 0 {
			groups, weight = groups[1:], weight-1
		}
		header := [...]uint16{uint16(len(groups)), uint16(weight), 0, uint16(len(fraction))}
		if negative {
			header[2] = numericNegative
		}
		for _, words := range [...][]uint16{header[:], groups} {
			for _, word := range words {
				dst = bigEndian.AppendUint16(dst, word)
			}
		}
		return dst
	}
}

// numericText spells a binary numeric, or reports that it is malformed.
func numericText(src []byte) (string, bool) {
	if len(src) < numericHeader || len(src) != numericHeader+2*int(bigEndian.Uint16(src)) {
		return "", false
	}
	weight, sign, scale := int(int16(bigEndian.Uint16(src[2:]))), bigEndian.Uint16(src[4:]), int(bigEndian.Uint16(src[6:]))
	if sign&^numericNegative != 0 {
		return "NaN", true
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
