package expr

import (
	"cmp"
	"math"

	"github.com/deltasql/deltasql/internal/selection"
	"github.com/deltasql/deltasql/internal/vector"
)

// test writes to out, which may be sel, the rows of sel that pass. The operands are
// flat or constant, and a test of one operand is given it twice. Unless the test is
// about NULLs, the caller removes the rows that have one.
//
// The loops store every row and advance by the outcome, so they have no branch to mispredict.
type test func(a, b *vector.Vector, sel, out []int32) []int32

func truthTest(want bool) test {
	return func(v, _ *vector.Vector, sel, out []int32) []int32 {
		return selection.ByFlag(out, sel, vector.Values[bool](v), want)
	}
}

func compareTest(op CompareOp, t *vector.Type) test {
	switch {
	case t.IsNested(), t.EqualsByKey(), t.HasTextKey() && op != Eq && op != Ne:
		return rowTest(func(a, b *vector.Vector, row int) bool { return op.Holds(vector.CompareRows(a, row, b, row)) })
	case op.IsStrict():
		return valueTest(op, t.Physical())
	}
	return distinctnessTest(op, t.Physical())
}

// distinctnessTest compares the stored values, and lets the flags decide where either is NULL.
func distinctnessTest(op CompareOp, p vector.Physical) test {
	values := valueTest(op, p)
	var passed []int32
	var passes []bool
	return func(a, b *vector.Vector, sel, out []int32) []int32 {
		if a.Nulls == nil && b.Nulls == nil {
			return values(a, b, sel, out)
		}
		passed = withLength(passed, len(sel))
		passes = withLength(passes, max(a.Len(), b.Len()))
		clear(passes)
		scatter(passes, values(a, b, sel, passed), []bool{true})
		n := 0
		for _, row := range sel {
			nullA, nullB := oneIf(a.IsNull(int(row))), oneIf(b.IsNull(int(row)))
			byFlags := nullA ^ nullB ^ oneIf(op == NotDistinct)
			out[n] = row
			n += (nullA|nullB)&byFlags | oneIf(passes[row])&^(nullA|nullB)
		}
		return out[:n]
	}
}

// rowTest serves the types that have no loop of their own.
func rowTest(passes func(a, b *vector.Vector, row int) bool) test {
	return func(a, b *vector.Vector, sel, out []int32) []int32 {
		n := 0
		for _, row := range sel {
			out[n] = row
			n += oneIf(passes(a, b, int(row)))
		}
		return out[:n]
	}
}

// valueTest reduces every comparison to = or <, by exchanging operands and negating.
func valueTest(op CompareOp, p vector.Physical) test {
	equality := op == Eq || op == Ne || !op.IsStrict()
	negated := op == Ne || op == Distinct || op == Ge || op == Le
	var t test
	switch p {
	case vector.PhysicalBool, vector.PhysicalInt8:
		t = orderedTest[int8](equality, negated)
	case vector.PhysicalInt16:
		t = orderedTest[int16](equality, negated)
	case vector.PhysicalInt32:
		t = integerTest[int32](equality, negated)
	case vector.PhysicalInt64:
		t = integerTest[int64](equality, negated)
	case vector.PhysicalString:
		t = orderedTest[string](equality, negated)
	case vector.PhysicalFloat32:
		t = floatTest[float32](equality, negated)
	case vector.PhysicalFloat64:
		t = floatTest[float64](equality, negated)
	case vector.PhysicalInt128:
		t = wideTest(equality, negated)
	default:
		return compareTest(op, vector.StructOf())
	}
	if op == Gt || op == Le {
		return func(a, b *vector.Vector, sel, out []int32) []int32 { return t(b, a, sel, out) }
	}
	return t
}

func operands[T vector.Element](a, b *vector.Vector) (xs, ys []T, xMask, yMask int32) {
	xs, ys = vector.Values[T](a), vector.Values[T](b)
	return xs, ys, int32(indexMask(len(xs))), int32(indexMask(len(ys)))
}

func orderedTest[T int8 | int16 | int32 | int64 | string](equality, negated bool) test {
	flip := oneIf(negated)
	return func(a, b *vector.Vector, sel, out []int32) []int32 {
		xs, ys, xMask, yMask := operands[T](a, b)
		if equality {
			return selectEqual(xs, ys, xMask, yMask, flip, sel, out)
		}
		return selectLess(xs, ys, xMask, yMask, flip, sel, out)
	}
}

func integerTest[T int32 | int64](equality, negated bool) test {
	general := orderedTest[T](equality, negated)
	return func(a, b *vector.Vector, sel, out []int32) []int32 {
		if equality || a.Form != vector.Flat || b.Form != vector.Flat {
			return general(a, b, sel, out)
		}
		return selection.Less(out, sel, vector.Values[T](a), vector.Values[T](b), !negated)
	}
}

//go:noinline
func selectEqual[T cmp.Ordered](xs, ys []T, xMask, yMask int32, flip int, sel, out []int32) []int32 {
	n := 0
	for _, row := range sel {
		out[n] = row
		n += oneIf(xs[row&xMask] == ys[row&yMask]) ^ flip
	}
	return out[:n]
}

//go:noinline
func selectLess[T cmp.Ordered](xs, ys []T, xMask, yMask int32, flip int, sel, out []int32) []int32 {
	n := 0
	for _, row := range sel {
		out[n] = row
		n += oneIf(xs[row&xMask] < ys[row&yMask]) ^ flip
	}
	return out[:n]
}

// Were floatTest or wideTest inlined, the calls in its closure would not be.
//
//go:noinline
func floatTest[T float32 | float64](equality, negated bool) test {
	flip := oneIf(negated)
	return func(a, b *vector.Vector, sel, out []int32) []int32 {
		xs, ys, xMask, yMask := operands[T](a, b)
		switch {
		case equality:
		case len(ys) == 1 && !math.IsNaN(float64(ys[0])):
			return selectLess(xs, ys, xMask, yMask, flip, sel, out)
		case len(xs) == 1 && !math.IsNaN(float64(xs[0])):
			return selectAbove(ys, xs[0], flip, sel, out)
		}
		n := 0
		for _, row := range sel {
			x, y := float64(xs[row&xMask]), float64(ys[row&yMask])
			xNaN, yNaN := oneIf(math.IsNaN(x)), oneIf(math.IsNaN(y))
			out[n] = row
			if equality {
				n += (oneIf(x == y) | xNaN&yNaN) ^ flip
			} else {
				n += (oneIf(x < y) | yNaN&^xNaN) ^ flip
			}
		}
		return out[:n]
	}
}

// selectAbove takes NaN for greater than the bound, which is a number.
//
//go:noinline
func selectAbove[T float32 | float64](values []T, bound T, flip int, sel, out []int32) []int32 {
	mask := int32(indexMask(len(values)))
	n := 0
	for _, row := range sel {
		out[n] = row
		n += oneIf(values[row&mask] <= bound) ^ flip ^ 1
	}
	return out[:n]
}

//go:noinline
func wideTest(equality, negated bool) test {
	flip := oneIf(negated)
	return func(a, b *vector.Vector, sel, out []int32) []int32 {
		xs, ys, xMask, yMask := operands[vector.Int128](a, b)
		n := 0
		for _, row := range sel {
			x, y := xs[row&xMask], ys[row&yMask]
			out[n] = row
			if equality {
				n += oneIf(x.Hi == y.Hi)&oneIf(x.Lo == y.Lo) ^ flip
			} else {
				n += (oneIf(x.Hi < y.Hi) | oneIf(x.Hi == y.Hi)&oneIf(x.Lo < y.Lo)) ^ flip
			}
		}
		return out[:n]
	}
}

// span is the test that an operand stored as an integer lies within bounds, or outside them.
type span struct {
	operand   Expr
	low, high int64
	outside   bool
}

func isStoredAsInteger(t *vector.Type) bool {
	return t.Physical() >= vector.PhysicalInt8 && t.Physical() <= vector.PhysicalInt64
}

func storedInteger(value vector.Value) int64 {
	if value.Type.Kind == vector.Decimal {
		return int64(value.Decimal.Lo)
	}
	return value.Int
}

// spanOf restates the comparison of an integer, date or short decimal with a constant.
func spanOf(e Expr) (span, bool) {
	compare, ok := e.(*Compare)
	if !ok || !compare.Op.IsStrict() || !isStoredAsInteger(compare.Left.Type()) {
		return span{}, false
	}
	value, ok := ValueOf(compare.Right)
	if !ok || value.Null {
		return span{}, false
	}
	n := storedInteger(value)
	s := span{compare.Left, n, n, compare.Op == Ne}
	switch op := compare.Op; {
	case op == Lt && n == math.MinInt64, op == Gt && n == math.MaxInt64:
		s.low, s.high = 1, 0
	case op == Lt, op == Le:
		s.low, s.high = math.MinInt64, n-int64(oneIf(op == Lt))
	case op == Gt, op == Ge:
		s.low = n + int64(oneIf(op == Gt))
		s.high = math.MaxInt64
	}
	return s, true
}

func (s span) test() test {
	if s.low > s.high {
		return func(_, _ *vector.Vector, _, out []int32) []int32 { return out[:0] }
	}
	low, width := s.low, uint64(s.high-s.low)
	if s.outside {
		// The rest of the circle of integers is a span too.
		low, width = s.high+1, ^width-1
	}
	return func(v, _ *vector.Vector, sel, out []int32) []int32 {
		switch v.Type.Physical() {
		case vector.PhysicalInt8:
			return selection.InSpan(out, sel, vector.Values[int8](v), low, width)
		case vector.PhysicalInt16:
			return selection.InSpan(out, sel, vector.Values[int16](v), low, width)
		case vector.PhysicalInt32:
			return selection.InSpan(out, sel, vector.Values[int32](v), low, width)
		default:
			return selection.InSpan(out, sel, vector.Values[int64](v), low, width)
		}
	}
}
