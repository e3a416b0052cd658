package variant

import (
	"encoding/binary"
	"math"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/internal/vector"
)

// The types of primitive values.
const (
	primitiveNull         = 0
	primitiveTrue         = 1
	primitiveFalse        = 2
	primitiveInt8         = 3
	primitiveInt16        = 4
	primitiveInt32        = 5
	primitiveInt64        = 6
	primitiveDouble       = 7
	primitiveDecimal16    = 10
	primitiveDate         = 11
	primitiveTimestamp    = 12
	primitiveTimestampNTZ = 13
	primitiveFloat        = 14
	primitiveBinary       = 15
	primitiveString       = 16
	primitiveTime         = 17
	primitiveUUID         = 20
)

var integerPrimitives = map[vector.Kind]byte{
	vector.Int8: primitiveInt8, vector.Int16: primitiveInt16, vector.Int32: primitiveInt32, vector.Int64: primitiveInt64,
	vector.Date: primitiveDate, vector.Time: primitiveTime,
	vector.TimestampTZ: primitiveTimestamp, vector.Timestamp: primitiveTimestampNTZ,
}

func (b *builder) appendPrimitive(dst []byte, v vector.Value) []byte {
	start := func(primitive byte) []byte { return append(dst, primitive<<2|basicPrimitive) }
	le := binary.LittleEndian
	if primitive, ok := integerPrimitives[v.Type.Kind]; ok {
		return le.AppendUint64(start(primitive), uint64(v.Int))[:len(dst)+1+v.Type.Physical().Width()]
	}
	switch v.Type.Kind {
	case vector.Bool:
		if v.Bool {
			return start(primitiveTrue)
		}
		return start(primitiveFalse)
	case vector.Float32:
		return le.AppendUint32(start(primitiveFloat), math.Float32bits(float32(v.Float)))
	case vector.Float64:
		return le.AppendUint64(start(primitiveDouble), math.Float64bits(v.Float))
	case vector.Decimal:
		return le.AppendUint64(le.AppendUint64(append(start(primitiveDecimal16), byte(v.Type.Scale)), v.Decimal.Lo), uint64(v.Decimal.Hi))
	case vector.String:
		return append(appendNumber(start(primitiveString), len(v.Text)), v.Text...)
	case vector.Binary:
		return append(appendNumber(start(primitiveBinary), len(v.Text)), v.Text...)
	case vector.UUID:
		if id, err := uuid.Parse(v.Text); err == nil {
			return append(start(primitiveUUID), id[:]...)
		}
	}
	b.err = errMalformed
	return dst
}
