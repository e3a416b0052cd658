package parquet

import (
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
