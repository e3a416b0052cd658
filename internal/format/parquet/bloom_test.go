package parquet

import (
	"fmt"
	"testing"

	"github.com/deltasql/deltasql/internal/vector"
)

func TestTextRulesOutNoTimeOfDay(t *testing.T) {
	columns, rows := single(vector.Of(vector.StringType, []string{"10:00:00", "1:30", "20:00:00"}))
	data, _, err := writeBytes(columns, rows, WriterOptions{})
	check(t, err)
	file, err := openBytes(data)
	check(t, err)
	projection, err := file.Project([]Column{{Name: "c", Type: vector.TimeType}})
	check(t, err)
	if bounds := projection.Bounds([]int{0}); !bounds.Min.IsNull(0) {
		t.Errorf("the least time is given as %d microseconds", bounds.Min.Value(0).Int)
	}
	if probe, ok := file.leaves[0].storedBytes(vector.Value{Type: vector.TimeType, Int: 36e9}); ok {
		t.Errorf("a Bloom filter is asked for %q", probe)
	}
	if probe, ok := file.leaves[0].storedBytes(vector.StringValue("1:30")); !ok || string(probe) != "1:30" {
		t.Errorf("a Bloom filter is not asked for the text itself, but %q", probe)
	}
}

func TestAWrittenFilterHasEveryValueAndFewOthers(t *testing.T) {
	const rows = 30_000
	for name, valueOf := range map[string]func(int64) vector.Value{
		"integer":  func(n int64) vector.Value { return vector.Int32Value(int32(n - rows)) },
		"smallint": func(n int64) vector.Value { return vector.IntValue(vector.Int16Type, n-rows) },
		"double":   func(n int64) vector.Value { return vector.Float64Value(float64(n) + 0.5) },
		"text":     func(n int64) vector.Value { return vector.StringValue(fmt.Sprint("key ", n)) },
		"short": func(n int64) vector.Value {
			return vector.Value{Type: vector.DecimalOf(9, 2), Decimal: vector.Int128From(n - rows)}
		},
		"long": func(n int64) vector.Value {
			return vector.Value{Type: vector.DecimalOf(30, 2), Decimal: vector.Int128From(n - rows)}
		},
	} {
		// Few values make a dictionary and a filter that is read whole.
		for _, distinct := range []int64{500, rows} {
			values := vector.New(valueOf(0).Type, 0)
			for n := range int64(rows) {
				values.AppendValue(valueOf(n * 7919 % distinct * 2))
			}
			columns, batch := single(values)
			columns[0].Bloom = true
			data, _, err := writeBytes(columns, batch, WriterOptions{})
			check(t, err)
			file, err := openBytes(data)
			check(t, err)
			projection, err := file.Project(columns)
			check(t, err)
			group := projection.RowGroup(0)
			check(t, group.LoadIndexes(t.Context(), nil, [][]int{{0}}))
			var passed [2]int
			for n := range int64(1000) {
				may, err := group.MayContain(t.Context(), []int{0}, []vector.Value{valueOf(n*(distinct/500) - n*(distinct/500)%2 + n%2)})
				check(t, err)
				passed[n%2] += oneIf(may)
			}
			if passed[0] != 500 || passed[1] > 10 {
				t.Errorf("%s, %d values: of 500 each, %d present and %d absent ones pass", name, distinct, passed[0], passed[1])
			}
		}
	}
}
