package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// appendPlain encodes a flat vector without NULLs as t is stored, but a boolean as a byte.
func appendPlain(dst []byte, v *vector.Vector, t *vector.Type) ([]byte, error) {
	stored, size := storedAs(t)
	switch p := t.Physical(); {
	case t.Kind == vector.UUID:
		return appendUUIDs(dst, vector.Values[string](v))
	case p == vector.PhysicalString:
		return appendStrings(dst, vector.Values[string](v)), nil
	case p == vector.PhysicalInt128:
		for _, n := range vector.Values[vector.Int128](v) {
			var wide [16]byte
			binary.BigEndian.PutUint64(wide[:], uint64(n.Hi))
			binary.BigEndian.PutUint64(wide[8:], n.Lo)
			dst = append(dst, wide[16-size:]...)
		}
		return dst, nil
	case p == vector.PhysicalBool:
		return append(dst, plainBytes(vector.Values[bool](v))...), nil
	case p == vector.PhysicalInt8:
		return appendInt32s(dst, vector.Values[int8](v)), nil
	case p == vector.PhysicalInt16:
		return appendInt32s(dst, vector.Values[int16](v)), nil
	case p.Width() == 4:
		return append(dst, plainBytes(vector.Values[int32](v))...), nil
	case stored == storedInt32:
		return appendInt32s(dst, vector.Values[int64](v)), nil
	}
	return append(dst, plainBytes(vector.Values[int64](v))...), nil
}

func appendInt32s[T integer](dst []byte, values []T) []byte {
	dst = slices.Grow(dst, 4*len(values))
	for _, n := range values {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(n))
	}
	return dst
}

func appendStrings(dst []byte, values []string) []byte {
	for _, s := range values {
		dst = append(binary.LittleEndian.AppendUint32(dst, uint32(len(s))), s...)
	}
	return dst
}

func appendUUIDs(dst []byte, values []string) ([]byte, error) {
	for _, s := range values {
		id, err := uuid.Parse(s)
		if err != nil {
			return dst, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type uuid: %q", s)
		}
		dst = append(dst, id[:]...)
	}
	return dst, nil
}
