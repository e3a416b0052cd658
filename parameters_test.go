package deltasql_test

import (
	"errors"
	"math"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/deltasql/deltasql"
)

func TestParametersKeepTheirMeaning(t *testing.T) {
	db := open(t)
	precise := time.Date(2024, 1, 2, 3, 4, 5, 999_999_600, time.UTC)
	for _, c := range []struct {
		typ   string
		value any
		want  string
	}{
		{"interval", 90 * time.Minute, "01:30:00"},
		{"bigint", time.Second, "1000000000"},
		{"interval[]", []time.Duration{-1500 * time.Millisecond}, "{-00:00:01.5}"},
		{"timestamp", precise, "2024-01-02 03:04:06"},
		{"text", precise, "2024-01-02 03:04:05.9999996+00:00:00"},
		{"date", time.Date(-43, 3, 15, 0, 0, 0, 0, time.UTC), "0044-03-15 BC"},
		{"bytea[]", [][]byte{{1, 2}, nil}, `{"\\x0102",NULL}`},
		{"text[]", []string{`a"b\`, "NULL", ""}, `{"a\"b\\","NULL",""}`},
		{"float8[]", []float64{math.Inf(1), 0.1}, "{Infinity,0.1}"},
		{"numeric[]", []string{"0.000000000000000000000001"}, "{0.000000000000000000000001}"},
	} {
		expectValue(t, db, c.want, "SELECT $1::"+c.typ+"::text", c.value)
	}
}

func TestWhatGoCannotCarryIsRefused(t *testing.T) {
	db := open(t)
	for _, c := range []struct {
		statement string
		args      []any
		code      string
	}{
		{`SELECT $1::text[]`, []any{[]string{"\xff"}}, "22021"},
		{`SELECT $1::struct<b: bytea>`, []any{map[string][]byte{"b": {1}}}, "42804"},
		{`SELECT $1::struct<city: text>`, []any{map[string]string{"city": "Oslo", "phone": "555"}}, "22P02"},
		{`SET idle_in_transaction_session_timeout = '1s'`, nil, "0A000"},
	} {
		_, err := db.ExecContext(t.Context(), c.statement, c.args...)
		if failure, ok := errors.AsType[*deltasql.Error](err); !ok || failure.Code != c.code {
			t.Errorf("%s gave %v, want %s", c.statement, err, c.code)
		}
	}
	expectValue(t, db, "-infinity", `SELECT '-infinity'::date`)
	if err := db.QueryRowContext(t.Context(), `SELECT 'infinity'::timestamptz`).Scan(new(time.Time)); err == nil {
		t.Error("infinity was scanned into a time.Time")
	}
}

func TestArrowTimesAreKeptOrRefused(t *testing.T) {
	conn := must(open(t).Conn(t.Context()))
	defer conn.Close()
	write := func(nanos arrow.Timestamp) error {
		schema := arrow.NewSchema([]arrow.Field{{Name: "at", Type: &arrow.TimestampType{Unit: arrow.Nanosecond}}}, nil)
		builder := array.NewRecordBuilder(memory.DefaultAllocator, schema)
		builder.Field(0).(*array.TimestampBuilder).Append(nanos)
		sources := map[string]array.RecordReader{"given": must(array.NewRecordReader(schema, []arrow.RecordBatch{builder.NewRecordBatch()}))}
		_, err := deltasql.Write(t.Context(), conn, deltasql.WriteOptions{Sources: sources}, `CREATE TABLE t AS TABLE given`)
		return err
	}
	expectOverflow(t, write(1_001))
	if err := write(1_000); err != nil {
		t.Fatal(err)
	}
	expectValue(t, conn, "1970-01-01 00:00:00.000001", `SELECT at::text FROM t`)

	reader := must(deltasql.QueryArrow(t.Context(), conn, `SELECT ARRAY[interval '3000000 hours']`))
	defer reader.Release()
	reader.Next()
	expectOverflow(t, reader.Err())
}

func expectOverflow(t *testing.T, err error) {
	t.Helper()
	if failure, ok := errors.AsType[*deltasql.Error](err); !ok || failure.Code != "22008" {
		t.Errorf("got %v, want 22008", err)
	}
}
