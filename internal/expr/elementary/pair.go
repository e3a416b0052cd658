// Package elementary computes exponentials, logarithms and trigonometry of doubles with some
// twenty bits to spare, so that a result is the double nearest to the true one, except within
// a hair of a tie. Package math may be off by a digit, and in powers by many.
package elementary

import "math"

// pair is a sum of two doubles, of which the low one is below the last bit of the high one.
type pair struct{ high, low float64 }

// sum adds exactly.
func sum(a, b float64) pair {
	high := a + b
	ofB := high - a
	return pair{high, (a - (high - ofB)) + (b - ofB)}
}

// orderedSum adds exactly, if b is not the larger.
func orderedSum(a, b float64) pair {
	high := a + b
	return pair{high, b - (high - a)}
}

// product multiplies exactly. The conversion keeps the compiler from fusing it with a later sum.
func product(a, b float64) pair {
	high := float64(a * b)
	return pair{high, math.FMA(a, b, -high)}
}

func single(f float64) pair { return pair{high: f} }

func (a pair) negated() pair { return pair{-a.high, -a.low} }

func (a pair) plus(b pair) pair {
	s := sum(a.high, b.high)
	return orderedSum(s.high, s.low+(a.low+b.low))
}

func (a pair) minus(b pair) pair { return a.plus(b.negated()) }

func (a pair) times(b pair) pair {
	p := product(a.high, b.high)
	return orderedSum(p.high, p.low+(a.high*b.low+a.low*b.high))
}

func (a pair) over(b pair) pair {
	quotient := a.high / b.high
	rest := math.FMA(-quotient, b.high, a.high) + (a.low - quotient*b.low)
	return orderedSum(quotient, rest/b.high)
}

func (a pair) root() pair {
	if a.high == 0 {
		return a
	}
	root := math.Sqrt(a.high)
	return orderedSum(root, (math.FMA(-root, root, a.high)+a.low)/(2*root))
}

// scaled multiplies by a power of two.
func (a pair) scaled(factor float64) pair { return pair{a.high * factor, a.low * factor} }

// powerOfTwo takes the exponent of a normal double.
func powerOfTwo(twos int) float64 { return math.Float64frombits(uint64(twos+1023) << fractionBits) }

// whole rounds a number below 2^31 in size, and returns it in both forms.
func whole(f float64) (float64, int) {
	// In this sum the last bit is worth 1.
	const shift = 0x1.8p52
	shifted := f + shift
	return shifted - shift, int(int32(math.Float64bits(shifted)))
}

var inverseFactorials = func() (inverses [30]pair) {
	inverses[0] = single(1)
	for n := 1; n < len(inverses); n++ {
		inverses[n] = inverses[n-1].over(single(float64(n)))
	}
	return inverses
}()

// taylor returns the sums of the terms xⁿ/n! by the remainder of n over 4, for |x| < 1.
func taylor(x pair) (sums [4]pair) {
	power := single(1)
	for n, inverse := range &inverseFactorials {
		sums[n%4] = sums[n%4].plus(power.times(inverse))
		power = power.times(x)
	}
	return sums
}
