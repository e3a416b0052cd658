// Package exact holds the hottest loops of integer and decimal arithmetic. They
// have assembly twins, since Go offers no overflow flag and no signed wide product.
package exact

import (
	"math/bits"

	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// Add reports whether every sum fits.
func Add[T keys.Integer](results, as, bs []T) bool {
	results, bs = results[:len(as)], bs[:len(as)]
	done, fits := addGroups(results, as, bs)
	return add(results[done:], as[done:], bs[done:]) && fits
}

func add[T keys.Integer](results, as, bs []T) bool {
	var signs T
	results, bs = results[:len(as)], bs[:len(as)]
	for i, a := range as {
		sum := a + bs[i]
		results[i], signs = sum, signs|(a^sum)&(bs[i]^sum)
	}
	return signs >= 0
}

// Subtract reports whether every difference fits.
func Subtract[T keys.Integer](results, as, bs []T) bool {
	results, bs = results[:len(as)], bs[:len(as)]
	done, fits := subtractGroups(results, as, bs)
	return subtract(results[done:], as[done:], bs[done:]) && fits
}

func subtract[T keys.Integer](results, as, bs []T) bool {
	var signs T
	results, bs = results[:len(as)], bs[:len(as)]
	for i, a := range as {
		difference := a - bs[i]
		results[i], signs = difference, signs|(a^bs[i])&(a^difference)
	}
	return signs >= 0
}

// Multiply gives whole products.
func Multiply(results []vector.Int128, as, bs []int64) {
	results, bs = results[:len(as)], bs[:len(as)]
	done := multiplyGroups(results, as, bs)
	multiply(results[done:], as[done:], bs[done:])
}

func multiply(results []vector.Int128, as, bs []int64) {
	results, bs = results[:len(as)], bs[:len(as)]
	for i, a := range as {
		results[i] = vector.MulInt64(a, bs[i])
	}
}

// MultiplyWide reports whether the wide values all had 64 bits, without which the results are void.
func MultiplyWide(results, as []vector.Int128, bs []int64) bool {
	results, bs = results[:len(as)], bs[:len(as)]
	done, short := multiplyWideGroups(results, as, bs)
	return multiplyWide(results[done:], as[done:], bs[done:]) && short
}

func multiplyWide(results, as []vector.Int128, bs []int64) bool {
	var high int64
	results, bs = results[:len(as)], bs[:len(as)]
	for i, a := range as {
		high |= a.Hi ^ int64(a.Lo)>>63
		results[i] = vector.MulInt64(int64(a.Lo), bs[i])
	}
	return high == 0
}

// Sum adds the listed values. A list as long as they are must not repeat a row.
func Sum[T keys.Integer](values []T, rows []int32) vector.Int128 {
	if _, isWide := any(values).([]int64); !isWide && len(rows) == len(values) {
		return vector.Int128From(sumAll(values))
	}
	done, total := sumGroups(values, rows)
	return sum(values, rows[done:]).Add(vector.Int128From(total))
}

// sumAll adds values of at most 32 bits, which cannot wrap.
func sumAll[T keys.Integer](values []T) (total int64) {
	for ; len(values) >= 8; values = values[8:] {
		total += int64(values[0]) + int64(values[1]) + int64(values[2]) + int64(values[3])
		total += int64(values[4]) + int64(values[5]) + int64(values[6]) + int64(values[7])
	}
	for _, value := range values {
		total += int64(value)
	}
	return total
}

// sum adds the values, wrapping, and apart their upper halves, which cannot
// wrap within a batch. The two sums give the exact one.
func sum[T keys.Integer](values []T, rows []int32) vector.Int128 {
	var wrapped, upper int64
	for _, row := range rows {
		value := int64(values[row])
		wrapped += value
		upper += value >> 32
	}
	return vector.MulInt64(upper, 1<<32).Add(vector.Int128From(wrapped - upper<<32))
}

// SumWide adds the listed values to a total, and reports whether it stayed within 128 bits.
func SumWide(total vector.Int128, values []vector.Int128, rows []int32) (vector.Int128, bool) {
	done := sumWideGroups(&total, values, rows)
	return sumWide(total, values, rows[done:])
}

func sumWide(total vector.Int128, values []vector.Int128, rows []int32) (vector.Int128, bool) {
	lo, hi := total.Lo, uint64(total.Hi)
	var signs, carry uint64
	for _, row := range rows {
		value, before := values[row], hi
		lo, carry = bits.Add64(lo, value.Lo, 0)
		hi, _ = bits.Add64(hi, uint64(value.Hi), carry)
		signs |= (before ^ hi) & (uint64(value.Hi) ^ hi)
	}
	return vector.Int128{Lo: lo, Hi: int64(hi)}, int64(signs) >= 0
}
