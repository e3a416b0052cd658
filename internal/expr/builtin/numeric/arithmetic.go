// Package numeric holds arithmetic and the mathematical functions.
//
// The loops of the four operators gather evidence of overflow without branching,
// and look at it once for the batch.
package numeric

import (
	"math"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/cast"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/expr/exact"
	"github.com/deltasql/deltasql/internal/expr/spark"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Functions lists the package's functions.
func Functions() []*expr.Function {
	s := &define.Set{}
	defineInteger[int32](s, vector.Int32Type)
	defineInteger[int64](s, vector.Int64Type)
	defineInteger[int16](s, vector.Int16Type)
	defineInteger[int8](s, vector.Int8Type)
	defineDecimal(s)
	defineFloat[float64](s, vector.Float64Type)
	defineFloat[float32](s, vector.Float32Type)
	defineMixedFloats(s)
	defineRounding(s)
	defineMath(s)
	defineDecimalMath(s)
	defineTrigonometry(s)
	defineIntegerMath(s)
	defineSeries(s)
	return s.Functions()
}

type integer = keys.Integer

type float interface{ float32 | float64 }

// DivisionByZero is the error of that name.
func DivisionByZero() error { return sqlerr.New(sqlerr.DivisionByZero, "division by zero") }

func identity(_ *define.Builder, args []expr.Expr) expr.Expr { return args[0] }

func defineInteger[T integer](s *define.Set, t *vector.Type) {
	s.Func("+", t, t).Returns(t, binary(addIntegers[T])).Monotonic().Doc("Adds.").
		Spark(
			spark.Emulates("number number", spark.Arithmetic).When(spark.MixesAlike),
			spark.Reads("number"),
			spark.Writes("integer integer; float float", spark.SameOperator),
			spark.Writes("decimal decimal", spark.SameOperator).When(spark.ExactSum),
		)
	s.Func("-", t, t).Returns(t, binary(subtractIntegers[T])).Monotonic().Doc("Subtracts, or negates.").
		Spark(
			spark.Emulates("number number", spark.Arithmetic).When(spark.MixesAlike),
			spark.Reads("number"),
			spark.Writes("integer integer; float float", spark.SameOperator),
			spark.Writes("decimal decimal", spark.SameOperator).When(spark.ExactSum),
			spark.Writes("number", spark.WriteNegation),
		)
	s.Func("*", t, t).Returns(t, binary(multiplyIntegers[T])).Monotonic().Doc("Multiplies.").
		Spark(
			spark.Emulates("number number", spark.Arithmetic).When(spark.MixesAlike),
			spark.Writes("integer integer; float float", spark.SameOperator),
			spark.Writes("decimal decimal", spark.SameOperator).When(spark.ExactProduct),
		)
	s.Func("/", t, t).Returns(t, binary(divideIntegers[T])).Bind(bindIntegerDivision).Doc("Divides; integers toward zero.").Example("7 / 2").
		Spark(
			spark.Emulates("number number", spark.Quotient),
			spark.Writes("double double", spark.SameOperator),
			spark.Writes("integer integer", spark.WriteWholeQuotient),
		)
	s.Func("%", t, t).Returns(t, binary(remainders[T])).Bind(bindIntegerDivision).Also("mod").Doc("The remainder, with the sign of the dividend.").
		Example("-7 % 3").
		Spark(
			spark.Emulates("number number", spark.Arithmetic).When(spark.MixesAlike).For("% mod"),
			spark.Writes("integer integer; float float", spark.SameOperator),
			spark.Writes("decimal decimal", spark.SameOperator).When(spark.ExactSum),
			spark.Writes("integer integer; double double; decimal decimal", spark.SameCall).For("mod"),
		)
	s.Func("+", t).Means(t, identity)
	s.Func("-", t).Returns(t, define.Plain(negateIntegers[T])).Monotonic()
	s.Func("abs", t).Returns(t, define.Plain(absoluteIntegers[T])).Also("@").Doc("The magnitude.").
		Spark(spark.Reads("number"), spark.Writes("number", spark.SameCall))
	s.Func("&", t, t).Returns(t, define.Pure2(func(a, b T) T { return a & b })).Infallible().Doc("Bitwise and.").
		Spark(spark.Reads("integer integer"), spark.Writes("integer integer", spark.SameOperator))
	s.Func("|", t, t).Returns(t, define.Pure2(func(a, b T) T { return a | b })).Infallible().Doc("Bitwise or.").
		Spark(spark.Reads("integer integer"), spark.Writes("integer integer", spark.SameOperator))
	s.Func("#", t, t).Returns(t, define.Pure2(func(a, b T) T { return a ^ b })).Infallible().Doc("Bitwise exclusive or.").
		Spark(spark.Reads("integer integer"))
	s.Func("~", t).Returns(t, define.Pure1(func(a T) T { return ^a })).Infallible().Doc("Bitwise not.").Spark(spark.Reads("integer"))
	mask := int32(max(8*t.Physical().Width(), 32) - 1)
	s.Func("<<", t, define.Int).Returns(t, define.Pure2(func(a T, n int32) T { return a << (n & mask) })).
		Infallible().Also("shiftleft").Doc("Shifts left.").Spark(spark.Reads("wide int").For("<< shiftleft"))
	s.Func(">>", t, define.Int).Returns(t, define.Pure2(func(a T, n int32) T { return a >> (n & mask) })).
		Infallible().Also("shiftright").Doc("Shifts right, keeping the sign.").Spark(spark.Reads("wide int").For(">> shiftright"))
	s.Func("shiftrightunsigned", t, define.Int).Returns(t, define.Pure2(func(a T, n int32) T {
		return T(uint64(a) << (63 - mask) >> (63 - mask) >> (n & mask))
	})).Infallible().Doc("`>>>`: shifts right, filling with zeros.").Spark(spark.Reads("wide int"))
}

func bindIntegerDivision(_ *expr.Registry, call *expr.Call) (expr.Expr, error) {
	if divisor, known := define.ConstantArg(call.Args[1]); known && divisor.Int > 0 {
		f := define.Refine(call)
		f.Infallible = true
		f.Monotonic = f.Name == "/"
	}
	return call, nil
}

// binary makes a kernel of a loop over slices of equal length.
func binary[T vector.Element](loop func(t *vector.Type, results, as, bs []T) error) expr.KernelMaker {
	return define.Plain(func(out *vector.Vector, args []*vector.Vector) error {
		return loop(out.Type, vector.Values[T](out), vector.Values[T](args[0]), vector.Values[T](args[1]))
	})
}

func overflowIf(overflowed bool, t *vector.Type) error {
	if overflowed {
		return cast.OutOfRange(t)
	}
	return nil
}

func addIntegers[T integer](t *vector.Type, results, as, bs []T) error {
	return overflowIf(!exact.Add(results, as, bs), t)
}

func subtractIntegers[T integer](t *vector.Type, results, as, bs []T) error {
	return overflowIf(!exact.Subtract(results, as, bs), t)
}

func multiplyIntegers[T integer](t *vector.Type, results, as, bs []T) error {
	var lost int64
	results, bs = results[:len(as)], bs[:len(as)]
	for i, a := range as {
		product := vector.MulInt64(int64(a), int64(bs[i]))
		results[i] = T(product.Lo)
		kept := int64(results[i])
		lost |= (kept ^ int64(product.Lo)) | (product.Hi ^ kept>>63)
	}
	return overflowIf(lost != 0, t)
}

func divideIntegers[T integer](t *vector.Type, results, as, bs []T) error {
	for i, a := range as {
		b := bs[i]
		if b == 0 {
			return DivisionByZero()
		}
		results[i] = a / b
		if b == -1 && a < 0 && -a < 0 {
			return cast.OutOfRange(t)
		}
	}
	return nil
}

func remainders[T integer](_ *vector.Type, results, as, bs []T) error {
	for i, a := range as {
		if bs[i] == 0 {
			return DivisionByZero()
		}
		results[i] = a % bs[i]
	}
	return nil
}

// Only the lowest integer is negative both before and after negation.
func negateIntegers[T integer](out *vector.Vector, args []*vector.Vector) error {
	results := vector.Values[T](out)
	var signs T
	for i, a := range vector.Values[T](args[0]) {
		results[i] = -a
		signs |= a & -a
	}
	return overflowIf(signs < 0, out.Type)
}

func absoluteIntegers[T integer](out *vector.Vector, args []*vector.Vector) error {
	results := vector.Values[T](out)
	var signs T
	for i, a := range vector.Values[T](args[0]) {
		results[i] = max(a, -a)
		signs |= a & -a
	}
	return overflowIf(signs < 0, out.Type)
}

func defineFloat[T float](s *define.Set, t *vector.Type) {
	s.Func("+", t, t).Returns(t, binary(addFloats[T]))
	s.Func("-", t, t).Returns(t, binary(subtractFloats[T]))
	s.Func("*", t, t).Returns(t, binary(multiplyFloats[T]))
	s.Func("/", t, t).Returns(t, binary(divideFloats[T]))
	s.Func("+", t).Means(t, identity)
	s.Func("-", t).Returns(t, define.Pure1(func(a T) T { return -a })).Infallible()
	s.Func("abs", t).Returns(t, define.Pure1(func(a T) T { return T(math.Abs(float64(a))) })).Infallible().Also("@")
}

// defineMixedFloats makes real meet any other number as double precision.
func defineMixedFloats(s *define.Set) {
	for _, op := range []string{"+", "-", "*", "/"} {
		widen := func(b *define.Builder, args []expr.Expr) expr.Expr {
			return b.Call(op, b.Cast(args[0], define.Double), b.Cast(args[1], define.Double))
		}
		s.Func(op, vector.Float32Type, define.Double).Means(define.Double, widen)
		s.Func(op, define.Double, vector.Float32Type).Means(define.Double, widen)
	}
	s.Func("%", define.Double, define.Double).Returns(define.Double, define.Of2(func(r *define.Row, a, b float64) float64 {
		if b == 0 {
			r.Check(DivisionByZero())
		}
		return floatRemainder(a, b)
	})).Also("mod")
}

// floatRemainder is math.Mod, which takes a step for each bit of the quotient. With the right quotient one step is exact.
func floatRemainder(a, b float64) float64 {
	dividend, divisor := math.Abs(a), math.Abs(b)
	if rest := math.FMA(-math.Trunc(dividend/divisor), divisor, dividend); rest >= 0 && rest < divisor {
		return math.Copysign(rest, a)
	}
	return math.Mod(a, b)
}

func isFinite[T float](f T) bool { return math.Abs(float64(f)) <= math.MaxFloat64 }

// checkFloats looks for a result that became infinite or, if told to, zero, when its operands were neither.
func checkFloats[T float](results, as, bs []T, underflow bool) error {
	for i, result := range results {
		if !isFinite(result) || underflow && result == 0 {
			if a, b := as[i], bs[i]; isFinite(a) && isFinite(b) && a != 0 && b != 0 {
				return cast.FloatOutOfRange(float64(result))
			}
		}
	}
	return nil
}

func addFloats[T float](_ *vector.Type, results, as, bs []T) error {
	results, bs = results[:len(as)], bs[:len(as)]
	for i, a := range as {
		results[i] = a + bs[i]
	}
	return checkFloats(results, as, bs, false)
}

func subtractFloats[T float](_ *vector.Type, results, as, bs []T) error {
	results, bs = results[:len(as)], bs[:len(as)]
	for i, a := range as {
		results[i] = a - bs[i]
	}
	return checkFloats(results, as, bs, false)
}

func multiplyFloats[T float](_ *vector.Type, results, as, bs []T) error {
	results, bs = results[:len(as)], bs[:len(as)]
	for i, a := range as {
		results[i] = a * bs[i]
	}
	return checkFloats(results, as, bs, true)
}

func divideFloats[T float](_ *vector.Type, results, as, bs []T) error {
	for i, a := range as {
		results[i] = a / bs[i]
		if bs[i] == 0 && !math.IsNaN(float64(a)) {
			return DivisionByZero()
		}
	}
	return checkFloats(results, as, bs, true)
}
