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
		check("log2", x, Log2(x), ln(x).times(log2E).high)
		check("exp", y, Exp(y), power(single(y)))
		if exponent := 3 * random.NormFloat64(); math.Abs(exponent*y) < 1000 {
			check("a power", x, Pow(x, exponent), power(ln(x).times(single(exponent))))
		}

		angle := y + float64(random.IntN(3)*random.IntN(1000))*(math.Pi/2)
		p := pointAt(angle)
		step, rest := reduced(angle)
		sine, doubt := quickSine(step, rest, 0)
		within("sin", angle, sine, p.sin, doubt)
		check("sin", angle, Sin(angle), p.sin.high)
		check("cos", angle, Cos(angle), p.cos.high)
		check("tan", angle, Tan(angle), p.sin.over(p.cos).high)

		slope := min(math.Abs(y), 1/math.Abs(y))
		guess := math.Atan(slope)
		arc := orderedSum(guess, angleBetween(single(slope), single(1), pointAt(guess)))
		within("atan", slope, quickArctangent(single(slope)), arc, arctangentDoubt*guess/2)
		run := random.NormFloat64()
		check("atan2", y, Atan2(y, run), carefulAngle(single(y), single(run)))
		side := math.Sin(angle)
		check("asin", side, Asin(side), carefulAngle(single(side), otherSide(side)))
		check("acos", side, Acos(side), carefulAngle(otherSide(side), single(side)))

		if size := math.Abs(y); size > tiny {
			sinh, cosh, twos := hyperbolic(y)
			var s hyperbolicStep
			s.approach(size)
			within("sinh", y, s.moved(s.sinh, s.cosh), sinh, hyperbolicDoubt*sinh.high/2)
			within("cosh", y, s.moved(s.cosh, s.sinh), cosh, hyperbolicDoubt*cosh.high/2)
			check("sinh", y, Sinh(y), math.Copysign(math.Ldexp(sinh.high, twos), y))
			check("cosh", y, Cosh(y), math.Ldexp(cosh.high, twos))
			check("tanh", y, Tanh(y), math.Copysign(sinh.over(cosh).high, y))
		}
	}
}

func TestAnglesOnAxesAndDiagonals(t *testing.T) {
	sides := []float64{0, 5e-324, 1e-300, 1, 1e300, math.MaxFloat64, math.Inf(1), math.NaN()}
	for _, side := range sides {
		sides = append(sides, -side)
	}
	same := func(a, b float64) bool {
		return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
	}
	for _, y := range sides {
		for _, x := range sides {
			got := Atan2(y, x)
			want := math.Copysign(math.Atan2(y, x), y)
			if !same(got, want) && !(math.Abs(got-want) <= 1e-15*math.Abs(want)+1e-323) {
				t.Errorf("atan2(%v, %v) is %v, want %v", y, x, got, want)
			}
		}
	}
	for _, x := range []float64{0, math.Copysign(0, -1), 1, -1, 1e-300, math.NaN()} {
		if !same(Asin(x), math.Asin(x)) || !same(Acos(x), math.Acos(x)) {
			t.Errorf("asin and acos of %v are %v and %v", x, Asin(x), Acos(x))
		}
	}
}
