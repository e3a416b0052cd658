package elementary

import "math"

// The doubles nearest to some constants, which the compiler subtracts exactly.
const (
	ln2High    = 0x1.62e42fefa39efp-1
	log10EHigh = 0x1.bcb7b1526e50ep-2
	log2EHigh  = 0x1.71547652b82fep0
)

var (
	ln2    = pair{ln2High, math.Ln2 - ln2High}
	log10E = pair{log10EHigh, math.Log10E - log10EHigh}
	log2E  = pair{log2EHigh, math.Log2E - log2EHigh}
)

// maxExponent is beyond the logarithm of any double.
const maxExponent = 750

const (
	stepBits         = 8
	stepsPerDoubling = 1 << stepBits
)

// rootsOfTwo holds 2 to the power of each step's share.
var rootsOfTwo = func() (roots [stepsPerDoubling]pair) {
	for step := range roots {
		s := taylor(ln2.times(single(float64(step) / stepsPerDoubling)))
		roots[step] = s[0].plus(s[1]).plus(s[2]).plus(s[3])
	}
	return roots
}()

// exp returns e^x as a factor from about 1 to 2, and a power of two.
func exp(x pair) (factor pair, twos int) {
	steps, step := whole(x.high * (stepsPerDoubling / math.Ln2))
	r := x.minus(ln2.times(single(steps / stepsPerDoubling)))
	h := r.high
	tail := h * h * h * (1.0/6 + h*(1.0/24+h*(1.0/120+h*(1.0/720+h*(1.0/5040)))))
	square := product(h, h/2)
	growth := r.plus(pair{square.high, square.low + h*r.low + tail})
	root := rootsOfTwo[step&(stepsPerDoubling-1)]
	return root.plus(root.times(growth)), step >> stepBits
}

// ln corrects package math's logarithm of a finite positive number by one step of Newton's method.
func ln(x float64) pair {
	fraction, twos := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction *= 2
		twos--
	}
	guess := math.Log(fraction)
	inverse, inverseTwos := exp(single(-guess))
	left := inverse.times(single(math.Ldexp(fraction, inverseTwos)))
	return ln2.times(single(float64(twos))).plus(orderedSum(guess, (left.high-1)+left.low))
}

func isFinitePositive(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

func isNormalPositive(x float64) bool { return x >= smallestNormal && x <= math.MaxFloat64 }

// Exp returns e^x.
func Exp(x float64) float64 {
	if power, sure := quickExp(single(x), 0); sure {
		return power
	}
	if !(math.Abs(x) < maxExponent) {
		return math.Exp(x)
	}
	factor, twos := exp(single(x))
	return math.Ldexp(factor.high, twos)
}

// Ln returns the natural logarithm.
func Ln(x float64) float64 {
	if isNormalPositive(x) {
		logarithm, doubt := quickLn(x)
		if nearest, sure := logarithm.nearest(doubt); sure {
			return nearest
		}
	}
	if !isFinitePositive(x) {
		return math.Log(x)
	}
	return ln(x).high
}

// Log10 returns the logarithm to base 10.
func Log10(x float64) float64 { return lnTimes(x, log10E) }

// Log2 returns the logarithm to base 2.
func Log2(x float64) float64 { return lnTimes(x, log2E) }

func lnTimes(x float64, factor pair) float64 {
	if isNormalPositive(x) {
		logarithm, doubt := quickLn(x)
		if nearest, sure := logarithm.times(factor).nearest(2 * doubt * factor.high); sure {
			return nearest
		}
	}
	if !isFinitePositive(x) {
		return math.Log(x)
	}
	return ln(x).times(factor).high
}

// Pow returns x^y, with the special cases of math.Pow.
func Pow(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case !isFinitePositive(math.Abs(x)) || !isFinitePositive(math.Abs(y)) || x < 0 && y != math.Trunc(y):
		return math.Pow(x, y)
	}
	sign := 1.0
	if x < 0 && y/2 != math.Trunc(y/2) {
		sign = -1
	}
	if math.Abs(x) >= smallestNormal {
		logarithm, doubt := quickLn(math.Abs(x))
		if power, sure := quickExp(logarithm.times(single(y)), doubt*math.Abs(y)); sure {
			return sign * power
		}
	}
	logarithm := ln(math.Abs(x))
	if rough := logarithm.high * y; math.Abs(rough) >= maxExponent {
		return sign * math.Exp(rough)
	}
	factor, twos := exp(logarithm.times(single(y)))
	return sign * math.Ldexp(factor.high, twos)
}
