package deltasql

import (
	"database/sql/driver"
	"io"
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/deltasql/deltasql/internal/expr/calendar"
	"github.com/deltasql/deltasql/internal/format/pg"
	"github.com/deltasql/deltasql/internal/vector"
)

type rows struct {
	stream  *stream
	readers []columnReader
	next    int
}

// columnReader boxes a row that is not NULL.
type columnReader struct {
	goType reflect.Type
	read   func(v *vector.Vector, row int) driver.Value
}

func newRows(s *stream, err error) (driver.Rows, error) {
	if err != nil {
		return nil, err
	}
	r := &rows{stream: s}
	for _, f := range s.fields {
		r.readers = append(r.readers, s.conn.newColumnReader(f.Type))
	}
	return r, nil
}

func reading[Stored vector.Element, Boxed any](convert func(Stored) Boxed) columnReader {
	return columnReader{reflect.TypeFor[Boxed](), func(v *vector.Vector, row int) driver.Value {
		return convert(vector.At[Stored](v, row))
	}}
}

// readingTime gives the infinities as text, which cannot be scanned into a time.Time.
func readingTime[Stored int32 | int64](lowest, highest Stored, convert func(Stored) time.Time) columnReader {
	return columnReader{reflect.TypeFor[time.Time](), func(v *vector.Vector, row int) driver.Value {
		switch stored := vector.At[Stored](v, row); stored {
		case lowest:
			return "-infinity"
		case highest:
			return "infinity"
		default:
			return convert(stored)
		}
	}}
}

func readingInstant(zone *time.Location) columnReader {
	return readingTime(calendar.NegativeInfiniteTimestamp, calendar.InfiniteTimestamp, func(micros int64) time.Time {
		return time.UnixMicro(micros).In(zone)
	})
}

func widen[T int8 | int16 | int32 | int64](n T) int64 { return int64(n) }

func (c *conn) newColumnReader(t *vector.Type) columnReader {
	options := c.session.TextOptions()
	switch t.Kind {
	case vector.Bool:
		return reading(func(b bool) bool { return b })
	case vector.Int8:
		return reading(widen[int8])
	case vector.Int16:
		return reading(widen[int16])
	case vector.Int32:
		return reading(widen[int32])
	case vector.Int64:
		if !t.IsObjectName() {
			return reading(widen[int64])
		}
	case vector.Float32:
		return reading(func(f float32) float64 { return float64(f) })
	case vector.Float64:
		return reading(func(f float64) float64 { return f })
	case vector.Binary:
		return reading(func(s string) []byte { return append([]byte{}, s...) })
	case vector.Date:
		return readingTime(calendar.NegativeInfiniteDate, calendar.InfiniteDate, func(days int32) time.Time {
			return time.Unix(int64(days)*86_400, 0).UTC()
		})
	case vector.Timestamp:
		return readingInstant(time.UTC)
	case vector.TimestampTZ:
		return readingInstant(options.Zone)
	}
	encode := pg.NewTextEncoder(t, options)
	var spelled []byte
	return columnReader{reflect.TypeFor[string](), func(v *vector.Vector, row int) driver.Value {
		spelled = encode(spelled[:0], v, row)
		return string(spelled)
	}}
}

func (r *rows) Next(dest []driver.Value) error {
	if r.next == r.stream.batch.Rows {
		r.next = 0
		if err := r.stream.fetch(); err != nil {
			return err
		}
		if r.stream.batch.Rows == 0 {
			return io.EOF
		}
	}
	for i, column := range r.stream.batch.Columns {
		dest[i] = nil
		if !column.IsNull(r.next) {
			dest[i] = r.readers[i].read(column, r.next)
		}
	}
	r.next++
	return nil
}

func (r *rows) Close() error { return r.stream.close() }

func (r *rows) Columns() []string {
	names := make([]string, len(r.stream.fields))
	for i, f := range r.stream.fields {
		names[i] = f.Name
	}
	return names
}

func (r *rows) ColumnTypeScanType(i int) reflect.Type { return r.readers[i].goType }

// ColumnTypeDatabaseTypeName leaves out lengths, as database/sql asks.
func (r *rows) ColumnTypeDatabaseTypeName(i int) string {
	t := r.stream.fields[i].Type
	name := t.String()
	if !t.IsNested() {
		name, _, _ = strings.Cut(name, "(")
	}
	return strings.ToUpper(name)
}

func (r *rows) ColumnTypeNullable(i int) (nullable, ok bool) {
	return !r.stream.fields[i].NotNull, true
}

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.stream.fields[i].Type
	return int64(t.Precision), int64(t.Scale), t.Kind == vector.Decimal
}

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	switch t := r.stream.fields[i].Type; {
	case t.Length > 0:
		return int64(t.Length), true
	case t.Kind == vector.String, t.Kind == vector.Binary:
		return math.MaxInt64, true
	}
	return 0, false
}
