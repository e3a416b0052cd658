package numeric

import (
	"math/bits"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/vector"
)

func bindQuotient(_ *expr.Registry, call *expr.Call) (expr.Expr, error) {
	call.Typ = quotientType(call.Args)
	divisor, known := define.ConstantArg(call.Args[1])
	roomy := decimal.IntegerDigits(call.Typ) >= decimal.IntegerDigits(call.Args[0].Type())+call.Args[1].Type().Scale
	fine := call.Typ.Scale >= call.Args[0].Type().Scale+decimal.IntegerDigits(call.Args[1].Type())
	define.Refine(call).Infallible = known && divisor.Decimal.Sign() != 0 && roomy && fine
	return call, nil
}

// quotientType takes the scale that PostgreSQL does when the values are known, and else one from the types.
func quotientType(args []expr.Expr) *vector.Type {
	a, aKnown := define.ConstantArg(args[0])
	b, bKnown := define.ConstantArg(args[1])
	if !aKnown || !bKnown {
		return decimal.QuotientType(args[0].Type(), args[1].Type())
	}
	whole := max(decimal.Digits(a.Decimal)-a.Type.Scale-decimal.Digits(b.Decimal)+b.Type.Scale+1, 0)
	scale := decimal.QuotientScale(decimal.Number{Digits: a.Decimal, Scale: a.Type.Scale}, decimal.Number{Digits: b.Decimal, Scale: b.Type.Scale})
	// Rounding may carry into one more digit.
	return decimal.Inexact(decimal.Sized(whole+1, max(min(scale, vector.MaxPrecision-whole), 0), a.Type, b.Type))
}

func dividing(divide func(r *define.Row, a, b vector.Int128) (vector.Int128, bool)) expr.KernelMaker {
	return define.Each(func(r *define.Row) {
		b := decimal.At(r.Args[1], r.Index)
		if b == (vector.Int128{}) {
			r.Check(DivisionByZero())
			return
		}
		result, ok := divide(r, decimal.At(r.Args[0], r.Index), b)
		store(r, result, ok)
	})
}

func store(r *define.Row, result vector.Int128, ok bool) {
	decimal.Set(r.Out, r.Index, result)
	if !ok || !result.FitsPrecision(r.Out.Type.Precision) {
		r.Check(decimal.Overflow(r.Out.Type))
	}
}

func quotient(r *define.Row, a, b vector.Int128) (vector.Int128, bool) {
	shift := r.Out.Type.Scale + r.Args[1].Type.Scale - r.Args[0].Type.Scale
	result, ok := decimal.Divide(a, b, max(shift, 0))
	if ok && shift < 0 {
		result, ok = decimal.Rescale(result, -shift, 0)
	}
	if ok && result.Sign() == 0 && !decimal.IsAboutZero(a, r.Args[0].Type) {
		r.Check(decimal.Underflow(r.Out.Type))
	}
	return result, ok
}

func remainder(r *define.Row, a, b vector.Int128) (vector.Int128, bool) {
	return decimal.Remainder(a, r.Args[0].Type.Scale, b, r.Args[1].Type.Scale), true
}

func quotients(_ *expr.Env, call *expr.Call) expr.KernelMaker {
	shift := call.Typ.Scale + call.Args[1].Type().Scale - call.Args[0].Type().Scale
	if shift < 0 || shift > vector.MaxPrecision || call.Typ.Physical() != vector.PhysicalInt128 {
		return dividing(quotient)
	}
	var left, right decimal.Shorts
	return define.Shortcut(func(out *vector.Vector, args []*vector.Vector) bool {
		as, shortA := left.Of(args[0])
		bs, shortB := right.Of(args[1])
		return shortA && shortB && divideShorts(vector.Values[vector.Int128](out), as, bs, vector.Pow10(shift), vector.Pow10(out.Type.Precision))
	}).Or(dividing(quotient))
}

// divideShorts rounds each a * factor / b. It gives up on one that is an error, or whose dividend passes 128 bits.
func divideShorts(results []vector.Int128, as, bs []int64, factor, limit vector.Int128) bool {
	for i, a := range as {
		dividend, divisor := uint64(max(a, -a)), uint64(max(bs[i], -bs[i]))
		carried, low := bits.Mul64(dividend, factor.Lo)
		top, middle := bits.Mul64(dividend, uint64(factor.Hi))
		rest, carry := bits.Add64(carried, middle, 0)
		if divisor == 0 || top|carry|rest>>62 != 0 {
			return false
		}
		var result vector.Int128
		if rest >= divisor {
			result.Hi, rest = int64(rest/divisor), rest%divisor
		}
		result.Lo, rest = bits.Div64(rest, low, divisor)
		_, belowHalf := bits.Sub64(rest, divisor-rest, 0)
		result = result.Add(vector.Int128{Lo: 1 - belowHalf})
		if !result.Less(limit) || result == (vector.Int128{}) && a != 0 {
			return false
		}
		negative := vector.Int128From((a ^ bs[i]) >> 63)
		results[i] = vector.Int128{Lo: result.Lo ^ negative.Lo, Hi: result.Hi ^ negative.Hi}.Sub(negative)
	}
	return true
}

func remaindersOfDecimals(_ *expr.Env, call *expr.Call) expr.KernelMaker {
	scale := call.Typ.Scale
	shiftA, shiftB := scale-call.Args[0].Type().Scale, scale-call.Args[1].Type().Scale
	if min(shiftA, shiftB) < 0 || max(shiftA, shiftB) > vector.MaxInt64Precision {
		return dividing(remainder)
	}
	factorA, factorB := decimal.Unit(shiftA), decimal.Unit(shiftB)
	var left, right decimal.Shorts
	return define.Shortcut(func(out *vector.Vector, args []*vector.Vector) bool {
		as, shortA := left.Of(args[0])
		bs, shortB := right.Of(args[1])
		if !shortA || !shortB {
			return false
		}
		results := left.Results(out)
		for i, a := range as {
			dividend, divisor := vector.MulInt64(a, factorA), vector.MulInt64(bs[i], factorB)
			if !dividend.IsInt64() || !divisor.IsInt64() || divisor.Lo == 0 {
				return false
			}
			results[i] = int64(dividend.Lo) % int64(divisor.Lo)
		}
		left.Store(out)
		return decimal.AllFit(results, out.Type.Precision)
	}).Or(dividing(remainder))
}
