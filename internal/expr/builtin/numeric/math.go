package numeric

import (
	"math"
	"math/bits"
	"math/rand/v2"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/cast"
	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

func defineMath(s *define.Set) {
	d := define.Double
	s.Func("sign", d).Returns(d, define.Pure1(sign)).Infallible().Also("signum").Doc("-1, 0 or 1.")
	s.Func("sqrt", d).Returns(d, define.Of1(squareRoot)).Also("|/").Doc("The square root.")
	s.Func("cbrt", d).Returns(d, define.Pure1(math.Cbrt)).Infallible().Also("||/").Doc("The cube root.")
	s.Func("power", d, d).Returns(d, define.Of2(power)).Also("pow", "^").Doc("Raises to a power.")
	s.Func("exp", d).Returns(d, define.Of1(exponential)).Doc("Raises e to a power.")
	s.Func("expm1", d).Returns(d, define.Pure1(math.Expm1)).Infallible().Doc("exp(x) - 1.")
	s.Func("ln", d).Returns(d, logarithm(naturalLog)).Doc("The natural logarithm.")
	s.Func("log", d).Returns(d, logarithm(log10)).Doc("The logarithm to base 10, or to the base given first.")
	s.Func("log", d, d).Means(d, func(b *define.Builder, args []expr.Expr) expr.Expr {
		return b.Call("/", b.Call("log", args[1]), b.Call("log", args[0]))
	})
	s.Func("log10", d).Returns(d, logarithm(log10)).Doc("The logarithm to base 10.")
	s.Func("log2", d).Returns(d, logarithm(math.Log2)).Doc("The logarithm to base 2.")
	s.Func("log1p", d).Returns(d, define.Pure1(math.Log1p)).Infallible().Doc("ln(1 + x).")
	s.Func("hypot", d, d).Returns(d, define.Pure2(math.Hypot)).Infallible().Doc("sqrt(x² + y²).")
	s.Func("erf", d).Returns(d, define.Pure1(math.Erf)).Infallible().Doc("The error function.")
	s.Func("erfc", d).Returns(d, define.Pure1(math.Erfc)).Infallible().Doc("1 - erf(x).")
	s.Func("isnan", d).Composes(define.Bool, func(_ *define.Builder, args []expr.Expr) expr.Expr {
		return &expr.Compare{Op: expr.NotDistinct, Left: args[0], Right: expr.Const(vector.Float64Value(math.NaN()))}
	}).SeesNulls().Doc("Whether the value is NaN.")
	s.Func("nanvl", d, d).Composes(d, func(b *define.Builder, args []expr.Expr) expr.Expr {
		return b.If(b.Call("isnan", args[0]), args[1], args[0])
	}).SeesNulls().Doc("The second value if the first is NaN, and else the first.")
	s.Func("pi").Means(d, constant(math.Pi)).Doc("π.")
	s.Func("e").Means(d, constant(math.E)).Doc("Euler's number.")
	s.Func("random").Returns(d, define.Of0(func(*define.Row) float64 { return rand.Float64() })).
		Volatile().Infallible().Also("rand").Doc("A random number from 0 up to 1.")
	s.Func("random_normal", d, d).Returns(d, define.Pure2(func(mean, deviation float64) float64 { return mean + deviation*rand.NormFloat64() })).
		Defaults(vector.Float64Value(0), vector.Float64Value(1)).Volatile().Infallible().Also("randn").
		Doc("A normally distributed random number, with a mean and a standard deviation.")
	s.Func("width_bucket", d, d, d, define.Int).Returns(define.Int, define.Of3(widthBucket)).
		Doc("The number of the value's bucket, among equal ones between two bounds.")
	s.Func("try_divide", expr.AnyType, expr.AnyType).Means(d, func(b *define.Builder, args []expr.Expr) expr.Expr {
		return b.Call("/", b.Cast(args[0], d), b.Call("nullif", b.Cast(args[1], d), define.Integer(0)))
	}).Doc("Divides as doubles, giving NULL for a divisor of zero.")
	s.Func("pmod", expr.AnyElement, expr.AnyElement).Composes(expr.AnyElement, func(b *define.Builder, args []expr.Expr) expr.Expr {
		remainder := b.Call("%", args...)
		return b.If(b.Call("<", remainder, define.Integer(0)), b.Call("%", b.Call("+", remainder, args[1]), args[1]), remainder)
	}).Doc("The remainder, made positive.")
}

func constant(f float64) func(*define.Builder, []expr.Expr) expr.Expr {
	return func(*define.Builder, []expr.Expr) expr.Expr { return expr.Const(vector.Float64Value(f)) }
}

func sign(f float64) float64 {
	if f == 0 || math.IsNaN(f) {
		return 0
	}
	return math.Copysign(1, f)
}

func squareRoot(r *define.Row, f float64) float64 {
	if f < 0 {
		r.Fail(sqlerr.InvalidArgumentForPower, "cannot take square root of a negative number")
	}
	return math.Sqrt(f)
}

func power(r *define.Row, base, exponent float64) float64 {
	switch {
	case base == 0 && exponent < 0:
		r.Fail(sqlerr.InvalidArgumentForPower, "zero raised to a negative power is undefined")
	case base < 0 && math.Floor(exponent) < exponent:
		r.Fail(sqlerr.InvalidArgumentForPower, "a negative number raised to a non-integer power yields a complex result")
	}
	result := math.Pow(base, exponent)
	if (result == 0 || math.IsInf(result, 0)) && base != 0 && isFinite(base) && isFinite(exponent) {
		r.Check(cast.FloatOutOfRange(result))
	}
	if magnitude := math.Abs(result); exponent == math.Trunc(exponent) && math.Abs(exponent) <= 1024 && magnitude > 1e-280 && magnitude < 1e280 {
		return wholePower(base, int(exponent))
	}
	return result
}

// wholePower carries twice a double's digits, because math.Pow loses the last one or two.
func wholePower(base float64, exponent int) float64 {
	type extended struct{ high, low float64 }
	times := func(a, b extended) extended {
		product := a.high * b.high
		rest := math.FMA(a.high, b.high, -product) + a.high*b.low + a.low*b.high
		high := product + rest
		return extended{high, rest - (high - product)}
	}
	result, square := extended{high: 1}, extended{high: base}
	if exponent < 0 {
		square, exponent = extended{1 / base, math.FMA(-1/base, base, 1) / base}, -exponent
	}
	for ; exponent > 0; exponent >>= 1 {
		if exponent&1 == 1 {
			result = times(result, square)
		}
		square = times(square, square)
	}
	return result.high
}

func exponential(r *define.Row, f float64) float64 {
	result := math.Exp(f)
	if (result == 0 || math.IsInf(result, 0)) && isFinite(f) {
		r.Check(cast.FloatOutOfRange(result))
	}
	return result
}

func logarithm(log func(float64) float64) expr.KernelMaker {
	return define.Of1(func(r *define.Row, f float64) float64 {
		if f == 0 {
			r.Fail(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
		} else if f < 0 {
			r.Fail(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
		}
		return log(f)
	})
}

// naturalLog is right for subnormal numbers too.
func naturalLog(f float64) float64 {
	if f < 0x1p-1022 {
		return math.Log2(f) * math.Ln2
	}
	return math.Log(f)
}

// log10 is exact for the powers of ten, so that floor(log(1000)) is 3.
func log10(f float64) float64 {
	result := naturalLog(f) / math.Ln10
	if whole := math.Round(result); math.Abs(whole) < 309 && math.Pow10(int(whole)) == f {
		return whole
	}
	return result
}

func widthBucket(r *define.Row, value, first, last float64) int32 {
	count := define.Arg[int32](r, 3)
	if count <= 0 || first == last || math.IsNaN(value) || !isFinite(first) || !isFinite(last) {
		r.Fail(sqlerr.InvalidArgumentForWidthBucket, "width_bucket needs a number, two different finite bounds and a positive count")
		return 0
	}
	if first > last {
		value, first, last = -value, -first, -last
	}
	switch {
	case value < first:
		return 0
	case value >= last:
		r.Check(overflowIf(count == math.MaxInt32, define.Int))
		return count + 1
	}
	return min(int32(float64(count)*((value/2-first/2)/(last/2-first/2))), count-1) + 1
}

const radiansPerDegree = math.Pi / 180

func defineTrigonometry(s *define.Set) {
	d, everywhere := define.Double, math.MaxFloat64
	cot := func(x float64) float64 { return 1 / math.Tan(x) }
	for _, f := range []struct {
		name, doc string
		compute   func(float64) float64
		low, high float64
	}{
		{"sin", "The sine of radians.", math.Sin, -everywhere, everywhere},
		{"cos", "The cosine of radians.", math.Cos, -everywhere, everywhere},
		{"tan", "The tangent of radians.", math.Tan, -everywhere, everywhere},
		{"cot", "The cotangent of radians.", cot, -everywhere, everywhere},
		{"asin", "The inverse sine, in radians.", math.Asin, -1, 1},
		{"acos", "The inverse cosine, in radians.", math.Acos, -1, 1},
		{"atan", "The inverse tangent, in radians.", math.Atan, math.Inf(-1), math.Inf(1)},
		{"sind", "The sine of degrees.", sineOfDegrees, -everywhere, everywhere},
		{"cosd", "The cosine of degrees.", cosineOfDegrees, -everywhere, everywhere},
		{"tand", "The tangent of degrees.", func(x float64) float64 { return sineOfDegrees(x)/cosineOfDegrees(x) + 0 }, -everywhere, everywhere},
		{"cotd", "The cotangent of degrees.", func(x float64) float64 { return cosineOfDegrees(x)/sineOfDegrees(x) + 0 }, -everywhere, everywhere},
		{"asind", "The inverse sine, in degrees.", func(x float64) float64 { return inDegrees(math.Asin(x)) }, -1, 1},
		{"acosd", "The inverse cosine, in degrees.", func(x float64) float64 { return inDegrees(math.Acos(x)) }, -1, 1},
		{"atand", "The inverse tangent, in degrees.", func(x float64) float64 { return inDegrees(math.Atan(x)) }, math.Inf(-1), math.Inf(1)},
		{"sinh", "The hyperbolic sine.", math.Sinh, math.Inf(-1), math.Inf(1)},
		{"cosh", "The hyperbolic cosine.", math.Cosh, math.Inf(-1), math.Inf(1)},
		{"tanh", "The hyperbolic tangent.", math.Tanh, math.Inf(-1), math.Inf(1)},
		{"asinh", "The inverse hyperbolic sine.", math.Asinh, math.Inf(-1), math.Inf(1)},
		{"acosh", "The inverse hyperbolic cosine.", math.Acosh, 1, math.Inf(1)},
		{"atanh", "The inverse hyperbolic tangent.", math.Atanh, -1, 1},
	} {
		s.Func(f.name, d).Returns(d, define.Of1(func(r *define.Row, x float64) float64 {
			if x < f.low || x > f.high {
				r.Fail(sqlerr.NumericValueOutOfRange, "input is out of range")
			}
			return f.compute(x)
		})).Doc(f.doc)
	}
	s.Func("atan2", d, d).Returns(d, define.Pure2(atan2)).Infallible().Doc("The inverse tangent of y / x, in radians.")
	s.Func("atan2d", d, d).Returns(d, define.Pure2(func(y, x float64) float64 { return inDegrees(atan2(y, x)) })).
		Infallible().Doc("The inverse tangent of y / x, in degrees.")
	for _, f := range [][3]string{{"degrees", "/", "Converts radians to degrees."}, {"radians", "*", "Converts degrees to radians."}} {
		s.Func(f[0], d).Means(d, func(b *define.Builder, args []expr.Expr) expr.Expr {
			return b.Call(f[1], args[0], expr.Const(vector.Float64Value(radiansPerDegree)))
		}).Doc(f[2])
	}
}

// sineOfDegrees is exact where the sine is 0, ½ or 1.
func sineOfDegrees(x float64) float64 {
	if x = math.Remainder(x, 360); math.Abs(x) > 90 {
		x = math.Copysign(180, x) - x
	}
	if math.Abs(x) == 30 {
		return math.Copysign(0.5, x)
	}
	return math.Sin(x * radiansPerDegree)
}

func cosineOfDegrees(x float64) float64 { return sineOfDegrees(90 - math.Abs(math.Remainder(x, 360))) }

// inDegrees makes the multiples of 15° exact.
func inDegrees(radians float64) float64 {
	degrees := radians / radiansPerDegree
	if nearest := 15 * math.Round(degrees/15); nearest != 0 && math.Abs(degrees-nearest) < 3e-14 {
		return nearest
	}
	return degrees
}

func defineIntegerMath(s *define.Set) {
	defineDivisors[int32](s, define.Int)
	defineDivisors[int64](s, define.Bigint)
	n := expr.Numeric
	s.Func("gcd", n, n).Returns(n, define.Each(func(r *define.Row) {
		a, b := decimal.At(r.Args[0], r.Index), decimal.At(r.Args[1], r.Index)
		for b.Sign() != 0 {
			a, b = b, decimal.Remainder(a, 0, b, 0)
		}
		decimal.Set(r.Out, r.Index, a.Abs())
	})).Bind(bindSum)
	s.Func("lcm", n, n).Composes(n, func(b *define.Builder, args []expr.Expr) expr.Expr {
		multiple := b.Call("abs", b.Call("*", b.Call("div", args[0], b.Call("gcd", args...)), args[1]))
		return b.If(b.Call("=", args[0], define.Integer(0)), b.Call("*", args...), multiple)
	})
	s.Func("factorial", define.Bigint).Returns(vector.DecimalOf(vector.MaxPrecision, 0), define.Of1(factorial)).Doc("The factorial, up to 33.")
	s.Func("bit_count", define.Bigint).Returns(define.Int, define.Pure1(func(n int64) int32 { return int32(bits.OnesCount64(uint64(n))) })).
		Infallible().Doc("The number of bits that are set.")
}

func defineDivisors[T integer](s *define.Set, t *vector.Type) {
	s.Func("gcd", t, t).Returns(t, define.Of2(gcd[T])).Doc("The greatest common divisor.")
	s.Func("lcm", t, t).Returns(t, define.Of2(func(r *define.Row, a, b T) T {
		if a == 0 || b == 0 {
			return 0
		}
		product := vector.MulInt64(int64(a/gcd(r, a, b)), int64(b)).Abs()
		r.Check(overflowIf(vector.Int128From(int64(T(product.Lo))) != product, t))
		return T(product.Lo)
	})).Doc("The least common multiple.")
}

func gcd[T integer](r *define.Row, a, b T) T {
	for b != 0 {
		a, b = b, a%b
	}
	return absolute(r, a)
}

func factorial(r *define.Row, n int64) vector.Int128 {
	product, ok := vector.Int128From(1), true
	if n < 0 {
		r.Fail(sqlerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	}
	for ; n > 1 && ok; n-- {
		product, ok = product.Mul(vector.Int128From(n))
	}
	if !ok {
		r.Check(decimal.Overflow(r.Out.Type))
	}
	return product
}

// atan2 keeps the sign of y, which math.Atan2 loses when y / x underflows.
func atan2(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }
