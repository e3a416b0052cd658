package write

import (
	"encoding/binary"
	"math"

	"github.com/deltasql/deltasql/internal/vector"
)

// keyEncoder turns some scalar columns of a row into bytes that are equal only for equal values.
type keyEncoder struct {
	columns []*vector.Vector
	key     []byte
}

// Start chooses the columns of a batch that Key reads.
func (e *keyEncoder) Start(batch *vector.Batch, positions []int) {
	e.columns = e.columns[:0]
	for _, position := range positions {
		e.columns = append(e.columns, batch.Columns[position])
	}
}

// Uniform reports whether all rows are known to have the same key.
func (e *keyEncoder) Uniform() bool {
	for _, column := range e.columns {
		if column.Form != vector.Constant {
			return false
		}
	}
	return true
}

// Key returns a row's key, which is valid until the next call.
func (e *keyEncoder) Key(row int) []byte {
	key := e.key[:0]
	for _, column := range e.columns {
		if column.IsNull(row) {
			key = append(key, 0)
		} else {
			key = appendValue(append(key, 1), column, row)
		}
	}
	e.key = key
	return key
}

func appendValue(key []byte, v *vector.Vector, row int) []byte {
	switch v.Type.Physical() {
	case vector.PhysicalString:
		text := vector.At[string](v, row)
		return append(binary.AppendUvarint(key, uint64(len(text))), text...)
	case vector.PhysicalInt128:
		n := vector.At[vector.Int128](v, row)
		return binary.AppendVarint(binary.AppendUvarint(key, n.Lo), n.Hi)
	case vector.PhysicalFloat32:
		return binary.AppendUvarint(key, math.Float64bits(float64(vector.At[float32](v, row))))
	case vector.PhysicalFloat64:
		return binary.AppendUvarint(key, math.Float64bits(vector.At[float64](v, row)))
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
