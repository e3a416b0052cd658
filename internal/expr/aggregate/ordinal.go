package aggregate

import (
	"math"

	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// hasOrdinals reports whether a type's values map to int64s that order as they do, and back.
// The ordinal of -0 is just below that of 0, which is one of the orders that equal values may have.
func hasOrdinals(t *vector.Type) bool {
	switch t.Physical() {
	case vector.PhysicalBool, vector.PhysicalInt8, vector.PhysicalInt16, vector.PhysicalInt32, vector.PhysicalInt64,
		vector.PhysicalFloat32, vector.PhysicalFloat64:
		return true
	}
	return false
}

// flipFor returns what to XOR ordinals with, so that the lowest comes first in that direction.
func flipFor(descending bool) int64 { return -int64(keys.One(descending)) }

func floatOrdinal(f float64) int64 {
	bits := int64(math.Float64bits(f))
	if bits&math.MaxInt64 > infinityBits {
		return nanBits
	}
	return bits ^ bits>>63&math.MaxInt64
}

const infinityBits, nanBits = 0x7ff << 52, 0xfff << 51

func ordinalFloat(n int64) float64 { return math.Float64frombits(uint64(n ^ n>>63&math.MaxInt64)) }

// loadOrdinals returns those of some rows of a flat vector, in buffer if it has room.
func loadOrdinals(buffer []int64, v *vector.Vector, rows []int32, flip int64) []int64 {
	ordinals := keys.Sized(buffer, len(rows))
	switch v.Type.Physical() {
	case vector.PhysicalFloat64:
		loadFloats(ordinals, vector.Values[float64](v), rows, flip)
	case vector.PhysicalFloat32:
		loadFloats(ordinals, vector.Values[float32](v), rows, flip)
	case vector.PhysicalInt64:
		loadIntegers(ordinals, vector.Values[int64](v), rows, flip)
	case vector.PhysicalInt32:
		loadIntegers(ordinals, vector.Values[int32](v), rows, flip)
	case vector.PhysicalInt16:
		loadIntegers(ordinals, vector.Values[int16](v), rows, flip)
	default:
		loadIntegers(ordinals, vector.Values[int8](v), rows, flip)
	}
	return ordinals
}

func loadFloats[F float32 | float64](ordinals []int64, values []F, rows []int32, flip int64) {
	for i, row := range rows[:len(ordinals)] {
		ordinals[i] = floatOrdinal(float64(values[row])) ^ flip
	}
}

func loadIntegers[T keys.Integer](ordinals []int64, values []T, rows []int32, flip int64) {
	for i, row := range rows[:len(ordinals)] {
		ordinals[i] = int64(values[row]) ^ flip
	}
}

// storeOrdinals fills a flat vector with the values of the first ordinals.
func storeOrdinals(v *vector.Vector, ordinals []int64, flip int64) {
	switch v.Type.Physical() {
	case vector.PhysicalFloat64:
		storeFloats(vector.Values[float64](v), ordinals, flip)
	case vector.PhysicalFloat32:
		storeFloats(vector.Values[float32](v), ordinals, flip)
	case vector.PhysicalInt64:
		storeIntegers(vector.Values[int64](v), ordinals, flip)
	case vector.PhysicalInt32:
		storeIntegers(vector.Values[int32](v), ordinals, flip)
	case vector.PhysicalInt16:
		storeIntegers(vector.Values[int16](v), ordinals, flip)
	default:
		storeIntegers(vector.Values[int8](v), ordinals, flip)
	}
}

func storeFloats[F float32 | float64](values []F, ordinals []int64, flip int64) {
	for i := range values {
		values[i] = F(ordinalFloat(ordinals[i] ^ flip))
	}
}

func storeIntegers[T keys.Integer](values []T, ordinals []int64, flip int64) {
	for i := range values {
		values[i] = T(ordinals[i] ^ flip)
	}
}
