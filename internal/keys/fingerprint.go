package keys

import (
	"math"

	"github.com/zeebo/xxh3"

	"github.com/deltasql/deltasql/internal/vector"
)

// Fingerprints returns a hash of each row's content, in buffer if it has room. Unlike Hash it tells apart
// values that are equal but look different, such as the two zeros. The columns may have any form.
func Fingerprints(buffer []uint64, columns []*vector.Vector, rows int) []uint64 {
	prints := Hash(buffer, nil, rows)
	for _, column := range columns {
		for row := range prints {
			prints[row] = foldValue(prints[row], column, row)
		}
	}
	return prints
}

func foldValue(hash uint64, v *vector.Vector, row int) uint64 {
	if v.IsNull(row) {
		return mixMember(hash, nullWord)
	}
	v, row = v.Locate(row)
	var word uint64
	switch v.Type.Physical() {
	case vector.PhysicalBool, vector.PhysicalInt8:
		word = uint64(vector.Values[int8](v)[row])
	case vector.PhysicalInt16:
		word = uint64(vector.Values[int16](v)[row])
	case vector.PhysicalInt32:
		word = uint64(vector.Values[int32](v)[row])
	case vector.PhysicalInt64:
		word = uint64(vector.Values[int64](v)[row])
	case vector.PhysicalInt128:
		word = hashInt128(vector.Values[vector.Int128](v)[row])
	case vector.PhysicalFloat32:
		word = floatBits(float64(vector.Values[float32](v)[row]))
	case vector.PhysicalFloat64:
		word = floatBits(vector.Values[float64](v)[row])
	case vector.PhysicalString:
		word = xxh3.HashString(vector.Values[string](v)[row])
	case vector.PhysicalInterval:
		interval := vector.Values[vector.IntervalValue](v)[row]
		hash = mixMember(hash, uint64(interval.Micros))
		word = uint64(interval.Months)<<32 | uint64(uint32(interval.Days))
	case vector.PhysicalStruct:
		for _, field := range v.Children {
			hash = foldValue(hash, field, row)
		}
	case vector.PhysicalSpan:
		span := vector.Values[vector.Span](v)[row]
		hash = mixMember(hash, uint64(span.Length))
		for i := range span.Length {
			hash = foldValue(hash, v.Children[0], int(span.Offset+i))
		}
	}
	return mixMember(hash, word)
}

// floatBits is the same for every NaN, as they all look alike.
func floatBits(f float64) uint64 {
	if math.IsNaN(f) {
		f = math.NaN()
	}
	return math.Float64bits(f)
}
