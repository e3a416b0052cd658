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

// The columns of a scenario. The last two are the key moved to the frame's bounds.
const (
	partitionColumn = iota
	keyColumn
	idColumn
	valueColumn
	startColumn
	endColumn
)

type scenario struct {
	*Window
	frame Call
	rows  [][]vector.Value
}

func newScenario(t *testing.T, s *sample.Source, q *pipeline.Query, count int) *scenario {
	s.Extremes = false
	c := &scenario{Window: &Window{Query: q, Profile: &pipeline.Profile{}, Carried: valueColumn + 1, PartitionBy: []int{partitionColumn}}}
	c.Types = slices.Repeat([]*vector.Type{vector.Int32Type}, endColumn+1)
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
		partition := vector.Int32Value(int32(s.IntN(1 + count/40)))
		batch.AppendRow(partition, key, vector.Int32Value(int32(id)), s.Value(vector.Int32Type), c.moved(key, c.frame.Start), c.moved(key, c.frame.End))
	}
	c.Input, c.rows = harness.Input(q, s, batch), sample.Rows(batch)
	for _, name := range c.functions() {
		call := c.frame
		err := error(nil)
		if call.Function, err = aggregate.Resolve(name, vector.Int32Type); err != nil {
			t.Fatal(err)
		}
		call.Inputs = call.Function.Params
		call.Positions = []int{valueColumn}
		call.IgnoreNulls = name == "last_value"
		c.Calls = append(c.Calls, call)
	}
	return c
}

// functions includes those that depend on the order of peers only if there are none.
func (c *scenario) functions() []string {
	if c.frame.Unit == plan.RowsFrame {
		return []string{"sum", "max", "array_agg", "first_value", "last_value"}
	}
	return []string{"sum", "max"}
}

func drawBound(s *sample.Source, kind plan.BoundKind, column int) Bound {
	if kind != plan.Preceding && kind != plan.Following {
		return Bound{Kind: kind}
	}
	return Bound{Kind: kind, Offset: sample.Choose(s, 0, 1, 2, 20), Key: keyColumn, Value: column}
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
		if highest.Null || value.Int > highest.Int {
			highest = value
		}
	}
	return []vector.Value{sum, highest, list, first, last}
}

func TestFramesAgreeWithTheirDefinition(t *testing.T) {
	for seed := range 500 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := sample.New(seed, []int{3, 25}[seed%2])
			c := newScenario(t, s, harness.Query(t, s, 0), sample.Choose(s, 0, 1, 39, 100))
			harness.SameRows(t, harness.Rows(t, c.Produce), c.expected())
		})
	}
}

func TestPartitionsSpill(t *testing.T) {
	for seed := range 3 {
		s := sample.New(seed, 25)
		q := harness.Query(t, s, 256<<10)
		q.BatchSize, q.Workers = 64, 2
		c := newScenario(t, s, q, 8000)
		harness.SameRows(t, harness.Rows(t, c.Produce), c.expected())
		harness.Spilled(t, c.Profile)
	}
}
