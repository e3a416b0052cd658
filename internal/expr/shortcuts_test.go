package expr_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
)

// shortcutColumns have ordinary values, and one on which the shortcuts give up without its being an error.
var shortcutColumns = []struct {
	t        *vector.Type
	ordinary func(r *rand.Rand) string
	far      string
}{
	{vector.DateType, func(r *rand.Rand) string { return drawTime(r).Format(time.DateOnly) }, "9000-02-03"},
	{vector.TimestampType, drawTimestamp, "9000-02-03 04:05:06"},
	{vector.TimestampTZType, drawTimestamp, "9000-02-03 04:05:06"},
	{vector.DecimalOf(30, 4), drawDecimal, "1234567890123456.789"},
	{vector.DecimalOf(24, 2), drawDecimal, "-123456789012345678.9"},
	{vector.IntervalType, func(r *rand.Rand) string {
		return fmt.Sprintf("%d mon %d days %d s", r.IntN(99)-50, r.IntN(99)-50, r.IntN(1e6))
	}, "900000 years"},
}

func drawTime(r *rand.Rand) time.Time {
	return time.Date(1969, 1, 1, 0, 0, r.IntN(1e8), r.IntN(1e9), time.UTC)
}

func drawTimestamp(r *rand.Rand) string { return drawTime(r).Format("2006-01-02 15:04:05.000000") }

func drawDecimal(r *rand.Rand) string {
	return fmt.Sprintf("%d.%03d", (r.Int64N(2e9)-1e9)>>r.IntN(30), 25*(1+r.IntN(39)))
}

func shortcutExpressions(b *define.Builder) (all []expr.Expr) {
	column := func(i int) expr.Expr { return &expr.Column{ID: expr.ColumnID(i), Typ: shortcutColumns[i].t} }
	date, timestamp, instant, fine, coarse, period := column(0), column(1), column(2), column(3), column(4), column(5)
	for _, moment := range []expr.Expr{date, timestamp, instant} {
		for _, field := range strings.Fields("year quarter month week day dow doy isoyear century epoch") {
			all = append(all, b.Call("extract", define.String(field), moment))
		}
		for _, unit := range strings.Fields("week month year century") {
			all = append(all, b.Call("date_trunc", define.String(unit), moment))
		}
		months := b.Cast(define.String("13 months -2 days 5 hours"), vector.IntervalType)
		all = append(all, b.Call("+", moment, months), b.Call("-", moment, months))
		step := b.Cast(define.String("3 days -5 hours"), vector.IntervalType)
		all = append(all, b.Call("+", moment, step), b.Call("-", moment, step), b.Call("date_bin", step, moment, b.Cast(date, moment.Type())))
	}
	all = append(all,
		b.Call("extract", define.String("second"), instant), b.Call("extract", define.String("hour"), instant),
		b.Call("+", date, define.Integer(40)), b.Call("-", date, define.Integer(40)), b.Call("-", date, b.Cast(timestamp, vector.DateType)),
		b.Call("-", timestamp, b.Cast(date, vector.TimestampType)),
		b.Call("/", fine, coarse), b.Call("%", fine, coarse), b.Call("-", fine), b.Call("abs", fine), b.Call("sign", fine),
		b.Cast(fine, vector.Float64Type), b.Cast(fine, vector.Int64Type), b.Cast(fine, vector.DecimalOf(18, 1)), b.Cast(fine, vector.DecimalOf(38, 9)),
	)
	length := b.Call("-", timestamp, b.Cast(date, vector.TimestampType))
	all = append(all, b.Call("+", date, b.Cast(instant, vector.TimeType)), b.Call("+", length, period), b.Call("-", length, period))
	for _, name := range strings.Fields("round trunc ceil floor") {
		all = append(all, b.Call(name, fine), b.Call(name, fine, define.Integer(2)), b.Call(name, coarse, define.Integer(2)))
	}
	return all
}

func TestShortcutsAgreeWithGeneralKernels(t *testing.T) {
	const rows = 700
	random := rand.New(rand.NewPCG(11, 12))
	var expressions []expr.Expr
	if _, err := define.Build(registry, func(b *define.Builder) expr.Expr {
		expressions = shortcutExpressions(b)
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	oslo, err := time.LoadLocation("Europe/Oslo")
	if err != nil {
		t.Fatal(err)
	}
	for _, zone := range []*time.Location{nil, oslo} {
		quick := newTestEvaluator(t, zone, len(shortcutColumns), expressions)
		general := newTestEvaluator(t, zone, len(shortcutColumns), expressions)
		// Later batches meet the tables that earlier ones left.
		for range 4 {
			ordinary, spoiled := &vector.Batch{Rows: rows}, &vector.Batch{Rows: rows + 1}
			for _, column := range shortcutColumns {
				values := make([]vector.Value, rows)
				for i := range values {
					values[i] = parsed(t, column.t, column.ordinary(random))
				}
				values[random.IntN(rows)] = vector.NullValue(column.t)
				ordinary.Columns = append(ordinary.Columns, vector.FromValues(column.t, values...))
				spoiled.Columns = append(spoiled.Columns, vector.FromValues(column.t, append(values, parsed(t, column.t, column.far))...))
			}
			got, want := quick(ordinary), general(spoiled)
			for i, e := range expressions {
				for row := range rows {
					if vector.CompareRows(got[i], row, want[i], row) != 0 {
						t.Fatalf("%v in %v is %v, want %v", e, zone, got[i].Value(row), want[i].Value(row))
					}
				}
			}
		}
	}
}

func TestTextShortcutsAgreeWithPackageStrings(t *testing.T) {
	random := rand.New(rand.NewPCG(13, 14))
	values := make([]vector.Value, 1000)
	for i := range values {
		runes := make([]rune, random.IntN(25))
		for j := range runes {
			runes[j] = []rune("@AMZ[`amz{ 09éÖ€")[random.IntN(13+3*(i%2))]
		}
		values[i] = vector.StringValue(string(runes))
	}
	reversed := func(s string) string {
		runes := []rune(s)
		slices.Reverse(runes)
		return string(runes)
	}
	for _, c := range []struct {
		call []string
		want func(string) string
	}{
		{[]string{"upper"}, strings.ToUpper}, {[]string{"lower"}, strings.ToLower}, {[]string{"reverse"}, reversed},
		{[]string{"translate", "amaz", "12"}, strings.NewReplacer("a", "1", "m", "2", "z", "").Replace},
		{[]string{"replace", "a", "aa"}, strings.NewReplacer("a", "aa").Replace},
		{[]string{"replace", "a", "-"}, strings.NewReplacer("a", "-").Replace},
		{[]string{"hex"}, func(s string) string { return fmt.Sprintf("%X", s) }},
	} {
		args := []expr.Expr{&expr.Column{Typ: vector.StringType}}
		for _, constant := range c.call[1:] {
			args = append(args, define.String(constant))
		}
		call, err := registry.Resolve(c.call[0], args...)
		if err != nil {
			t.Fatal(err)
		}
		batch := &vector.Batch{Rows: len(values), Columns: []*vector.Vector{vector.FromValues(vector.StringType, values...)}}
		results := newTestEvaluator(t, nil, 1, []expr.Expr{call})(batch)[0]
		for row, value := range values {
			if got, want := results.Value(row).Text, c.want(value.Text); got != want {
				t.Fatalf("%v of %q is %q, want %q", c.call, value.Text, got, want)
			}
		}
	}
}

func parsed(t *testing.T, typ *vector.Type, s string) vector.Value {
	value, err := text.Parse(typ, s, text.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func newTestEvaluator(t *testing.T, zone *time.Location, columns int, expressions []expr.Expr) func(*vector.Batch) []*vector.Vector {
	layout := make([]expr.ColumnID, columns)
	for i := range layout {
		layout[i] = expr.ColumnID(i)
	}
	evaluator, err := expr.NewEvaluator(&expr.Env{Zone: zone}, layout, expressions...)
	if err != nil {
		t.Fatal(err)
	}
	return func(batch *vector.Batch) []*vector.Vector {
		results, err := evaluator.Eval(batch)
		if err != nil {
			t.Fatal(err)
		}
		return results.Columns
	}
}
