// Package variant writes Parquet's variant encoding as JSON.
//
// A vector holds a variant as its metadata, a dictionary of the keys, followed by
// its value. Both come from files, so every offset is checked before it is followed.
package variant

import (
	"encoding/base64"
	"math"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/internal/expr/calendar"
	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// The basic types, in a value's two lowest bits.
const (
	basicPrimitive = iota
	basicShortString
	basicObject
	basicArray
)

// The primitive types, in a value's six highest bits.
const (
	typeNull = iota
	typeTrue
	typeFalse
	typeInt8
	typeInt16
	typeInt32
	typeInt64
	typeDouble
	typeDecimal4
	typeDecimal8
	typeDecimal16
	typeDate
	typeInstant
	typeTimestamp
	typeFloat
	typeBinary
	typeString
	typeTime
	typeInstantNanos
	typeTimestampNanos
	typeUUID
)

const maxDepth = 1000

type decoder struct {
	dst         []byte
	keyOffsets  string
	keys        string
	offsetWidth int
	// budget ends the work on offsets that point at one value many times.
	budget  int
	corrupt bool
}

// AppendJSON writes a variant as compact JSON.
func AppendJSON(dst []byte, stored string) ([]byte, error) {
	d := decoder{dst: dst, budget: len(stored)}
	d.offsetWidth = int(d.unsigned(stored, 0, 1)>>6) + 1
	count := int(d.unsigned(stored, 1, d.offsetWidth))
	d.keyOffsets = d.slice(stored, 1+d.offsetWidth, (count+1)*d.offsetWidth)
	keysAt := 1 + d.offsetWidth + len(d.keyOffsets)
	d.keys = d.slice(stored, keysAt, int(d.unsigned(d.keyOffsets, count*d.offsetWidth, d.offsetWidth)))
	d.value(d.tail(stored, keysAt+len(d.keys)), 0)
	if d.corrupt {
		return dst, sqlerr.New(sqlerr.DataCorrupted, "malformed variant value")
	}
	return d.dst, nil
}

func (d *decoder) slice(s string, at, length int) string {
	if length < 0 || at+length > len(s) {
		d.corrupt = true
		return ""
	}
	return s[at : at+length]
}

func (d *decoder) tail(s string, at int) string { return d.slice(s, at, len(s)-at) }

func (d *decoder) unsigned(s string, at, width int) (n uint64) {
	for i, b := range []byte(d.slice(s, at, width)) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

func (d *decoder) signed(s string, at, width int) int64 {
	unused := 64 - 8*width
	return int64(d.unsigned(s, at, width)<<unused) >> unused
}

func (d *decoder) value(s string, depth int) {
	first := int(d.unsigned(s, 0, 1))
	d.budget--
	if d.corrupt || d.budget < 0 || depth > maxDepth {
		d.corrupt = true
		return
	}
	header := first >> 2
	body := s[1:]
	switch first & 3 {
	case basicPrimitive:
		d.primitive(header, body)
	case basicShortString:
		d.dst = jsontext.AppendQuoted(d.dst, d.slice(body, 0, header))
	case basicObject:
		d.container(body, "{}", 1+3*(header>>4&1), header>>2&3+1, header&3+1, depth)
	case basicArray:
		d.container(body, "[]", 1+3*(header>>2&1), 0, header&3+1, depth)
	}
}

// container writes a count, the ids of an object's keys, offsets, and then values.
func (d *decoder) container(s, brackets string, countWidth, idWidth, offsetWidth, depth int) {
	count := int(d.unsigned(s, 0, countWidth))
	offsetsAt := countWidth + count*idWidth
	values := d.tail(s, offsetsAt+(count+1)*offsetWidth)
	d.dst = append(d.dst, brackets[0])
	for i := 0; i < count && !d.corrupt; i++ {
		if i > 0 {
			d.dst = append(d.dst, ',')
		}
		if idWidth > 0 {
			at := int(d.unsigned(s, countWidth+i*idWidth, idWidth)) * d.offsetWidth
			from := d.unsigned(d.keyOffsets, at, d.offsetWidth)
			to := d.unsigned(d.keyOffsets, at+d.offsetWidth, d.offsetWidth)
			d.dst = append(jsontext.AppendQuoted(d.dst, d.slice(d.keys, int(from), int(to)-int(from))), ':')
		}
		d.value(d.tail(values, int(d.unsigned(s, offsetsAt+i*offsetWidth, offsetWidth))), depth+1)
	}
	d.dst = append(d.dst, brackets[1])
}

func (d *decoder) primitive(kind int, s string) {
	switch kind {
	case typeNull, typeTrue, typeFalse:
		d.dst = append(d.dst, [...]string{"null", "true", "false"}[kind]...)
	case typeInt8, typeInt16, typeInt32, typeInt64:
		d.dst = strconv.AppendInt(d.dst, d.signed(s, 0, 1<<(kind-typeInt8)), 10)
	case typeDouble:
		d.float(math.Float64frombits(d.unsigned(s, 0, 8)), 64)
	case typeFloat:
		d.float(float64(math.Float32frombits(uint32(d.unsigned(s, 0, 4)))), 32)
	case typeDecimal4, typeDecimal8:
		d.dst = decimal.Append(d.dst, vector.Int128From(d.signed(s, 1, 4<<(kind-typeDecimal4))), int(d.unsigned(s, 0, 1)))
	case typeDecimal16:
		d.dst = decimal.Append(d.dst, vector.Int128{Lo: d.unsigned(s, 1, 8), Hi: d.signed(s, 9, 8)}, int(d.unsigned(s, 0, 1)))
	case typeString:
		d.dst = jsontext.AppendQuoted(d.dst, d.slice(s, 4, int(d.unsigned(s, 0, 4))))
	default:
		d.dst = append(d.appendUnquoted(append(d.dst, '"'), kind, s), '"')
	}
}

// spelledOut names the infinities as PostgreSQL and Spark do.
var spelledOut = strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity")

func (d *decoder) float(f float64, bitSize int) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		d.dst = jsontext.AppendQuoted(d.dst, spelledOut.Replace(strconv.FormatFloat(f, 'g', -1, bitSize)))
	} else {
		d.dst = strconv.AppendFloat(d.dst, f, 'g', -1, bitSize)
	}
}

// appendUnquoted writes the types that JSON holds as strings.
func (d *decoder) appendUnquoted(dst []byte, kind int, s string) []byte {
	switch kind {
	case typeDate:
		return calendar.AppendDate(dst, int32(d.signed(s, 0, 4)))
	case typeTime:
		return calendar.AppendTime(dst, calendar.FloorMod(d.signed(s, 0, 8), calendar.Day))
	case typeInstant:
		return calendar.ISO8601.AppendInstant(dst, d.signed(s, 0, 8), nil)
	case typeInstantNanos:
		return calendar.ISO8601.AppendInstant(dst, calendar.FloorDiv(d.signed(s, 0, 8), 1000), nil)
	case typeTimestamp:
		return calendar.ISO8601.AppendTimestamp(dst, d.signed(s, 0, 8))
	case typeTimestampNanos:
		return calendar.ISO8601.AppendTimestamp(dst, calendar.FloorDiv(d.signed(s, 0, 8), 1000))
	case typeBinary:
		return base64.StdEncoding.AppendEncode(dst, []byte(d.slice(s, 4, int(d.unsigned(s, 0, 4)))))
	case typeUUID:
		var id uuid.UUID
		copy(id[:], d.slice(s, 0, len(id)))
		return append(dst, id.String()...)
	}
	d.corrupt = true
	return dst
}
