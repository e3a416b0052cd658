package numeric

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/expr/exact"
	"github.com/deltasql/deltasql/internal/expr/spark"
	"github.com/deltasql/deltasql/internal/vector"
)

func defineDecimal(s *define.Set) {
	n := expr.Numeric
	s.Func("+", n, n).Returns(n, define.Plain(addDecimals)).Bind(bindSum).Monotonic()
	s.Func("-", n, n).Returns(n, define.Plain(subtractDecimals)).Bind(bindSum).Monotonic()
	s.Func("*", n, n).Returns(n, define.Plain(multiplyDecimals)).Bind(bindProduct).Monotonic()
	s.Func("/", n, n).Returns(n, define.PerCall(quotients)).Bind(bindQuotient)
	s.Func("%", n, n).Returns(n, define.PerCall(remaindersOfDecimals)).Also("mod").Typed(func(args []expr.Expr) *vector.Type {
		return decimal.RemainderType(args[0].Type(), args[1].Type())
	})
	s.Func("div", n, n).Composes(n, func(b *define.Builder, args []expr.Expr) expr.Expr {
		return b.Call("trunc", b.Call("/", b.Call("-", args[0], b.Call("%", args...)), args[1]))
	}).Doc("The quotient, truncated to an integer.").Example("div(7.5, 2)").Spark(spark.Emulates("integer integer", spark.WholeQuotient))
	s.Func("+", n).Means(n, identity)
	s.Func("-", n).Returns(n, mapDecimals(vector.Int128.Neg, negateShorts)).Typed(typeOfFirst).Infallible().Monotonic()
	s.Func("abs", n).Returns(n, mapDecimals(vector.Int128.Abs, absoluteShorts)).Typed(typeOfFirst).Infallible().Also("@")
	s.Func("sign", n).Returns(decimal.Sized(1, 0), mapDecimals(func(a vector.Int128) vector.Int128 {
		return vector.Int128From(int64(a.Sign()))
	}, signsOfShorts)).Infallible().Monotonic().Also("signum")
	s.Func("scale", n).Returns(define.Int, define.Of0(func(r *define.Row) int32 {
		if t := r.Args[0].Type; !decimal.IsUnconstrained(t) {
			return int32(t.Scale)
		}
		return minScale(r)
	})).Infallible().Doc("The number of fractional digits.")
	s.Func("min_scale", n).Returns(define.Int, define.Of0(minScale)).Infallible().Doc("The number of fractional digits without trailing zeros.")
	s.Func("trim_scale", n).Means(n, func(b *define.Builder, args []expr.Expr) expr.Expr {
		t := args[0].Type()
		return b.Cast(args[0], decimal.Sized(decimal.IntegerDigits(t), t.Scale, t, decimal.Unconstrained))
	}).Doc("The same number, shown without trailing zeros.")
}

func typeOfFirst(args []expr.Expr) *vector.Type { return decimal.Undeclared(args[0].Type()) }

func isWide(v *vector.Vector) bool { return v.Type.Physical() == vector.PhysicalInt128 }

// mapDecimals takes a function that cannot overflow, and a loop that does the same to short values.
func mapDecimals(f func(vector.Int128) vector.Int128, loop func(results, values []int64)) expr.KernelMaker {
	return define.PerCall(func(*expr.Env, *expr.Call) expr.KernelMaker {
		var shorts decimal.Shorts
		return define.Shortcut(func(out *vector.Vector, args []*vector.Vector) bool {
			values, ok := shorts.Of(args[0])
			loop(shorts.Results(out), values)
			shorts.Store(out)
			return ok
		}).Or(define.Each(func(r *define.Row) { decimal.Set(r.Out, r.Index, f(decimal.At(r.Args[0], r.Index))) }))
	})
}

func negateShorts(results, values []int64) {
	for i, n := range values {
		results[i] = -n
	}
}

func absoluteShorts(results, values []int64) {
	for i, n := range values {
		results[i] = max(n, -n)
	}
}

func signsOfShorts(results, values []int64) {
	for i, n := range values {
		results[i] = min(max(n, -1), 1)
	}
}

func minScale(r *define.Row) int32 {
	return int32(decimal.MinScale(decimal.At(r.Args[0], r.Index), r.Args[0].Type.Scale))
}

// bindSum gives both operands the scale and the width of the result.
func bindSum(_ *expr.Registry, call *expr.Call) (expr.Expr, error) {
	call.Typ = decimal.SumType(call.Args[0].Type(), call.Args[1].Type())
	define.Refine(call).Infallible = call.Typ.Precision < vector.MaxPrecision
	for i, arg := range call.Args {
		if t := arg.Type(); t.Scale != call.Typ.Scale || t.Physical() != call.Typ.Physical() {
			var err error
			if call.Args[i], err = expr.Coerce(arg, call.Typ, expr.Implicit); err != nil {
				return nil, err
			}
		}
	}
	return call, nil
}

func addDecimals(out *vector.Vector, args []*vector.Vector) error {
	if !isWide(out) {
		return addIntegers(out.Type, vector.Values[int64](out), vector.Values[int64](args[0]), vector.Values[int64](args[1]))
	}
	results, bs := vector.Values[vector.Int128](out), vector.Values[vector.Int128](args[1])
	for i, a := range vector.Values[vector.Int128](args[0]) {
		results[i] = a.Add(bs[i])
	}
	return checkSums(out.Type, results)
}

func subtractDecimals(out *vector.Vector, args []*vector.Vector) error {
	if !isWide(out) {
		return subtractIntegers(out.Type, vector.Values[int64](out), vector.Values[int64](args[0]), vector.Values[int64](args[1]))
	}
	results, bs := vector.Values[vector.Int128](out), vector.Values[vector.Int128](args[1])
	for i, a := range vector.Values[vector.Int128](args[0]) {
		results[i] = a.Sub(bs[i])
	}
	return checkSums(out.Type, results)
}

// checkSums also catches a sum that wrapped, whose magnitude is still above 10^38.
func checkSums(t *vector.Type, sums []vector.Int128) error {
	if t.Precision == vector.MaxPrecision {
		for _, sum := range sums {
			if !sum.IsInt64() && !sum.FitsPrecision(t.Precision) {
				return decimal.Overflow(t)
			}
		}
	}
	return nil
}

// bindProduct puts the wider operand first, which spares the kernel one case.
func bindProduct(_ *expr.Registry, call *expr.Call) (expr.Expr, error) {
	a, b := call.Args[0], call.Args[1]
	call.Typ = decimal.ProductType(a.Type(), b.Type())
	if a.Type().Physical() < b.Type().Physical() {
		call.Args = []expr.Expr{b, a}
	}
	define.Refine(call).Infallible = a.Type().Precision+b.Type().Precision <= vector.MaxPrecision
	return call, nil
}

func multiplyDecimals(out *vector.Vector, args []*vector.Vector) error {
	a, b := args[0], args[1]
	dropped := a.Type.Scale + b.Type.Scale - out.Type.Scale
	if dropped == 0 && multiplyShort(out, a, b) {
		return nil
	}
	for row := range out.Len() {
		x, y := decimal.At(a, row), decimal.At(b, row)
		product, ok := x.Mul(y)
		if dropped > 0 {
			product, ok = decimal.Multiply(x, y, dropped)
		}
		if !ok || !product.FitsPrecision(out.Type.Precision) {
			return decimal.Overflow(out.Type)
		}
		if product.Sign() == 0 && !decimal.IsAboutZero(x, a.Type) && !decimal.IsAboutZero(y, b.Type) {
			return decimal.Underflow(out.Type)
		}
		decimal.Set(out, row, product)
	}
	return nil
}

// multiplyShort takes one machine multiplication for each row, which cannot exceed 38
// digits. It reports whether the values, whatever their types, all had 64 bits.
func multiplyShort(out, a, b *vector.Vector) bool {
	switch {
	case !isWide(out):
		multiply64(vector.Values[int64](out), vector.Values[int64](a), vector.Values[int64](b))
		return true
	case !isWide(a):
		exact.Multiply(vector.Values[vector.Int128](out), vector.Values[int64](a), vector.Values[int64](b))
		return true
	case !isWide(b):
		return exact.MultiplyWide(vector.Values[vector.Int128](out), vector.Values[vector.Int128](a), vector.Values[int64](b))
	}
	return multiplyWide(vector.Values[vector.Int128](out), vector.Values[vector.Int128](a), vector.Values[vector.Int128](b))
}

func multiply64(results, as, bs []int64) {
	results, bs = results[:len(as)], bs[:len(as)]
	for i, a := range as {
		results[i] = a * bs[i]
	}
}

func multiplyWide(results, as, bs []vector.Int128) bool {
	var high int64
	results, bs = results[:len(as)], bs[:len(as)]
	for i, a := range as {
		b := bs[i]
		high |= (a.Hi ^ int64(a.Lo)>>63) | (b.Hi ^ int64(b.Lo)>>63)
		results[i] = vector.MulInt64(int64(a.Lo), int64(b.Lo))
	}
	return high == 0
}
