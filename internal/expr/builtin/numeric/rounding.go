package numeric

import (
	"math"
	"strconv"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/cast"
	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/expr/spark"
	"github.com/deltasql/deltasql/internal/vector"
)

// rounding says whether a number moves away from zero, given the digits that it
// keeps, those that it drops, and half of what they could hold.
type rounding func(kept, dropped, half vector.Int128) bool

func halfAway(_, dropped, half vector.Int128) bool { return !dropped.Abs().Less(half) }
func towardZero(_, _, _ vector.Int128) bool        { return false }
func upward(_, dropped, _ vector.Int128) bool      { return dropped.Sign() > 0 }
func downward(_, dropped, _ vector.Int128) bool    { return dropped.Sign() < 0 }

func halfEven(kept, dropped, half vector.Int128) bool {
	return half.Less(dropped.Abs()) || half == dropped.Abs() && kept.Lo&1 == 1
}

// biasing is a rounding for short values, given the unit that they are rounded to. Half to even has none.
type biasing func(unit int64) decimal.Bias

func noBias(int64) decimal.Bias            { return decimal.Bias{} }
func upwardBias(unit int64) decimal.Bias   { return decimal.Bias{Positive: unit - 1} }
func downwardBias(unit int64) decimal.Bias { return decimal.Bias{Negative: 1 - unit} }

func defineRounding(s *define.Set) {
	for _, f := range []struct {
		names   []string
		decimal rounding
		bias    biasing
		float   func(float64) float64
		doc     string
	}{
		{[]string{"round"}, halfAway, decimal.HalfAway, math.RoundToEven, "Rounds to a number of places, half away from zero; a double without places half to even."},
		{[]string{"bround"}, halfEven, nil, math.RoundToEven, "Rounds to a number of places, half to even."},
		{[]string{"trunc"}, towardZero, noBias, math.Trunc, "Rounds to a number of places, toward zero."},
		{[]string{"ceil", "ceiling"}, upward, upwardBias, math.Ceil, "Rounds up."},
		{[]string{"floor"}, downward, downwardBias, math.Floor, "Rounds down."},
	} {
		name, aliases, n := f.names[0], f.names[1:], expr.Numeric
		s.Func(name, define.Double).Returns(define.Double, define.Pure1(f.float)).Infallible().Monotonic().Also(aliases...).Doc(f.doc).
			Spark(
				spark.Emulates("exact digits?", spark.RoundExact).For("round bround"),
				spark.Emulates("float digits?", spark.RoundFloat).For("round"),
				spark.Emulates("number", spark.RoundToWhole).For("floor ceil ceiling"),
				spark.Reads("decimal digits").For("floor ceil ceiling"),
				spark.Writes("exact digits?", spark.TypedCall).For("round floor ceil ceiling"),
			)
		exact := s.Func(name, n, define.Int).Returns(n, roundDecimals(f.decimal, f.bias)).Typed(roundedType).Defaults(vector.Int32Value(0)).Also(aliases...)
		if name == "round" {
			exact.Bind(bindRound)
		}
		s.Func(name, define.Bigint, define.Int).Means(n, func(b *define.Builder, args []expr.Expr) expr.Expr {
			return b.Call(name, b.Cast(args[0], n), args[1])
		}).Also(aliases...)
		s.Func(name, define.Double, define.Int).Returns(define.Double, roundFloats(f.decimal, f.float)).Costly().Also(aliases...)
	}
}

// roundedType has the scale that a constant asks for, and otherwise hides the zeros that rounding leaves.
func roundedType(args []expr.Expr) *vector.Type {
	t := args[0].Type()
	whole := decimal.IntegerDigits(t) + 1
	places, known := define.ConstantArg(args[1])
	if !known {
		return decimal.Sized(whole, t.Scale, t, decimal.Unconstrained)
	}
	rounded := decimal.Sized(whole, min(max(int(places.Int), 0), max(vector.MaxPrecision-whole, t.Scale)))
	if t.ScaleOrigin == vector.OpenScale && len(expr.Columns(args[0])) == 0 {
		return decimal.Open(rounded)
	}
	return rounded
}

// bindRound lets round(x::numeric, 2) take a float or text that no bare numeric holds.
func bindRound(_ *expr.Registry, call *expr.Call) (expr.Expr, error) {
	call.Typ = roundedType(call.Args)
	if places, known := define.ConstantArg(call.Args[1]); known {
		if rounded, ok := expr.RoundedOnEntry(call.Args[0], int(places.Int)); ok {
			call.Args[0] = rounded
		}
	}
	return call, nil
}

// drop removes some last digits.
func drop(a vector.Int128, digits int, away rounding) vector.Int128 {
	kept := vector.Int128{}
	dropped := a
	half := vector.Int128{Hi: math.MaxInt64}
	if digits <= vector.MaxPrecision {
		kept, dropped = decimal.Truncate(a, digits)
		half, _ = vector.Pow10(digits - 1).Mul(vector.Int128From(5))
	}
	if away(kept, dropped, half) {
		return kept.Add(vector.Int128From(int64(a.Sign())))
	}
	return kept
}

func roundDecimals(away rounding, bias biasing) expr.KernelMaker {
	return define.PerCall(func(_ *expr.Env, call *expr.Call) expr.KernelMaker {
		return roundingShorts(call, bias).Or(roundAnyDecimals(away))
	})
}

// roundingShorts takes a constant number of places that is the result's scale.
func roundingShorts(call *expr.Call, bias biasing) define.Shortcut {
	places, known := define.ConstantArg(call.Args[1])
	digits := call.Args[0].Type().Scale - call.Typ.Scale
	switch {
	case !known || int(places.Int) != call.Typ.Scale:
		return nil
	case digits < 0:
		addZeros := cast.New(call.Args[0].Type(), call.Typ, cast.Options{})
		return func(out *vector.Vector, args []*vector.Vector) bool { return addZeros(out, args[0]) == nil }
	case bias == nil || digits > vector.MaxInt64Precision:
		return nil
	}
	unit := decimal.Unit(digits)
	var shorts decimal.Shorts
	return func(out *vector.Vector, args []*vector.Vector) bool {
		values, ok := shorts.Of(args[0])
		if !ok {
			return false
		}
		results := shorts.Results(out)
		bias(unit).Cut(results, values, unit)
		shorts.Store(out)
		return decimal.AllFit(results, out.Type.Precision)
	}
}

func roundAnyDecimals(away rounding) expr.KernelMaker {
	return define.Each(func(r *define.Row) {
		a := decimal.At(r.Args[0], r.Index)
		scale := r.Args[0].Type.Scale
		if places := int(define.Arg[int32](r, 1)); places < scale {
			a = drop(a, scale-places, away)
			scale = places
		}
		result, ok := decimal.Rescale(a, scale, r.Out.Type.Scale)
		store(r, result, ok)
	})
}

// roundFloats rounds the shortest decimal digits of a double, as Spark does, so that 2.675 gives 2.68.
func roundFloats(away rounding, toWhole func(float64) float64) expr.KernelMaker {
	return define.Of2(func(_ *define.Row, f float64, places int32) float64 {
		if !isFinite(f) || f == 0 {
			return f
		}
		if rounded, sure := roundScaled(f, int(places), toWhole); sure {
			return rounded
		}
		return roundDigits(f, int(places), away)
	})
}

func roundDigits(f float64, places int, away rounding) float64 {
	var buffer [64]byte
	written, _ := decimal.Scan(vector.Borrow(strconv.AppendFloat(buffer[:0], f, 'e', -1, 64)))
	digits, scale := written.Coefficient()
	if places >= scale {
		return f
	}
	rounded := strconv.AppendInt(buffer[:0], int64(drop(digits, scale-places, away).Lo), 10)
	f, _ = strconv.ParseFloat(string(strconv.AppendInt(append(rounded, 'e'), -int64(places), 10)), 64)
	return f
}

// roundScaled multiplies in place of writing digits. It is sure unless the product's own rounding could matter.
func roundScaled(f float64, places int, toWhole func(float64) float64) (rounded float64, sure bool) {
	const exactPlaces, fewDigits = 22, 1e14
	if places < 0 || places > exactPlaces {
		return 0, false
	}
	unit := math.Pow10(places)
	scaled := f * unit
	if !(math.Abs(scaled) < fewDigits) {
		return 0, false
	}
	halves := math.RoundToEven(2 * scaled)
	if math.Abs(2*scaled-halves) > math.Abs(scaled)*0x1p-49 {
		// The sum makes a zero positive.
		return toWhole(scaled)/unit + 0, true
	}
	return f, int64(halves)&1 == 0 && halves/2/unit == f
}
