package text

import (
	"bytes"
	"math/bits"
	"strconv"
)

// appendScientific writes the shortest digits that lie nearer to f than to any other float. Package
// strconv also takes those halfway to the next, as 1e+23, which PostgreSQL does not.
func appendScientific(dst []byte, f float64, bitSize int) []byte {
	written := strconv.AppendFloat(dst, f, 'e', -1, bitSize)
	for {
		places, halfway := isHalfway(written[len(dst):], bitSize)
		if !halfway {
			return written
		}
		written = strconv.AppendFloat(dst, f, 'e', places+1, bitSize)
	}
}

// isHalfway counts the fractional digits of a number such as 1.5e+20, and reports
// whether it is an integer that has one significant bit more than a float.
func isHalfway(number []byte, bitSize int) (places int, halfway bool) {
	mantissa, power, isLarge := bytes.Cut(number, []byte("e+"))
	if !isLarge {
		return 0, false
	}
	var odd uint64
	places = -1
	for _, c := range mantissa {
		if c >= '0' {
			odd = 10*odd + uint64(c-'0')
			places++
		}
	}
	exponent, _ := strconv.Atoi(string(power))
	significantBits := 53
	if bitSize == 32 {
		significantBits = 24
	}
	odd >>= bits.TrailingZeros64(odd)
	for fives := exponent - places; fives > 0; fives-- {
		odd *= 5
		if bits.Len64(odd) > significantBits+1 {
			return places, false
		}
	}
	return places, exponent >= places && bits.Len64(odd) == significantBits+1
}
