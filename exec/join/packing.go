package join

import (
	"math/bits"

	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// packing writes several integer keys as the digits of one, which may suit a bitmap, and is otherwise quicker to hash and compare.
type packing struct{ digits []digit }

// digit is a key whose build values are among size from low on.
type digit struct {
	low  int64
	size uint64
}

// newPacking returns nil unless all combinations of the columns' values fit in a positive integer.
func newPacking(columns []*vector.Vector) *packing {
	p := &packing{}
	combinations := uint64(1)
	for _, column := range columns {
		low, high, ok := keys.Bounds(column)
		size := uint64(high-low) + 1
		overflow, product := bits.Mul64(combinations, size)
		if !ok || overflow != 0 || int64(product) <= 0 {
			return nil
		}
		combinations = product
		p.digits = append(p.digits, digit{low, size})
	}
	return p
}

// pack fills out from flat columns. A row with a value that the build side lacks the range for gets -1.
func (p *packing) pack(out *vector.Vector, columns []*vector.Vector) *vector.Vector {
	out.Reset(vector.Int64Type, columns[0].Len())
	packed := vector.Values[int64](out)
	clear(packed)
	for i, column := range columns {
		switch d := p.digits[i]; column.Type.Physical() {
		case vector.PhysicalInt64:
			appendDigit(packed, vector.Values[int64](column), d)
		case vector.PhysicalInt32:
			appendDigit(packed, vector.Values[int32](column), d)
		case vector.PhysicalInt16:
			appendDigit(packed, vector.Values[int16](column), d)
		default:
			appendDigit(packed, vector.Values[int8](column), d)
		}
	}
	for _, column := range columns {
		// What a NULL row holds must not widen a bitmap.
		for row, null := range column.Nulls {
			if null {
				out.SetNull(row)
			}
		}
	}
	return out
}

func appendDigit[T keys.Integer](packed []int64, values []T, d digit) {
	for row, value := range values[:len(packed)] {
		offset := uint64(int64(value) - d.low)
		_, inside := bits.Sub64(offset, d.size, 0)
		packed[row] = int64(uint64(packed[row])*d.size+offset) | packed[row]>>63 | int64(inside-1)
	}
}
