// Package fixed computes exponentials and logarithms in fixed point: a number is
// a big integer that counts units of 2^-320. That leaves 38 right digits of a
// power whose exponent has 38 digits too.
package fixed

import (
	"math"
	"math/big"
	"sync"
)

const fractionBits = 320

// One returns 1.
func One() *big.Int { return new(big.Int).Lsh(big.NewInt(1), fractionBits) }

// Ratio divides two integers.
func Ratio(dividend, divisor *big.Int) *big.Int {
	x := new(big.Int).Lsh(dividend, fractionBits)
	return x.Quo(x, divisor)
}

// Float returns the nearest double.
func Float(x *big.Int) float64 {
	f, _ := x.Float64()
	return math.Ldexp(f, -fractionBits)
}

// Of converts a double.
func Of(f float64) *big.Int {
	x, _ := big.NewFloat(math.Ldexp(f, fractionBits)).Int(nil)
	return x
}

// arithmetic keeps the space for intermediate results.
type arithmetic struct{ product, divisor, remainder big.Int }

func (a *arithmetic) multiply(z, x, y *big.Int) { z.Rsh(a.product.Mul(x, y), fractionBits) }

func (a *arithmetic) divide(z, x *big.Int, n int64) { z.QuoRem(x, a.divisor.SetInt64(n), &a.remainder) }

var ln2 = sync.OnceValue(func() *big.Int { return lnNearOne(Of(2)) })

// lnNearOne sums 2 (u + u³/3 + u⁵/5 + …) for u = (x - 1) / (x + 1).
func lnNearOne(x *big.Int) *big.Int {
	var a arithmetic
	var sum, square, term big.Int
	power := Ratio(new(big.Int).Sub(x, One()), new(big.Int).Add(x, One()))
	a.multiply(&square, power, power)
	for n := int64(1); power.BitLen() > 1; n += 2 {
		a.divide(&term, power, n)
		sum.Add(&sum, &term)
		a.multiply(power, power, &square)
	}
	return sum.Lsh(&sum, 1)
}

// Exp returns e^x as a ratio of integers, for an x within a double's range of exponents.
func Exp(x *big.Int) (dividend, divisor *big.Int) {
	// The series is summed for a small fraction of what is left after the powers of two, and then squared back.
	const halvings = 12
	var a arithmetic
	twos := int(math.Round(Float(x) / math.Ln2))
	rest := new(big.Int).Mul(big.NewInt(int64(twos)), ln2())
	rest.Rsh(rest.Sub(x, rest), halvings)
	sum, term := One(), One()
	for n := int64(1); term.BitLen() > 1; n++ {
		a.multiply(term, term, rest)
		a.divide(term, term, n)
		sum.Add(sum, term)
	}
	for range halvings {
		a.multiply(sum, sum, sum)
	}
	return sum.Lsh(sum, uint(max(twos, 0))), new(big.Int).Lsh(One(), uint(max(-twos, 0)))
}

// Ln returns the natural logarithm of a ratio of positive integers that doubles hold.
func Ln(dividend, divisor *big.Int) *big.Int {
	above, _ := dividend.Float64()
	below, _ := divisor.Float64()
	guess := Of(math.Log(above / below))
	powerAbove, powerBelow := Exp(guess)
	left := Ratio(powerBelow.Mul(powerBelow, dividend), powerAbove.Mul(powerAbove, divisor))
	return guess.Add(guess, lnNearOne(left))
}
