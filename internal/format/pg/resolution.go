package pg

import "github.com/deltasql/deltasql/internal/vector"

// The modifier of a time or timestamp is its digits. That of an interval has a bit for each field above them.
const (
	monthBit, yearBit, dayBit     = 1 << 1, 1 << 2, 1 << 3
	hourBit, minuteBit, secondBit = 1 << 10, 1 << 11, 1 << 12

	fieldsShift = 16
	allFields   = 0x7fff
	allDigits   = 0xffff
)

var bitsOfFields = map[string]int32{
	"": allFields, "year": yearBit, "month": monthBit, "day": dayBit, "hour": hourBit, "minute": minuteBit, "second": secondBit,
	"year to month": yearBit | monthBit, "day to hour": dayBit | hourBit, "day to minute": dayBit | hourBit | minuteBit,
	"day to second": dayBit | hourBit | minuteBit | secondBit, "hour to minute": hourBit | minuteBit,
	"hour to second": hourBit | minuteBit | secondBit, "minute to second": minuteBit | secondBit,
}

func packResolution(t *vector.Type) int32 {
	digits := int32(allDigits)
	if t.Resolution.HasDigits {
		digits = int32(t.Resolution.Digits)
	}
	if t.Kind != vector.Interval {
		return digits
	}
	return bitsOfFields[t.Resolution.Fields]<<fieldsShift | digits
}

// ResolutionOf unpacks the modifier of a time, a timestamp or an interval.
func ResolutionOf(modifier int32) vector.Resolution {
	var r vector.Resolution
	if digits := modifier & allDigits; digits != allDigits {
		r = vector.Resolution{Digits: int(digits), HasDigits: true}
	}
	for fields, bits := range bitsOfFields {
		if bits == modifier>>fieldsShift {
			r.Fields = fields
		}
	}
	return r
}
