package main

import (
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/spark"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

const (
	rowCount = 120
	// copies is how many columns there are of each kind, so that each argument of a call has its own.
	copies = 3
	// specialCases has letters whose other case is longer, or depends on their place.
	specialCases = "Straße İ ΟΔΟΣ"
)

// kind is a type, with the values that its columns hold beside NULL.
type kind struct {
	name, ours, spark string
	values            []string
}

var (
	fields = strings.Fields
	floats = "0 -0 1 -1 0.5 2.5 -3.5 0.1 -0.125 1234.5675 2.675 1e-7 16777217 3e9 1e19 NaN Infinity -Infinity"
	stamps = []string{
		"2020-01-05 10:30:01.5", "2016-11-06 01:30:00", "1969-12-31 23:59:59.999999", "2024-02-29 00:00:00",
		"2021-01-03 23:00:00", "2020-01-31 12:00:00", "2021-03-14 02:30:00", "1947-07-01 05:06:07.000123",
	}
)

var kinds = []kind{
	{"bool", "boolean", "BOOLEAN", fields("true false")},
	{"tiny", "tinyint", "TINYINT", fields("0 1 -1 7 127 -128")},
	{"int", "integer", "INT", fields("0 1 -1 2 3 -2 15 -25 33 64 2147483647 -2147483648")},
	{"big", "bigint", "BIGINT", fields("0 1 -1 3 -15 16777217 4294967296 9007199254740993 9223372036854775807 -9223372036854775808")},
	{"dec", "numeric(9,2)", "DECIMAL(9,2)", fields("0 1 -1 0.5 2.5 -3.5 12.35 -0.05 3 9999999.99")},
	{"wide", "numeric(38,10)", "DECIMAL(38,10)", fields("0 1 -2.5 0.0000000001 7.1234567895 1234567890123456789012345678.5")},
	{"bare", "numeric", "DECIMAL(38,18)", fields("0 1 -2.5 3 0.000000000000000001 12345.678")},
	{"real", "real", "FLOAT", fields(floats)},
	{"double", "float8", "DOUBLE", fields(floats + " 0.30000000000000004 1e300 5e-324")},
	{"text", "text", "STRING", []string{
		"", " ", "a", "b", "ab", "A", "aa", " a bad one ", "ab ab-1-2", "Çé a.csv\n", "😀é", "\ta_%\\", specialCases, "a,b,,c",
		"12", " -7 ", "+1.50", "1e2", "0x1F", "1_000", "1d", "NaN", "-inf", "true", "Y", "on", "of",
		"2020-01-05", "2020-1-5 7:08:09.25", "2020-01-05T23:30:00-02:00", "2020-02-30", "2020", "01/02/2020", "2020-01-05 24:00:00", "epoch",
	}},
	{"bytes", "bytea", "BINARY", []string{"", "a", "ab", "é", " abc "}},
	{"date", "date", "DATE", fields("2020-01-31 1999-12-26 2024-02-29 2021-01-03 1969-12-31 2020-01-05 2023-02-28 1582-10-10")},
	{"stamp", "timestamp", "TIMESTAMP_NTZ", stamps},
	{"instant", "timestamptz", "TIMESTAMP", stamps},
	{"uuid", "uuid", "STRING", fields("a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11 00000000-0000-0000-0000-000000000009")},
	{"ints", "integer[]", "ARRAY<INT>", fields("[] [1] [3,1,2,1] [null] [2,null,1,null] [0,-1,15]")},
	{"texts", "text[]", "ARRAY<STRING>", fields(`[] ["a"] ["b","","a","b"] [null] ["é",null,"A"]`)},
	{"map", "map<text,integer>", "MAP<STRING,INT>", fields(`{} {"a":1} {"b":null,"a":2,"":3}`)},
	{"struct", "struct<a: integer, b: text>", "STRUCT<a: INT, b: STRING>", fields(`{"a":1,"b":"x"} {"a":null,"b":null}`)},
	// Only the classes that ask for these get them.
	{"count", "integer", "INT", fields("0 1 2 3 5 12 30 -1 -2 -7")},
	{"like", "text", "STRING", []string{"", "%", "a%", "_", "%B_1%", `%\_\%%`, `%\\`, "ç_%", "%.csv_", "_é"}},
}

// sample is an argument: a column, or a constant.
type sample struct {
	// text is in our dialect, and spark in Spark's where that differs.
	text, spark string
	bound       expr.Expr
	kind        kind
}

func boundOf(samples []sample) []expr.Expr {
	bound := make([]expr.Expr, len(samples))
	for i, s := range samples {
		bound[i] = s.bound
	}
	return bound
}

func integers(values ...int32) []sample {
	samples := make([]sample, len(values))
	for i, n := range values {
		samples[i] = sample{text: fmt.Sprint(n), bound: expr.Const(vector.Int32Value(n))}
	}
	return samples
}

func intervals(spans ...string) []sample {
	samples := make([]sample, len(spans))
	for i, span := range spans {
		samples[i] = sample{text: "INTERVAL '" + span + "'", bound: expr.Const(parse(vector.IntervalType, span))}
	}
	return samples
}

var units = quoted(fields("year YEAR yyyy yy quarter month mon MM week day dow doy hour minute second millisecond microsecond")...)

// constants are the arguments of the classes that no column suits.
var constants = map[expr.SparkClass][]sample{
	"digits": integers(0, 1, 3, -1), "positive": integers(1, 2, 40), "group": integers(0, 1), "places": integers(0, 1, 3),
	"bits": integers(0, 224, 256, 384, 512, 7),
	"flag": {{text: "true", bound: expr.Bool(true)}, {text: "false", bound: expr.Bool(false)}},
	"unit": units, "field": units, "period": units, "months": units, "step": bareWords("YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND"),
	"interval":    intervals("1 month", "-13 month", "2 day", "90 second"),
	"resolution":  integers(0, 2, 3, 6),
	"clock":       {{text: clock, bound: &expr.Call{Typ: vector.TimestampTZType}}},
	"label":       quoted("a"),
	"space":       quoted(" "),
	"escape":      quoted("!", `\`),
	"regex":       quoted(`(a|ab)`, `(\d+)`, `^(\w+) .+`, `(b*)`, `(csv)$`, `([ ,-])`, `(v.)`, `(\s)`, `()`),
	"posix":       quoted(`(a|ab)`, `\d+$`, `^\S+ .+`, `csv$`, `v.`, `[.$]`, `\.csv`, `(?i)^A.`),
	"length":      append(integers(0, 2, 40), sample{text: "9223372036854775807", bound: expr.Const(vector.Int64Value(math.MaxInt64))}),
	"replacement": quoted("", "X", `$1\$$0`),
	"separator":   quoted("[;,]", `=|\|`),
	"pairs":       quoted("a:1,b:2", "a=1;b|2", "", "a"),
	"document":    quoted(`{"a":{"0":1}}`, `{"a":[1,{"b":"x"}],"c":null,"d":"é\n"}`, "nothing"),
	"path":        quoted("$", "$.a", "$.a[0]", "$.a[1].b", "$.c", "$['d']", "$.z"),
	"pattern":     quoted("yyyy-MM-dd-HH", "yy/M/d h:mm:ss a", "EEE, dd MMM yyyy", "EEEE MMMM D", "HH:mm:ss.SSS", "yyyyMMdd'T'"),
	"written":     quoted("2020-01-05", "01/08/99", "2016-11-06 01:30", "20200229", "2020-1-5", "1/08/2020", "05 jan 2020"),
	"reading":     quoted("yyyy-MM-dd", "MM/dd/yy", "yyyy-MM-dd HH:mm", "yyyyMMdd", "M/d/yyyy", "dd MMM yyyy"),
	"zone":        quoted("UTC", "America/New_York", "+02:00", "GMT-5", "PST", "CET", "IST"),
	"weekday":     quoted("MO", "sun", "Friday"),
}

func bareWords(words string) []sample {
	samples := quoted(fields(words)...)
	for i := range samples {
		samples[i].spark = strings.Trim(samples[i].spark, "'")
	}
	return samples
}

type table struct {
	columns []plan.Column
	samples [copies][]sample
	// cells holds the text of each row's values, or nil for NULL.
	cells [rowCount][]*string
	rows  [rowCount]*vector.Batch
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func parse(t *vector.Type, spelled string) vector.Value {
	if t.IsNested() {
		document := expr.Const(vector.Value{Type: vector.JSONType, Text: spelled})
		return must(expr.Evaluate(nil, must(expr.Coerce(document, t, expr.Explicit))))
	}
	return must(text.Parse(t, spelled, text.Options{}))
}

func newTable(ids *plan.IDs) *table {
	t := &table{}
	random := rand.New(rand.NewPCG(1, 2))
	for row := range t.rows {
		t.rows[row] = &vector.Batch{Rows: 1}
	}
	for position := range copies {
		for _, k := range kinds {
			column := ids.NewColumn(k.name+strconv.Itoa(position), must(planner.Type(must(sql.ParseType(k.ours)))))
			t.columns = append(t.columns, column)
			t.samples[position] = append(t.samples[position], sample{text: column.Name, bound: column.Ref(), kind: k})
			for row, n := range random.Perm(rowCount) {
				value := vector.NullValue(column.Type)
				cell := (*string)(nil)
				n %= len(k.values) + 1
				if n < len(k.values) {
					value = parse(column.Type, k.values[n])
					cell = &k.values[n]
				}
				t.cells[row] = append(t.cells[row], cell)
				t.rows[row].Columns = append(t.rows[row].Columns, vector.FromValues(column.Type, value))
			}
		}
	}
	return t
}

// query spells the table for Spark.
func (t *table) query() string {
	items := []string{"col1 AS id"}
	rows := make([]string, rowCount)
	for i, column := range t.columns {
		format := "CAST(col%d AS %s) AS %s"
		if column.Type.IsNested() {
			format = "from_json(col%d, '%s') AS %s"
		}
		items = append(items, fmt.Sprintf(format, i+2, kinds[i%len(kinds)].spark, column.Name))
	}
	for row, cells := range t.cells {
		rows[row] = strconv.Itoa(row + 1)
		for _, cell := range cells {
			if cell == nil {
				rows[row] += ", NULL"
			} else {
				rows[row] += ", " + sql.QuoteSparkString(*cell)
			}
		}
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM VALUES (" + strings.Join(rows, "), (") + ")"
}

func isSpecial(s sample) bool { return s.kind.name == "count" || s.kind.name == "like" }

// samplesOf lists the arguments of a class for a position in a call.
func (t *table) samplesOf(class expr.SparkClass, position int) []sample {
	if samples, ok := constants[class]; ok {
		if class == "label" {
			return quoted("f" + strconv.Itoa(position))
		}
		return samples
	}
	columns := slices.Clone(t.samples[position%copies])
	if class == "count" || class == "like" {
		return slices.DeleteFunc(columns, func(s sample) bool { return s.kind.name != string(class) })
	}
	return slices.DeleteFunc(columns, func(s sample) bool { return isSpecial(s) || !spark.IsOf(class, s.bound) })
}

// samplesFor lists the columns that a parameter of one of our functions takes.
func (t *table) samplesFor(param *vector.Type, position int) []sample {
	return slices.DeleteFunc(slices.Clone(t.samples[position%copies]), func(s sample) bool {
		if param.IsInteger() {
			// A function may take it for a length.
			return s.kind.name != "count"
		}
		return isSpecial(s) || param.Kind != vector.Null && param.Kind != s.bound.Type().Kind
	})
}
