package parquet

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow/float16"
	"github.com/google/uuid"

	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// kernel fills dst, which has its type and length already, from src. Neither has NULLs.
type kernel func(dst, src *vector.Vector) error

type step struct {
	to      *vector.Type
	convert kernel
}

// conversion takes raw values to the type that was asked for. Every step but
// parseTexts keeps order, so bounds are converted as values are.
type conversion []step

// then adds a step. A nil kernel means that the values are already right.
func (c conversion) then(to *vector.Type, convert kernel) conversion {
	if convert == nil {
		return c
	}
	return append(c, step{to, convert})
}

// converter holds the vectors that a conversion passes through.
type converter struct {
	steps  [4]vector.Vector
	result vector.Vector
}

func (c *converter) run(steps conversion, values *vector.Vector, to *vector.Type) (*vector.Vector, error) {
	for i, s := range steps {
		c.steps[i].Reset(s.to, values.Len())
		if err := s.convert(&c.steps[i], values); err != nil {
			return nil, err
		}
		values = &c.steps[i]
	}
	c.result.Slice(values, 0, values.Len())
	c.result.Type = to
	return &c.result, nil
}

// conversionTo reads a leaf as the type, which may be wider than the one stored.
func (n *node) conversionTo(to *vector.Type) (conversion, error) {
	from, steps, err := n.interpret()
	if err != nil {
		return nil, err
	}
	steps = n.rebased(from, steps)
	switch {
	case to.Kind == vector.Decimal && (from.Kind == vector.Decimal || from.IsInteger()):
		if from.Kind == vector.Decimal && from.Scale == to.Scale && from.Precision <= to.Precision {
			return steps.then(to, resizing(from, to)), nil
		}
		wide := vector.DecimalOf(vector.MaxPrecision, from.Scale)
		if from.Scale <= to.Scale {
			return steps.then(wide, resizing(from, wide)).then(to, rescale), nil
		}
	case from.Kind == to.Kind, isTimestamp(from) && isTimestamp(to), isBytesOrText(from) && isBytesOrText(to):
		return steps, nil
	case from.IsInteger() && (to.IsInteger() || to.Kind == vector.Date || isTimestamp(to) && from.Kind == vector.Int64):
		return steps.then(to, resizing(from, to)), nil
	case from.IsInteger() && to.Kind == vector.Float64:
		return steps.then(vector.Int64Type, resizing(from, vector.Int64Type)).then(to, exactFloat64), nil
	case from.Kind == vector.String && to.IsParsedOnReading():
		return steps.then(to, n.parseTexts), nil
	case from.Kind == vector.Float32 && to.Kind == vector.Float64:
		return steps.then(to, fromFloat32), nil
	case from.Kind == vector.Date && to.Kind == vector.Timestamp:
		return steps.then(vector.Int64Type, resizing(from, to)).then(to, multiplying(microsPerDay)), nil
	}
	return nil, n.mismatch(from.String(), to)
}

func (n *node) mismatch(stored string, wanted *vector.Type) error {
	return sqlerr.New(sqlerr.DatatypeMismatch, "column %q is stored as %s, which cannot be read as %s", n.name, stored, wanted)
}

func isTimestamp(t *vector.Type) bool {
	return t.Kind == vector.Timestamp || t.Kind == vector.TimestampTZ
}

func isText(t *vector.Type) bool {
	return t.Kind == vector.String || t.Kind == vector.JSON || t.Kind == vector.UUID || t.Kind == vector.Enum
}

func isBytesOrText(t *vector.Type) bool { return t.Kind == vector.Binary || isText(t) }

func outOfRange(t *vector.Type) error {
	return sqlerr.New(sqlerr.NumericValueOutOfRange, "a value is out of range for type %s", t)
}

type integer interface{ int8 | int16 | int32 | int64 }

// resizing converts between types that are stored as integers, failing on overflow.
func resizing(from, to *vector.Type) kernel {
	switch from.Physical() {
	case to.Physical():
		return nil
	case vector.PhysicalInt8:
		return resizingFrom[int8](to)
	case vector.PhysicalInt16:
		return resizingFrom[int16](to)
	case vector.PhysicalInt32:
		return resizingFrom[int32](to)
	}
	return resizingFrom[int64](to)
}

func resizingFrom[From integer](to *vector.Type) kernel {
	switch to.Physical() {
	case vector.PhysicalInt8:
		return resizeIntegers[From, int8]
	case vector.PhysicalInt16:
		return resizeIntegers[From, int16]
	case vector.PhysicalInt32:
		return resizeIntegers[From, int32]
	case vector.PhysicalInt64:
		return resizeIntegers[From, int64]
	}
	return mapping(func(n From) vector.Int128 { return vector.Int128From(int64(n)) })
}

func resizeIntegers[From, To integer](dst, src *vector.Vector) error {
	out := vector.Values[To](dst)
	var lost From
	for i, value := range vector.Values[From](src) {
		out[i] = To(value)
		lost |= From(To(value)) ^ value
	}
	if lost != 0 {
		return outOfRange(dst.Type)
	}
	return nil
}

func mapping[From, To vector.Element](convert func(From) To) kernel {
	return func(dst, src *vector.Vector) error {
		out := vector.Values[To](dst)
		for i, value := range vector.Values[From](src) {
			out[i] = convert(value)
		}
		return nil
	}
}

func exactFloat64(dst, src *vector.Vector) error {
	out := vector.Values[float64](dst)
	for i, n := range vector.Values[int64](src) {
		out[i] = float64(n)
		if out[i] >= math.MaxInt64 || int64(out[i]) != n {
			return sqlerr.New(sqlerr.NumericValueOutOfRange, "%d has more digits than type %s keeps", n, dst.Type)
		}
	}
	return nil
}

var (
	fromFloat32 = mapping(func(n float32) float64 { return float64(n) })
	fromUint32  = mapping(func(n int32) int64 { return int64(uint32(n)) })
	fromUint64  = mapping(func(n int64) vector.Int128 { return vector.Int128{Lo: uint64(n)} })
	fromFloat16 = mapping(func(s string) float32 { return float16.FromLEBytes(vector.BorrowBytes(s)).Float32() })

	fromInterval = mapping(func(s string) vector.IntervalValue {
		part := func(i int) uint32 { return binary.LittleEndian.Uint32(vector.BorrowBytes(s[4*i:])) }
		return vector.IntervalValue{Months: int32(part(0)), Days: int32(part(1)), Micros: int64(part(2)) * 1000}
	})

	// fromInt96 never counts in nanoseconds since 1970, which overflow in 2262.
	fromInt96 = mapping(func(s string) int64 {
		const julianDayOfEpoch = 2_440_588
		b := vector.BorrowBytes(s)
		days := int64(int32(binary.LittleEndian.Uint32(b[8:]))) - julianDayOfEpoch
		return days*microsPerDay + floorThousandth(int64(binary.LittleEndian.Uint64(b)))
	})
)

func floorThousandth(n int64) int64 { return n/1000 + n%1000>>63 }

func toMicros(perSecond int64) kernel {
	switch perSecond {
	case 1e3:
		return multiplying(1000)
	case 1e9:
		return mapping(floorThousandth)
	}
	return nil
}

func multiplying(factor int64) kernel {
	limit := math.MaxInt64 / factor
	return func(dst, src *vector.Vector) error {
		out := vector.Values[int64](dst)
		for i, n := range vector.Values[int64](src) {
			if n > limit || n < -limit {
				return outOfRange(dst.Type)
			}
			out[i] = n * factor
		}
		return nil
	}
}

func checkTimesOfDay(dst, src *vector.Vector) error {
	values := vector.Values[int64](src)
	if slices.ContainsFunc(values, func(micros int64) bool { return micros < 0 || micros > microsPerDay }) {
		return sqlerr.New(sqlerr.DatetimeFieldOverflow, "a time of day is negative or beyond 24:00")
	}
	copy(vector.Values[int64](dst), values)
	return nil
}

// nanosecondCheck is a first step that refuses raw values that microseconds cannot hold, if the leaf may have such.
func (n *node) nanosecondCheck() conversion {
	switch {
	case n.stored == storedInt96:
		return conversion{{rawTypes[n.stored], wholeMicros(n.name, func(s string) int64 {
			return int64(binary.LittleEndian.Uint64(vector.BorrowBytes(s)))
		})}}
	case n.stored == storedInt64 && n.perSecond == 1e9:
		return conversion{{rawTypes[n.stored], wholeMicros(n.name, func(nanos int64) int64 { return nanos })}}
	}
	return nil
}

func wholeMicros[T int64 | string](column string, nanos func(T) int64) kernel {
	return func(dst, src *vector.Vector) error {
		values := vector.Values[T](src)
		for _, value := range values {
			if nanos(value)%1000 != 0 {
				return sqlerr.New(sqlerr.DatetimeFieldOverflow,
					"column %q has nanoseconds, which no type here keeps; the option truncate_nanoseconds cuts them to microseconds", column)
			}
		}
		copy(vector.Values[T](dst), values)
		return nil
	}
}

func fromUUID(dst, src *vector.Vector) error {
	return mapping(func(s string) string { return uuid.UUID(vector.BorrowBytes(s)).String() })(dst, src)
}

// parseTexts reads a time of day that is stored as text, since Delta has no such type.
func (n *node) parseTexts(dst, src *vector.Vector) error {
	parse := text.NewParser(dst.Type, text.Options{})
	for row, s := range vector.Values[string](src) {
		if err := parse(s, dst, row); err != nil {
			return sqlerr.New(sqlerr.From(err).Code, "column %q: %w", n.name, err)
		}
	}
	return nil
}

// storeDecimals writes each row's unscaled value, which may be refused.
func storeDecimals(dst *vector.Vector, unscaled func(row int) (vector.Int128, bool)) error {
	var wide []vector.Int128
	var narrow []int64
	if dst.Type.Physical() == vector.PhysicalInt128 {
		wide = vector.Values[vector.Int128](dst)
	} else {
		narrow = vector.Values[int64](dst)
	}
	for row := range dst.Len() {
		switch n, ok := unscaled(row); {
		case ok && wide != nil:
			wide[row] = n
		case ok && n.IsInt64():
			narrow[row] = int64(n.Lo)
		default:
			return outOfRange(dst.Type)
		}
	}
	return nil
}

func fromBigEndian(dst, src *vector.Vector) error {
	values := vector.Values[string](src)
	return storeDecimals(dst, func(row int) (vector.Int128, bool) { return parseBigEndian(values[row]) })
}

func parseBigEndian(s string) (n vector.Int128, ok bool) {
	if s == "" {
		return n, true
	}
	if b := vector.BorrowBytes(s); len(b) > 8 && len(b) <= 16 {
		return vector.Int128{Lo: binary.BigEndian.Uint64(b[len(b)-8:]), Hi: int64(binary.BigEndian.Uint64(b)) >> (8 * (16 - len(b)))}, true
	}
	n = vector.Int128From(int64(int8(s[0])))
	ok = true
	for i := 1; i < len(s); i++ {
		ok = ok && n.Hi<<8>>8 == n.Hi
		n = vector.Int128{Lo: n.Lo<<8 | uint64(s[i]), Hi: n.Hi<<8 | int64(n.Lo>>56)}
	}
	return n, ok
}

func rescale(dst, src *vector.Vector) error {
	values := vector.Values[vector.Int128](src)
	factor := vector.Pow10(dst.Type.Scale - src.Type.Scale)
	return storeDecimals(dst, func(row int) (vector.Int128, bool) {
		n, ok := values[row].Mul(factor)
		return n, ok && n.FitsPrecision(dst.Type.Precision)
	})
}
