package arrowio

import (
	"fmt"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

var typeOfArrowID = map[arrow.Type]*vector.Type{
	arrow.NULL: vector.NullType, arrow.BOOL: vector.BoolType,
	arrow.INT8: vector.Int8Type, arrow.INT16: vector.Int16Type, arrow.INT32: vector.Int32Type, arrow.INT64: vector.Int64Type,
	arrow.UINT8: vector.Int16Type, arrow.UINT16: vector.Int32Type, arrow.UINT32: vector.Int64Type, arrow.UINT64: vector.DecimalOf(20, 0),
	arrow.FLOAT32: vector.Float32Type, arrow.FLOAT64: vector.Float64Type,
	arrow.STRING: vector.StringType, arrow.LARGE_STRING: vector.StringType, arrow.STRING_VIEW: vector.StringType,
	arrow.BINARY: vector.BinaryType, arrow.LARGE_BINARY: vector.BinaryType, arrow.BINARY_VIEW: vector.BinaryType,
	arrow.FIXED_SIZE_BINARY: vector.BinaryType, arrow.DATE32: vector.DateType, arrow.TIME64: vector.TimeType,
	arrow.INTERVAL_MONTH_DAY_NANO: vector.IntervalType,
}

// Fields maps Arrow's fields to ours, or names a type that has no counterpart.
func Fields(fields []arrow.Field) ([]vector.Field, error) {
	converted := make([]vector.Field, len(fields))
	for i, f := range fields {
		t, err := typeOf(f.Type)
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
		converted[i] = vector.Field{Name: f.Name, Type: t}
	}
	return converted, nil
}

func typeOf(t arrow.DataType) (*vector.Type, error) {
	switch t := t.(type) {
	case *arrow.DictionaryType:
		return typeOf(t.ValueType)
	case *arrow.Decimal128Type:
		if t.Scale >= 0 && t.Scale <= t.Precision {
			return vector.DecimalOf(int(t.Precision), int(t.Scale)), nil
		}
	case *arrow.TimestampType:
		if t.TimeZone == "" {
			return vector.TimestampType, nil
		}
		return vector.TimestampTZType, nil
	case *arrow.StructType:
		fields, err := Fields(t.Fields())
		return vector.StructOf(fields...), err
	case *arrow.MapType:
		entry, err := typeOf(t.Elem())
		if err != nil {
			return nil, err
		}
		return vector.MapOf(entry.Fields[0].Type, entry.Fields[1].Type), nil
	case arrow.ListLikeType:
		element, err := typeOf(t.Elem())
		return vector.ListOf(element), err
	}
	if fixed, ok := typeOfArrowID[t.ID()]; ok {
		return fixed, nil
	}
	return nil, sqlerr.Unsupported("Arrow's type %s", t)
}

// Import copies a record whose schema gave the fields. It refuses times finer than a microsecond.
func Import(fields []vector.Field, record arrow.RecordBatch) (*vector.Batch, error) {
	batch := &vector.Batch{Rows: int(record.NumRows())}
	for i, f := range fields {
		column, err := importArray(f.Type, record.Column(i))
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", f.Name, err)
		}
		batch.Columns = append(batch.Columns, column)
	}
	return batch, nil
}

func importArray(t *vector.Type, source arrow.Array) (v *vector.Vector, err error) {
	v = vector.New(t, source.Len())
	switch a := source.(type) {
	case *array.Dictionary:
		return importDictionary(t, a)
	case *array.Struct:
		for i := 0; i < a.NumField() && err == nil; i++ {
			v.Children[i], err = importArray(t.Fields[i].Type, a.Field(i))
		}
	case array.ListLike:
		v.Children[0], err = importArray(t.Element(), a.ListValues())
		fill(v, source, func(row int) vector.Span {
			from, to := a.ValueOffsets(row)
			return vector.Span{Offset: int32(from), Length: int32(to - from)}
		})
	default:
		err = importScalars(v, source)
	}
	for row := 0; source.NullN() > 0 && row < source.Len(); row++ {
		if t.Kind == vector.Null || source.IsNull(row) {
			v.SetNull(row)
		}
	}
	return v, err
}

func importDictionary(t *vector.Type, a *array.Dictionary) (*vector.Vector, error) {
	entries, err := importArray(t, a.Dictionary())
	if err != nil {
		return nil, err
	}
	null := int32(entries.Len())
	entries.AppendNulls(1)
	codes := make([]int32, a.Len())
	for row := range codes {
		codes[row] = null
		if a.IsValid(row) {
			codes[row] = int32(a.GetValueIndex(row))
		}
	}
	v := vector.New(t, 0)
	v.AppendSelected(entries, codes)
	return v, nil
}

func fill[T vector.Element](v *vector.Vector, source arrow.Array, value func(row int) T) {
	values := vector.Values[T](v)
	for row := range values {
		if source.IsValid(row) {
			values[row] = value(row)
		}
	}
}

func importScalars(v *vector.Vector, source arrow.Array) (err error) {
	checkNanoseconds := func(row int, nanos int64) {
		if nanos%1000 != 0 && err == nil {
			err = sqlerr.New(sqlerr.DatetimeFieldOverflow, "row %d is finer than a microsecond", row+1).
				WithHint("Round the values, or give them in microseconds.")
		}
	}
	switch a := source.(type) {
	case *array.Boolean:
		fill(v, a, a.Value)
	case *array.Int8:
		copy(vector.Values[int8](v), a.Int8Values())
	case *array.Int16:
		copy(vector.Values[int16](v), a.Int16Values())
	case *array.Int32:
		copy(vector.Values[int32](v), a.Int32Values())
	case *array.Int64:
		copy(vector.Values[int64](v), a.Int64Values())
	case *array.Float32:
		copy(vector.Values[float32](v), a.Float32Values())
	case *array.Float64:
		copy(vector.Values[float64](v), a.Float64Values())
	case *array.Date32:
		copy(vector.Values[arrow.Date32](v), a.Date32Values())
	case *array.Uint8:
		fill(v, a, func(row int) int16 { return int16(a.Value(row)) })
	case *array.Uint16:
		fill(v, a, func(row int) int32 { return int32(a.Value(row)) })
	case *array.Uint32:
		fill(v, a, func(row int) int64 { return int64(a.Value(row)) })
	case *array.Uint64:
		fill(v, a, func(row int) vector.Int128 { return vector.Int128{Lo: a.Value(row)} })
	case *array.Decimal128:
		if v.Type.Physical() == vector.PhysicalInt64 {
			fill(v, a, func(row int) uint64 { return a.Value(row).LowBits() })
		} else {
			fill(v, a, func(row int) vector.Int128 {
				return vector.Int128{Lo: a.Value(row).LowBits(), Hi: a.Value(row).HighBits()}
			})
		}
	case *array.Timestamp:
		unit := a.DataType().(*arrow.TimestampType).Unit
		fill(v, a, func(row int) int64 {
			instant := a.Value(row).ToTime(unit)
			checkNanoseconds(row, int64(instant.Nanosecond()))
			micros := instant.UnixMicro()
			if time.UnixMicro(micros).Unix() != instant.Unix() {
				err = sqlerr.New(sqlerr.DatetimeFieldOverflow, "row %d is out of range for a timestamp", row+1)
			}
			return micros
		})
	case *array.Time64:
		unit := a.DataType().(*arrow.Time64Type).Unit
		perDay := arrow.Time64(24 * time.Hour / unit.Multiplier())
		fill(v, a, func(row int) int64 {
			if a.Value(row) < 0 || a.Value(row) > perDay {
				err = sqlerr.New(sqlerr.DatetimeFieldOverflow, "row %d is not a time of day", row+1)
			}
			nanos := int64(a.Value(row)) * int64(unit.Multiplier())
			checkNanoseconds(row, nanos)
			return nanos / 1000
		})
	case *array.MonthDayNanoInterval:
		fill(v, a, func(row int) vector.IntervalValue {
			i := a.Value(row)
			checkNanoseconds(row, i.Nanoseconds)
			return vector.IntervalValue{Months: i.Months, Days: i.Days, Micros: i.Nanoseconds / 1000}
		})
	case interface{ Value(int) []byte }:
		fill(v, source, func(row int) string { return v.KeepBytes(a.Value(row)) })
	case interface{ Value(int) string }:
		fill(v, source, func(row int) string {
			if !utf8.ValidString(a.Value(row)) {
				err = sqlerr.New(sqlerr.CharacterNotInRepertoire, "row %d is not valid UTF-8", row+1)
			}
			return v.Keep(a.Value(row))
		})
	}
	return err
}
