package vector

import (
	"slices"
	"strings"
	"unsafe"
)

// Value is one boxed value: a constant, parameter or bound. It owns its memory.
// Rows in flight never take this form.
type Value struct {
	Type     *Type
	Null     bool
	Bool     bool
	Int      int64   // integers, dates, times and timestamps
	Float    float64 // both floating-point types
	Decimal  Int128  // unscaled, whatever the precision
	Text     string  // every kind that is stored as a string
	Interval IntervalValue
	Items    []Value // a list's elements, a struct's fields, or a map's key-value structs
}

// NullValue is the NULL of a type.
func NullValue(t *Type) Value { return Value{Type: t, Null: true} }

// BoolValue boxes a boolean.
func BoolValue(b bool) Value { return Value{Type: BoolType, Bool: b} }

// IntValue boxes an integer, date, time or timestamp.
func IntValue(t *Type, n int64) Value { return Value{Type: t, Int: n} }

// Int32Value boxes an integer.
func Int32Value(n int32) Value { return IntValue(Int32Type, int64(n)) }

// Int64Value boxes a bigint.
func Int64Value(n int64) Value { return IntValue(Int64Type, n) }

// Float64Value boxes a double.
func Float64Value(f float64) Value { return Value{Type: Float64Type, Float: f} }

// StringValue boxes text.
func StringValue(s string) Value { return Value{Type: StringType, Text: s} }

// NewConstant returns a vector that repeats a value.
func NewConstant(value Value, rows int) *Vector {
	v := &Vector{}
	v.SetConstant(value, rows)
	return v
}

// SetConstant makes v repeat a value.
func (v *Vector) SetConstant(value Value, rows int) {
	v.Reset(value.Type, 1)
	v.SetValue(0, value)
	v.MakeConstant(rows)
}

// FromValues returns a flat vector of the values.
func FromValues(t *Type, values ...Value) *Vector {
	v := New(t, len(values))
	for row, value := range values {
		v.SetValue(row, value)
	}
	return v
}

// Value boxes a copy of one row.
func (v *Vector) Value(row int) Value {
	if v.IsNull(row) {
		return NullValue(v.Type)
	}
	value := Value{Type: v.Type}
	holder, i := v.Locate(row)
	switch v.Type.Physical() {
	case PhysicalBool:
		value.Bool = Values[bool](holder)[i]
	case PhysicalInt8:
		value.Int = int64(Values[int8](holder)[i])
	case PhysicalInt16:
		value.Int = int64(Values[int16](holder)[i])
	case PhysicalInt32:
		value.Int = int64(Values[int32](holder)[i])
	case PhysicalInt64:
		n := Values[int64](holder)[i]
		if v.Type.Kind == Decimal {
			value.Decimal = Int128From(n)
		} else {
			value.Int = n
		}
	case PhysicalInt128:
		value.Decimal = Values[Int128](holder)[i]
	case PhysicalFloat32:
		value.Float = float64(Values[float32](holder)[i])
	case PhysicalFloat64:
		value.Float = Values[float64](holder)[i]
	case PhysicalString:
		value.Text = strings.Clone(Values[string](holder)[i])
	case PhysicalInterval:
		value.Interval = Values[IntervalValue](holder)[i]
	case PhysicalSpan:
		span := Values[Span](holder)[i]
		value.Items = slices.Grow(value.Items, int(span.Length))
		for j := range span.Length {
			value.Items = append(value.Items, holder.Children[0].Value(int(span.Offset+j)))
		}
	case PhysicalStruct:
		for _, child := range holder.Children {
			value.Items = append(value.Items, child.Value(i))
		}
	}
	return value
}

// BoxedBytes is about what the elements of all of v's lists take as Values.
func (v *Vector) BoxedBytes() (size int) {
	for _, child := range v.Children {
		size += child.rows*int(unsafe.Sizeof(Value{})) + child.BoxedBytes()
	}
	return size
}

// AppendValue adds a row to a vector that was Reset to the value's type.
func (v *Vector) AppendValue(value Value) {
	v.Resize(v.rows + 1)
	v.SetValue(v.rows-1, value)
}

// SetValue writes a row of a vector that was Reset to the value's type.
func (v *Vector) SetValue(row int, value Value) {
	if value.Null || v.Nulls != nil {
		v.WritableNulls()[row] = value.Null
	}
	switch v.Type.Physical() {
	case PhysicalBool:
		Values[bool](v)[row] = value.Bool
	case PhysicalInt8:
		Values[int8](v)[row] = int8(value.Int)
	case PhysicalInt16:
		Values[int16](v)[row] = int16(value.Int)
	case PhysicalInt32:
		Values[int32](v)[row] = int32(value.Int)
	case PhysicalInt64:
		if v.Type.Kind == Decimal {
			value.Int = int64(value.Decimal.Lo)
		}
		Values[int64](v)[row] = value.Int
	case PhysicalInt128:
		Values[Int128](v)[row] = value.Decimal
	case PhysicalFloat32:
		Values[float32](v)[row] = float32(value.Float)
	case PhysicalFloat64:
		Values[float64](v)[row] = value.Float
	case PhysicalString:
		Values[string](v)[row] = value.Text
	case PhysicalInterval:
		Values[IntervalValue](v)[row] = value.Interval
	case PhysicalSpan:
		Values[Span](v)[row] = Span{int32(v.Children[0].rows), int32(len(value.Items))}
		for _, item := range value.Items {
			v.Children[0].AppendValue(item)
		}
	case PhysicalStruct:
		for i, child := range v.Children {
			if value.Null {
				child.SetValue(row, NullValue(child.Type))
			} else {
				child.SetValue(row, value.Items[i])
			}
		}
	}
}
