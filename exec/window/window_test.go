package window

import (
	"fmt"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/exec/internal/harness"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sample"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// The columns of a scenario. The start and the end are the key moved to the frame's bounds.
const (
	partitionColumn = iota
	keyColumn
	idColumn
	valueColumn
	startColumn
	endColumn
	floatColumn
	offsetColumn
	bucketsColumn
)

type scenario struct {
	*Window
	frame Call
	rows  [][]vector.Value
}

func newScenario(t *testing.T, s *sample.Source, q *pipeline.Query, count, partitions int) *scenario {
	s.Extremes = false
	c := &scenario{Window: &Window{Query: q, Profile: &pipeline.Profile{}, Carried: valueColumn + 1, PartitionBy: []int{partitionColumn}}}
	c.Types = slices.Repeat([]*vector.Type{vector.Int32Type}, endColumn+1)
	c.Types = append(c.Types, vector.Float64Type, vector.Int64Type, vector.Int64Type)
	c.OrderBy = []keys.Order{{Column: keyColumn, Descending: s.IntN(2) == 0, NullsFirst: s.IntN(2) == 0}}
	start := plan.BoundKind(s.IntN(4))
	end := max(start, plan.BoundKind(1+s.IntN(4)))
	c.frame = Call{Unit: plan.FrameUnit(s.IntN(3)), Exclude: plan.FrameExclusion(s.IntN(4) * s.IntN(2)),
		Start: drawBound(s, start, startColumn), End: drawBound(s, end, endColumn)}
	if c.frame.Unit == plan.RowsFrame {
		c.OrderBy = append(c.OrderBy, keys.Order{Column: idColumn})
	}
	batch := vector.NewBatch(c.Types)
	for id := range count {
		key := s.Value(vector.Int32Type)
		partition := vector.Int32Value(int32(s.IntN(partitions)))
		value := s.Value(vector.Int32Type)
		float := vector.Value{Type: vector.Float64Type, Null: value.Null, Float: float64(value.Int)}
		batch.AppendRow(partition, key, vector.Int32Value(int32(id)), value, c.moved(key, c.frame.Start), c.moved(key, c.frame.End),
			float, vector.Int64Value(int64(s.IntN(60)-30)), vector.Int64Value(1+7*partition.Int))
	}
	c.Input, c.rows = harness.Input(q, s, batch), sample.Rows(batch)
	for _, name := range c.functions() {
		if name == "median" {
			c.add(t, name, false, floatColumn)
		} else {
			c.add(t, name, name == "last_value", valueColumn)
		}
	}
	return c
}

func (c *scenario) add(t *testing.T, name string, ignoreNulls bool, positions ...int) {
	call := c.frame
	var types []*vector.Type
	for _, position := range positions {
		types = append(types, c.Types[position])
	}
	var err error
	if call.Function, err = aggregate.Resolve(name, types...); err != nil {
		t.Fatal(err)
	}
	call.Inputs = call.Function.Params
	call.Positions = positions
	call.OrderKeys = len(c.OrderBy)
	call.IgnoreNulls = ignoreNulls
	call.Distinct = name == "count"
	call.Fraction = 0.5
	c.Calls = append(c.Calls, call)
}

// functions includes those that depend on the order of peers only if there are none.
func (c *scenario) functions() []string {
	if c.frame.Unit == plan.RowsFrame {
		return []string{"sum", "max", "count", "median", "array_agg", "first_value", "last_value"}
	}
	return []string{"sum", "max", "count", "median"}
}

func drawBound(s *sample.Source, kind plan.BoundKind, column int) Bound {
	if kind != plan.Preceding && kind != plan.Following {
		return Bound{Kind: kind}
	}
	return Bound{Kind: kind, Offset: sample.Choose(s, 0, 1, 2, 20, 300), Key: keyColumn, Value: column}
}

// distance is how far after the current row a bound lies.
func distance(bound Bound) int {
	return []int{-1 << 40, -bound.Offset, 0, bound.Offset, 1 << 40}[bound.Kind]
}

func (c *scenario) direction() int64 {
	if c.OrderBy[0].Descending {
		return -1
	}
	return 1
}

func (c *scenario) moved(key vector.Value, bound Bound) vector.Value {
	key.Int += c.direction() * int64(int32(distance(bound)))
	return key
}

// place is where a row lies on the line along which a frame's offsets count.
func (c *scenario) place(partition [][]vector.Value, row int) int {
	key := partition[row][keyColumn]
	switch {
	case c.frame.Unit == plan.RowsFrame:
		return row
	case c.frame.Unit == plan.GroupsFrame:
		return len(slices.CompactFunc(slices.Clone(partition[:row+1]), func(a, b []vector.Value) bool { return a[keyColumn].Compare(b[keyColumn]) == 0 }))
	case !key.Null:
		return int(key.Int * c.direction())
	case c.OrderBy[0].NullsFirst:
		return -1 << 30
	}
	return 1 << 30
}

func (c *scenario) expected() (results [][]vector.Value) {
	partitions := map[int64][][]vector.Value{}
	for _, row := range c.rows {
		partitions[row[partitionColumn].Int] = append(partitions[row[partitionColumn].Int], row)
	}
	for _, partition := range partitions {
		key := c.OrderBy[0]
		slices.SortStableFunc(partition, func(a, b []vector.Value) int {
			return key.Compare(vector.NewConstant(a[keyColumn], 1), 0, vector.NewConstant(b[keyColumn], 1), 0)
		})
		places := make([]int, len(partition))
		for row := range partition {
			places[row] = c.place(partition, row)
		}
		for row, values := range partition {
			var frame []vector.Value
			start, end := c.frame.Start, c.frame.End
			if c.frame.Unit == plan.RangeFrame && values[keyColumn].Null {
				start.Offset, end.Offset = 0, 0
			}
			for other, place := range places {
				peer := place == places[row]
				self := other == row
				offset := place - places[row]
				excluded := []bool{false, self, peer, peer && !self}[c.frame.Exclude]
				if !excluded && offset >= distance(start) && offset <= distance(end) {
					frame = append(frame, partition[other][valueColumn])
				}
			}
			results = append(results, slices.Concat(values[:c.Carried], summarize(frame)[:len(c.Calls)]))
		}
	}
	return results
}

func summarize(frame []vector.Value) []vector.Value {
	null := vector.NullValue(vector.Int64Type)
	sum := null
	highest := null
	list := null
	first := null
	last := null
	var values []int64
	if len(frame) > 0 {
		list = vector.Value{Type: vector.ListOf(vector.Int32Type), Items: frame}
		first = frame[0]
	}
	for _, value := range frame {
		if value.Null {
			continue
		}
		sum = vector.Int64Value(sum.Int + value.Int)
		last = value
		values = append(values, value.Int)
		if highest.Null || value.Int > highest.Int {
			highest = value
		}
	}
	slices.Sort(values)
	median := null
	if n := len(values); n > 0 {
		median = vector.Float64Value(float64(values[(n-1)/2]+values[n/2]) / 2)
	}
	distinct := vector.Int64Value(int64(len(slices.Compact(values))))
	return []vector.Value{sum, highest, distinct, median, list, first, last}
}

func TestFramesAgreeWithTheirDefinition(t *testing.T) {
	for seed := range 300 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := sample.New(seed, []int{3, 25}[seed%2])
			count := sample.Choose(s, 0, 1, 39, 100)
			c := newScenario(t, s, harness.Query(t, s, 0), count, 1+count/40)
			harness.SameRows(t, harness.Rows(t, c.Produce), c.expected())
		})
	}
}

func TestPartitionsSpill(t *testing.T) {
	for seed := range 3 {
		s := sample.New(seed, 25)
		q := harness.Query(t, s, 256<<10)
		q.BatchSize, q.Workers = 64, 2
		c := newScenario(t, s, q, 4000, 200)
		harness.SameRows(t, harness.Rows(t, c.Produce), c.expected())
		harness.Spilled(t, c.Profile)
	}
}

// withEveryFunction replaces the calls by those that hold no frame in memory.
func (c *scenario) withEveryFunction(t *testing.T) {
	c.Calls = nil
	for _, name := range []string{"rank", "dense_rank", "percent_rank", "cume_dist"} {
		c.add(t, name, false)
	}
	c.add(t, "sum", false, valueColumn)
	c.add(t, "min", false, floatColumn)
	c.add(t, "max_by", false, valueColumn, idColumn)
	// The ID settles the order of peers, but makes no peers of its own.
	if len(c.OrderBy) == 1 {
		c.OrderBy = append(c.OrderBy, keys.Order{Column: idColumn})
	}
	exact := len(c.Calls)
	c.add(t, "row_number", false)
	c.add(t, "ntile", false, bucketsColumn)
	c.add(t, "last", false, valueColumn)
	for _, ignoreNulls := range []bool{false, true} {
		c.add(t, "lag", ignoreNulls, valueColumn)
		c.add(t, "lead", ignoreNulls, valueColumn, offsetColumn, idColumn)
		c.add(t, "first_value", ignoreNulls, valueColumn)
		c.add(t, "last_value", ignoreNulls, valueColumn)
		c.add(t, "nth_value", ignoreNulls, valueColumn, bucketsColumn)
	}
	for i := exact; i < len(c.Calls); i++ {
		c.Calls[i].OrderKeys = c.Calls[0].OrderKeys
	}
}

func TestLargePartitionsSpill(t *testing.T) {
	for seed := range 12 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := sample.New(seed, []int{3, 25, 2000}[seed%3])
			q := harness.Query(t, s, 0)
			q.BatchSize = 2048
			c := newScenario(t, s, q, 1200, 1+seed%4)
			c.withEveryFunction(t)
			if seed%4 == 0 {
				c.PartitionBy = nil
			}
			onOnePage := harness.Rows(t, c.Produce)
			*q = *harness.Query(t, s, sample.Choose[int64](s, 128<<10, 192<<10))
			q.BatchSize = sample.Choose(s, 8, 20)
			q.Workers = min(q.Workers, 2)
			harness.SameRows(t, harness.Rows(t, c.Produce), onOnePage)
			harness.Spilled(t, c.Profile)
		})
	}
}

func TestDroppingOutrankedRowsKeepsTheLeaders(t *testing.T) {
	for seed := range 12 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := sample.New(seed, []int{3, 25, 2000}[seed%3])
			q := harness.Query(t, s, sample.Choose[int64](s, 0, 0, 256<<10))
			q.BatchSize = sample.Choose(s, 2, 20)
			c := newScenario(t, s, q, sample.Choose(s, 0, 900, 900), sample.Choose(s, 1, 30, 3000))
			c.Calls = nil
			c.add(t, "rank", false)
			highest := sample.Choose(s, 1, 3)
			leaders := func() [][]vector.Value {
				return slices.DeleteFunc(harness.Rows(t, c.Produce), func(row []vector.Value) bool { return row[c.Carried].Int > int64(highest) })
			}
			want := leaders()
			c.MaxRank = highest
			harness.SameRows(t, leaders(), want)
		})
	}
}
