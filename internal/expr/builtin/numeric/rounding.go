package numeric

import (
	"math"
	"strconv"

	"github.com/deltasql/deltasql/internal/expr"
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

func defineRounding(s *define.Set) {
	for _, f := range []struct {
		names   []string
		decimal rounding
		float   func(float64) float64
		doc     string
	}{
		{[]string{"round"}, halfAway, math.RoundToEven, "Rounds to a number of places, half away from zero; a double without places half to even."},
		{[]string{"bround"}, halfEven, math.RoundToEven, "Rounds to a number of places, half to even."},
		{[]string{"trunc"}, towardZero, math.Trunc, "Rounds to a number of places, toward zero."},
		{[]string{"ceil", "ceiling"}, upward, math.Ceil, "Rounds up."},
		{[]string{"floor"}, downward, math.Floor, "Rounds down."},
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
		exact := s.Func(name, n, define.Int).Returns(n, roundDecimals(f.decimal)).Typed(roundedType).Defaults(vector.Int32Value(0)).Also(aliases...)
		if name == "round" {
			exact.Bind(bindRound)
		}
		s.Func(name, define.Bigint, define.Int).Means(n, func(b *define.Builder, args []expr.Expr) expr.Expr {
			return b.Call(name, b.Cast(args[0], n), args[1])
		}).Also(aliases...)
		s.Func(name, define.Double, define.Int).Returns(define.Double, roundFloats(f.decimal)).Also(aliases...)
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

func roundDecimals(away rounding) expr.KernelMaker {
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
func roundFloats(away rounding) expr.KernelMaker {
	return define.Of2(func(_ *define.Row, f float64, places int32) float64 {
		if !isFinite(f) || f == 0 {
			return f
		}
		var buffer [64]byte
		written, _ := decimal.Scan(vector.Borrow(strconv.AppendFloat(buffer[:0], f, 'e', -1, 64)))
		digits, scale := written.Coefficient()
		if int(places) >= scale {
			return f
		}
		rounded := strconv.AppendInt(buffer[:0], int64(drop(digits, scale-int(places), away).Lo), 10)
		f, _ = strconv.ParseFloat(string(strconv.AppendInt(append(rounded, 'e'), -int64(places), 10)), 64)
		return f
	})
}
