package vector

import (
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

var testTypes = []*Type{
	BoolType, Int8Type, Int16Type, DateType, Float64Type, StringType, DecimalOf(10, 2), DecimalOf(30, 2),
	ListOf(StringType), MapOf(StringType, ListOf(Int32Type)),
	StructOf(Field{Name: "a", Type: StringType}, Field{Name: "b", Type: ListOf(Int64Type)}),
}

func drawValue(t *rapid.T, typ *Type, nullable bool) Value {
	if nullable && rapid.IntRange(0, 3).Draw(t, "null") == 0 {
		return NullValue(typ)
	}
	n := rapid.Int8().Draw(t, "n")
	value := Value{Type: typ, Bool: n > 0, Int: int64(n), Float: float64(n), Decimal: Int128From(int64(n))}
	switch typ.Kind {
	case String:
		value.Text = rapid.String().Draw(t, "text")
	case Struct:
		for _, f := range typ.Fields {
			value.Items = append(value.Items, drawValue(t, f.Type, !f.NotNull))
		}
	case List, Map:
		for range n & 3 {
			value.Items = append(value.Items, drawValue(t, typ.Element(), typ.Kind == List))
		}
	}
	return value
}

// drawVector returns a vector in any form, with the rows that it stands for.
func drawVector(t *rapid.T, typ *Type) (*Vector, []Value) {
	rows := make([]Value, rapid.IntRange(1, 6).Draw(t, "rows"))
	for i := range rows {
		rows[i] = drawValue(t, typ, true)
	}
	flat := FromValues(typ, rows...)
	switch Form(rapid.IntRange(0, 2).Draw(t, "form")) {
	case Constant:
		return NewConstant(rows[0], 3), []Value{rows[0], rows[0], rows[0]}
	case Dictionary:
		v := &Vector{}
		Identity(v.ResetDictionary(flat, len(rows)), len(rows))
		v.Nulls = flat.Nulls
		return v, rows
	}
	return flat, rows
}

func expectRows(t *rapid.T, step string, v *Vector, want []Value) {
	if v.Len() != len(want) {
		t.Fatalf("%s: %d rows, want %d", step, v.Len(), len(want))
	}
	for i, value := range want {
		if v.Value(i).Compare(value) != 0 || CompareRows(v, i, NewConstant(value, 1), 0) != 0 {
			t.Fatalf("%s: row %d is %+v, want %+v", step, i, v.Value(i), value)
		}
	}
}

func TestCopiesKeepRowsInEveryForm(t *testing.T) {
	var reused, scratch Vector
	rapid.Check(t, func(t *rapid.T) {
		typ := rapid.SampledFrom(testTypes).Draw(t, "type")
		src, rows := drawVector(t, typ)
		sel := rapid.SliceOf(rapid.Int32Range(0, int32(len(rows)-1))).Draw(t, "selection")
		var selected []Value
		for _, row := range sel {
			selected = append(selected, rows[row])
		}
		reused.Gather(src, sel)
		expectRows(t, "gather", &reused, selected)
		expectRows(t, "flatten", reused.Flatten(&scratch), selected)
		reused.Slice(src, 1, len(rows))
		expectRows(t, "slice", &reused, rows[1:])

		reused.Reset(typ, 0)
		reused.AppendSelected(src, sel)
		reused.AppendNulls(1)
		reused.Append(src)
		expectRows(t, "source", src, rows)
		src.Reset(typ, 0)
		src.AppendValue(drawValue(t, typ, true))
		expectRows(t, "append", &reused, append(append(selected, NullValue(typ)), rows...))
	})
}

func TestInt128AgreesWithBigIntegers(t *testing.T) {
	draw := func(t *rapid.T) Int128 {
		return Int128{rapid.Uint64().Draw(t, "lo"), rapid.Int64Min(math.MinInt64+1).Draw(t, "hi")}
	}
	rapid.Check(t, func(t *rapid.T) {
		a, b := draw(t), draw(t)
		want, wantFits := Int128FromBig(new(big.Int).Mul(a.Big(), b.Big()))
		if got, fits := a.Mul(b); fits != wantFits || fits && got != want {
			t.Fatalf("%v * %v = %v, %v", a, b, got, fits)
		}
		if a.Compare(b) != a.Big().Cmp(b.Big()) || a.Add(b).Sub(b) != a {
			t.Fatalf("%v and %v compare or add wrongly", a, b)
		}
	})
}

func TestNaNSortsHighest(t *testing.T) {
	nan := math.NaN()
	if CompareFloats(nan, math.Inf(1)) != 1 || CompareFloats(1, nan) != -1 || CompareFloats(nan, nan) != 0 || CompareFloats(1.0, 2.0) != -1 {
		t.Fatal("wrong order")
	}
}
