package elementary

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestQuickResultsAreTheCarefulOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	check := func(name string, x, got, want float64) {
		if got != want {
			t.Fatalf("%s of %v is %v, want %v", name, x, got, want)
		}
	}
	within := func(name string, x float64, quick, careful pair, doubt float64) {
		if off := math.Abs(quick.minus(careful).high); off > doubt {
			t.Fatalf("%s of %v is off by %g, beyond its bound of %g", name, x, off, doubt)
		}
	}
	power := func(x pair) float64 {
		factor, twos := exp(x)
		return math.Ldexp(factor.high, twos)
	}
	for range 100_000 {
		y := random.NormFloat64() * math.Exp2(float64(random.IntN(20)-13))
		x := math.Exp2(y) * (1 + random.Float64()*0x1p-20)
		logarithm, doubt := quickLn(x)
		within("ln", x, logarithm, ln(x), doubt+0x1p-76)
		check("ln", x, Ln(x), ln(x).high)
		check("log10", x, Log10(x), ln(x).times(log10E).high)
		check("exp", y, Exp(y), power(single(y)))
		if exponent := 3 * random.NormFloat64(); math.Abs(exponent*y) < 1000 {
			check("a power", x, Pow(x, exponent), power(ln(x).times(single(exponent))))
		}

		angle := y + float64(random.IntN(3)*random.IntN(1000))*(math.Pi/2)
		p := pointAt(angle)
		sine, doubt := quickSine(angle, 0)
		within("sin", angle, sine, p.sin, doubt)
		check("sin", angle, Sin(angle), p.sin.high)
		check("cos", angle, Cos(angle), p.cos.high)
		check("tan", angle, Tan(angle), p.sin.over(p.cos).high)
		guess := math.Atan(y)
		check("atan", y, Atan(y), guess+angleBetween(single(y), single(1), pointAt(guess)))
	}
}
