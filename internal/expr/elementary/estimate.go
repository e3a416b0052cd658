package elementary

import (
	"math"

	"github.com/deltasql/deltasql/internal/vector"
)

// Estimate is a number with a bound on its distance from the true one. Each operation carries
// the bound forward, doubled so that the bound's own rounding does not matter.
type Estimate struct {
	value pair
	doubt float64
}

const (
	// pairDoubt bounds the relative error of a few operations on pairs, each within 2^-103.
	pairDoubt = 0x1p-98
	// seriesDoubt bounds the relative error of exp and the absolute one of ln. It comes from exp's
	// tail, which is below 2^-31 and is summed in plain doubles, to within 2^-80.
	seriesDoubt = 0x1p-76
	// maxEstimatedExponent keeps every pair far from a double's limits.
	maxEstimatedExponent = 100
)

var unknown = Estimate{doubt: math.Inf(1)}

// EstimateOf converts an integer of up to 38 digits.
func EstimateOf(n vector.Int128) Estimate {
	const half, exact = 1<<32 - 1, 1 << 53
	if n.Hi == 0 && n.Lo <= exact {
		return estimated(single(float64(int64(n.Lo))), 0)
	}
	size := n.Abs()
	upper := sum(float64(size.Hi>>32)*0x1p96, float64(size.Hi&half)*0x1p64)
	value := upper.plus(sum(float64(size.Lo>>32)*0x1p32, float64(size.Lo&half)))
	if n.Sign() < 0 {
		value = value.negated()
	}
	return estimated(value, 0)
}

func estimated(value pair, doubt float64) Estimate {
	return Estimate{value, 2*doubt + pairDoubt*math.Abs(value.high)}
}

// Float returns the estimate as a double.
func (e Estimate) Float() float64 { return e.value.high }

func (e Estimate) size() float64 { return math.Abs(e.value.high) }

// isClearOfZero reports whether the doubt is small enough to be carried forward by a derivative.
func (e Estimate) isClearOfZero() bool { return e.doubt < e.size()/4 }

// Times multiplies.
func (e Estimate) Times(other Estimate) Estimate {
	return estimated(e.value.times(other.value), e.size()*other.doubt+other.size()*e.doubt+e.doubt*other.doubt)
}

// Over divides.
func (e Estimate) Over(divisor Estimate) Estimate {
	if !divisor.isClearOfZero() {
		return unknown
	}
	quotient := e.value.over(divisor.value)
	return estimated(quotient, (e.doubt+math.Abs(quotient.high)*divisor.doubt)/divisor.size())
}

// Exp raises e to this power.
func (e Estimate) Exp() Estimate {
	if !(e.size() < maxEstimatedExponent && e.doubt < 1.0/4) {
		return unknown
	}
	factor, twos := exp(e.value)
	power := factor.scaled(powerOfTwo(twos))
	return estimated(power, power.high*(e.doubt+seriesDoubt))
}

// Ln is the natural logarithm of the absolute value.
func (e Estimate) Ln() Estimate {
	if !e.isClearOfZero() {
		return unknown
	}
	twos, near, fraction := anchored(e.size())
	ratio := product(fraction, near.inverse)
	r := ratio.high - 1
	square := product(r, r)
	s := square.high
	tail := r * s * ((1.0/3 - r/4) + s*((1.0/5-r*(1.0/6))+s*(1.0/7-r/8)))
	rest := orderedSum(r, -s/2)
	rest.low += e.value.low/e.value.high + ratio.low*(1-r+s) - square.low/2 + tail
	base := ln2.times(single(float64(twos))).plus(near.logarithm)
	return estimated(base.plus(orderedSum(rest.high, rest.low)), e.doubt/e.size()+seriesDoubt)
}

// Sqrt is the square root of a positive number.
func (e Estimate) Sqrt() Estimate {
	if !e.isClearOfZero() {
		return unknown
	}
	root := e.value.root()
	return estimated(root, e.doubt/root.high)
}

// Round returns the nearest integer, and whether the true number is sure to have the same one.
func (e Estimate) Round() (nearest vector.Int128, sure bool) {
	const restDoubt = 0x1p-50
	value := e.value
	if value.high < 0 {
		value = value.negated()
	}
	floor := math.Floor(value.high)
	rest := value.high - floor + value.low
	step := math.RoundToEven(rest)
	if !(math.Abs(rest-step)+e.doubt+restDoubt < 0.5) {
		return nearest, false
	}
	// A doubt this small means a value below 2^97.
	upper := math.Floor(floor / 0x1p64)
	nearest = vector.Int128{Hi: int64(upper), Lo: uint64(floor - upper*0x1p64)}.Add(vector.Int128From(int64(step)))
	if e.value.high < 0 {
		nearest = nearest.Neg()
	}
	return nearest, true
}
