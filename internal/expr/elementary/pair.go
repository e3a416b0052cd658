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
	rest := a.minus(b.times(single(quotient)))
	return orderedSum(quotient, rest.high/b.high)
}

func (a pair) root() pair {
	if a.high == 0 {
		return a
	}
	root := math.Sqrt(a.high)
	return orderedSum(root, a.minus(product(root, root)).high/(2*root))
}

// taylor returns the sums of the terms xⁿ/n! by the remainder of n over 4, for |x| < 1.
func taylor(x pair) (sums [4]pair) {
	term := single(1)
	for n := range 30 {
		sums[n%4] = sums[n%4].plus(term)
		term = term.times(x).over(single(float64(n + 1)))
	}
	return sums
}
