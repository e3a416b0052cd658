package write

import (
	"encoding/binary"
	"math"

	"github.com/deltasql/deltasql/internal/vector"
)

// KeyEncoder turns some scalar columns of a row into bytes that are equal only for equal values.
type KeyEncoder struct {
	// AsCompared gives one key to the values that SQL takes as equal, such as 0 and -0.
	AsCompared bool

	columns []*vector.Vector
	key     []byte
}

// Start chooses the columns of a batch that Key reads.
func (e *KeyEncoder) Start(batch *vector.Batch, positions []int) {
	e.columns = e.columns[:0]
	for _, position := range positions {
		e.columns = append(e.columns, batch.Columns[position])
	}
}

// Uniform reports whether all rows are known to have the same key.
func (e *KeyEncoder) Uniform() bool {
	for _, column := range e.columns {
		if column.Form != vector.Constant {
			return false
		}
	}
	return true
}

// HasNull reports whether any of a row's key columns is NULL.
func (e *KeyEncoder) HasNull(row int) bool {
	for _, column := range e.columns {
		if column.IsNull(row) {
			return true
		}
	}
	return false
}

// Key returns a row's key, which is valid until the next call.
func (e *KeyEncoder) Key(row int) []byte {
	key := e.key[:0]
	for _, column := range e.columns {
		if column.IsNull(row) {
			key = append(key, 0)
		} else {
			key = e.appendValue(append(key, 1), column, row)
		}
	}
	e.key = key
	return key
}

func (e *KeyEncoder) floatBits(f float64) uint64 {
	switch {
	case e.AsCompared && f == 0:
		f = 0
	case e.AsCompared && math.IsNaN(f):
		f = math.NaN()
	}
	return math.Float64bits(f)
}

func (e *KeyEncoder) appendValue(key []byte, v *vector.Vector, row int) []byte {
	switch v.Type.Physical() {
	case vector.PhysicalString:
		text := vector.At[string](v, row)
		if e.AsCompared && v.Type.HasTextKey() {
			text = vector.Borrow(v.Type.AppendTextKey(nil, text))
		}
		return append(binary.AppendUvarint(key, uint64(len(text))), text...)
	case vector.PhysicalInt128:
		n := vector.At[vector.Int128](v, row)
		return binary.AppendVarint(binary.AppendUvarint(key, n.Lo), n.Hi)
	case vector.PhysicalFloat32:
		return binary.AppendUvarint(key, e.floatBits(float64(vector.At[float32](v, row))))
	case vector.PhysicalFloat64:
		return binary.AppendUvarint(key, e.floatBits(vector.At[float64](v, row)))
	case vector.PhysicalInt64:
		return binary.AppendVarint(key, vector.At[int64](v, row))
	case vector.PhysicalInt32:
		return binary.AppendVarint(key, int64(vector.At[int32](v, row)))
	case vector.PhysicalInt16:
		return binary.AppendVarint(key, int64(vector.At[int16](v, row)))
	default:
		return append(key, vector.At[uint8](v, row))
	}
}
