package stats

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/internal/logjson"
	"github.com/deltasql/deltasql/delta/internal/scalar"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/vector"
)

// Bounds is what statistics prove about one column, with a row per file.
type Bounds struct {
	// Min and Max are flat, and enclose every value but NaN. NULL means unknown.
	// A string's Max compares by bytes and is not valid UTF-8. An enum is bounded as a string.
	Min, Max *vector.Vector
	// Nulls counts the NULLs among the rows that are not deleted, or is -1.
	Nulls []int64
	// Exact says that Min and Max are the lowest and highest values of the file.
	Exact []bool
	// MayHaveNaN says that the file may hold NaN, whatever Max is.
	MayHaveNaN []bool
}

// BoundsIn views the columns that a BoundsParser made.
func BoundsIn(batch *vector.Batch) *Bounds {
	c := batch.Columns
	return &Bounds{c[0], c[1], vector.Values[int64](c[2]), vector.Values[bool](c[3]), vector.Values[bool](c[4])}
}

// boundsParser reads one column out of files' statistics.
type boundsParser struct {
	path []string
	typ  *vector.Type
	// Writers disagree on what the NULL count of a nested value counts, and on how binary is spelled.
	countsNulls, ordered bool
	wasFloat             bool
}

// NewBoundsParser returns the parser of a field, which statistics have under the path.
func NewBoundsParser(field schema.Field, physicalPath []string) *boundsParser {
	t := field.Column().Type
	return &boundsParser{
		path: physicalPath, typ: t, wasFloat: field.WasFloat(), countsNulls: field.Type.Scalar(),
		ordered: field.Type.Scalar() && t.Kind != vector.Binary && t.Kind != vector.JSON && !t.IsParsedOnReading(),
	}
}

// Parse returns a row for each file, as columns that can be kept and concatenated: see BoundsIn.
func (p *boundsParser) Parse(adds []*action.Add) (*vector.Batch, error) {
	n := len(adds)
	batch := &vector.Batch{Rows: n, Columns: []*vector.Vector{
		vector.New(p.typ, n), vector.New(p.typ, n),
		vector.New(vector.Int64Type, n), vector.New(vector.BoolType, n), vector.New(vector.BoolType, n),
	}}
	b := BoundsIn(batch)
	for row, add := range adds {
		stats := action.SplitStats(add.Stats)
		tight := stats.TightBounds != "false" && add.DeletionVector == nil
		low, lowExact := p.bound(stats.MinValues, -1)
		high, highExact := p.bound(stats.MaxValues, +1)
		b.Min.SetValue(row, low)
		b.Max.SetValue(row, high)
		b.Nulls[row] = p.nulls(add, stats, tight)
		b.MayHaveNaN[row] = p.typ.IsFloat() && (high.Null || add.Tags[tagBoundsCoverNaN] == "")
		b.Exact[row] = tight && lowExact && highExact && !b.MayHaveNaN[row]
	}
	return batch, nil
}

func (p *boundsParser) nulls(add *action.Add, stats action.StatsParts, tight bool) int64 {
	text := jsontext.Find(stats.NullCount, p.path...)
	nulls, known := logjson.ParseCount(text)
	switch {
	case !known || !p.countsNulls:
		return -1
	case tight || nulls == 0:
		return nulls
	case text == stats.NumRecords:
		return add.LiveRows()
	}
	return -1
}

// bound reads a minimum (direction -1) or a maximum (+1), and moves it outwards by as much as any writer loses.
func (p *boundsParser) bound(values string, direction int) (value vector.Value, exact bool) {
	unknown := vector.NullValue(p.typ)
	raw := jsontext.Find(values, p.path...)
	text, quoted := jsontext.String(raw)
	if !quoted {
		text = raw
	}
	if !p.ordered || raw == "" || raw == "null" || !quoted && p.typ.Physical() == vector.PhysicalString {
		return unknown, false
	}
	value, ok := scalar.Parse(p.typ, text)
	if !ok || math.IsNaN(value.Float) {
		return unknown, false
	}
	switch p.typ.Kind {
	case vector.String, vector.UUID, vector.Enum:
		if direction > 0 && !isWholeLabel(p.typ, text) {
			// A maximum may be a bare prefix, or end in U+FFFD, which sorts below some characters.
			value.Text = strings.TrimRight(text, "\uFFFD") + "\xff"
		}
		return value, false
	case vector.Timestamp, vector.TimestampTZ:
		if direction > 0 {
			value.Int += time.Millisecond.Microseconds()
		}
		if p.typ.Kind == vector.TimestampTZ {
			value.Int += int64(direction) * offsetDoubt(value.Int, text).Microseconds()
		}
		return value, false
	case vector.Decimal:
		return widenDecimal(value, text, direction)
	case vector.Float64:
		if p.wasFloat {
			value.Float = float64(math.Nextafter32(float32(value.Float), float32(math.Inf(direction))))
			value.Null = math.IsInf(value.Float, 0) || math.Abs(value.Float) >= math.MaxFloat32
		}
		return value, !p.wasFloat
	default:
		return value, true
	}
}

// isWholeLabel reports whether a bound is a label of an enum that is the start of no other, and so was not cut.
func isWholeLabel(t *vector.Type, text string) bool {
	if t.Kind != vector.Enum {
		return false
	}
	_, isLabel := t.Named.Rank(text)
	return isLabel && !slices.ContainsFunc(t.Named.Labels, func(label string) bool { return label != text && strings.HasPrefix(label, text) })
}

// WidestOffset is how far from UTC the clocks of a writer whose zone is unknown may be.
const WidestOffset = 18 * time.Hour

// offsetDoubt is how far a bound may be off by its time zone. Spark writes its own zone's offset, cut
// to minutes. Offsets had seconds until 1972, and none after 1920 was so small that it became Z.
func offsetDoubt(micros int64, text string) time.Duration {
	switch year := time.UnixMicro(micros).UTC().Year(); {
	case scalar.LacksZone(text):
		return WidestOffset
	case year <= 1920 || year <= 1972 && !strings.HasSuffix(text, "Z"):
		return time.Minute
	}
	return 0
}

// float64Digits is how many decimal digits survive a trip through a double.
const float64Digits = 15

// widenDecimal allows for delta-rs, which passes decimals through a double, and whole ones through an int64.
func widenDecimal(value vector.Value, text string, direction int) (vector.Value, bool) {
	if value.Decimal.FitsPrecision(float64Digits) {
		return value, true
	}
	digits := float64Digits
	for !value.Decimal.FitsPrecision(digits) {
		digits++
	}
	margin := vector.Pow10(digits - float64Digits)
	if direction < 0 {
		margin = margin.Neg()
	}
	value.Decimal = value.Decimal.Add(margin)
	saturated := text == "9223372036854775807" || text == "-9223372036854775808"
	value.Null = saturated || !value.Decimal.FitsPrecision(value.Type.Precision)
	return value, false
}
