package group

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/exec/internal/harness"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/sample"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// newAggregation groups by the keys and aggregates one more column, a bigint.
func newAggregation(t *testing.T, q *pipeline.Query, s *sample.Source, rows *vector.Batch, names ...string) *Aggregation {
	a := &Aggregation{Query: q, Profile: &pipeline.Profile{}, Input: harness.Input(q, s, rows)}
	for _, column := range rows.Columns[:len(rows.Columns)-1] {
		a.KeyTypes = append(a.KeyTypes, column.Type)
	}
	for _, name := range names {
		f, err := aggregate.Resolve(name, vector.Int64Type)
		if err != nil {
			t.Fatal(err)
		}
		call := aggregate.Call{Function: f, Inputs: f.Params, Distinct: name == "count"}
		a.Calls = append(a.Calls, Call{Call: call, Positions: []int{len(a.KeyTypes)}})
	}
	return a
}

// expected computes sum, max, count(DISTINCT) and, if listed, array_agg.
func expected(rows *vector.Batch, listed bool) (results [][]vector.Value) {
	last := len(rows.Columns) - 1
	groups, members := map[string][]vector.Value{}, map[string][]vector.Value{}
	if last == 0 {
		groups[""] = nil
	}
	for _, row := range sample.Rows(rows) {
		key := sample.Text(row[:last]...)
		groups[key], members[key] = row[:last:last], append(members[key], row[last])
	}
	for key, group := range groups {
		sum := vector.NullValue(vector.DecimalOf(38, 0))
		highest := vector.NullValue(vector.Int64Type)
		distinct := map[int64]bool{}
		for _, member := range members[key] {
			if member.Null {
				continue
			}
			sum.Null, sum.Decimal, distinct[member.Int] = false, sum.Decimal.Add(vector.Int128From(member.Int)), true
			if highest.Null || member.Int > highest.Int {
				highest = member
			}
		}
		group = append(group, sum, highest, vector.Int64Value(int64(len(distinct))))
		if listed {
			group = append(group, vector.Value{Type: vector.ListOf(vector.Int64Type), Items: members[key], Null: members[key] == nil})
		}
		results = append(results, group)
	}
	return results
}

func check(t *testing.T, q *pipeline.Query, s *sample.Source, rows *vector.Batch, listed bool) *Aggregation {
	names := []string{"sum", "max", "count"}
	if listed {
		names = append(names, "array_agg")
	}
	a := newAggregation(t, q, s, rows, names...)
	harness.SameRows(t, harness.Rows(t, a.Produce), expected(rows, listed))
	return a
}

func TestGroupsAgreeWithAMap(t *testing.T) {
	for seed := range 160 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := sample.New(seed, []int{2, 9, 60, 3000}[seed%4])
			var types []*vector.Type
			for range s.IntN(4) {
				types = append(types, sample.Choose(s, sample.Types()...))
			}
			check(t, harness.Query(t, s, 0), s, s.Batch(sample.Choose(s, 0, 5, 200, 900), append(types, vector.Int64Type)...), seed%5 == 0)
		})
	}
}

func TestRisingKeysAreSealedAndMerged(t *testing.T) {
	for seed := range 6 {
		s := sample.New(seed, 5000)
		rows := s.Batch(8000, vector.Int32Type, vector.Int64Type)
		order := vector.Identity(nil, rows.Rows)
		new(keys.Sorter).Sort(order, rows.Columns, []keys.Order{{Descending: seed%2 == 0}})
		var sorted vector.Batch
		sorted.Gather(rows, slices.Concat(order, sample.Choose(s, order[:3000], slices.Repeat(order, 2))))
		q := harness.Query(t, s, 0)
		q.BatchSize = 40
		check(t, q, s, &sorted, seed%3 == 0)
	}
}

func TestClusteredKeysAreFoldedWhereRunsMeet(t *testing.T) {
	for seed := range 12 {
		s := sample.New(seed, 6)
		// The key rises, but for a step back and, in some inputs, a few strays.
		rows := s.Batch(6000, []*vector.Type{vector.Int64Type, vector.Int8Type, vector.Int64Type}[:2+seed%2]...)
		rows.Columns[len(rows.Columns)-1] = s.Batch(rows.Rows, vector.Int64Type).Columns[0]
		key := vector.New(sample.Choose(s, vector.Int32Type, vector.Int64Type), 0)
		back, step := s.IntN(rows.Rows), sample.Choose(s, 1, 100_000)
		for row := range rows.Rows {
			value := vector.IntValue(key.Type, int64((row-50*keys.One(row > back))/3*step-1000))
			if seed%3 == 0 && s.IntN(1000) == 0 {
				value = s.Value(key.Type)
				value.Null = s.IntN(2) == 0
			}
			key.AppendValue(value)
		}
		rows.Columns[0] = key
		q := harness.Query(t, s, 0)
		q.BatchSize = 16
		a := newAggregation(t, q, s, rows, "sum", "max")
		harness.SameRows(t, harness.Rows(t, a.Produce), withoutLast(expected(rows, false)))
	}
}

func TestManyScatteredKeysBypassTheTable(t *testing.T) {
	for seed := range 4 {
		s := sample.New(seed, 25_000)
		s.Extremes = false
		s.NullShare /= 100
		rows := s.Batch(8000, []*vector.Type{vector.StringType, vector.Float64Type}[seed%2], vector.Int64Type)
		q := harness.Query(t, s, 0)
		q.BatchSize = 64
		q.Workers = 1 + seed%2
		a := newAggregation(t, q, s, rows, "sum", "max")
		// A dictionary would need no hashing.
		a.Input = func(ctx context.Context, sink pipeline.Sink) error { return pipeline.Emit(ctx, q, rows, sink) }
		h := a.newHashing()
		if err := a.consume(t.Context(), h); err != nil || !h.diverted {
			t.Fatalf("seed %d: diverted is %v, and the error %v", seed, h.diverted, err)
		}
		harness.SameRows(t, harness.Rows(t, h.produce), withoutLast(expected(rows, false)))
		h.close()
	}
}

func withoutLast(rows [][]vector.Value) [][]vector.Value {
	return lists.Map(rows, func(row []vector.Value) []vector.Value { return row[:len(row)-1] })
}

func TestGroupsSpill(t *testing.T) {
	for seed := range 6 {
		s := sample.New(seed, 1<<20)
		s.Extremes, s.NullShare = false, s.NullShare/100
		q := harness.Query(t, s, sample.Choose[int64](s, 256<<10, 1<<20))
		q.BatchSize = 64
		a := check(t, q, s, s.Batch(10_000, sample.Choose(s, vector.StringType, vector.Int64Type), vector.Int64Type), seed%3 == 0)
		harness.Spilled(t, a.Profile)
	}
}

func TestOneGroupThatCannotFitFails(t *testing.T) {
	s := sample.New(0, 1)
	for _, types := range [][]*vector.Type{{vector.Int64Type}, {vector.Int32Type, vector.Int64Type}} {
		a := newAggregation(t, harness.Query(t, s, 64<<10), s, s.Batch(20_000, types...), "array_agg")
		if err := harness.Discard(t, a.Produce); !sqlerr.Is(err, sqlerr.OutOfMemory) {
			t.Errorf("with %d keys got %v, want 53200", len(types)-1, err)
		}
	}
}

// Runs are folded by their hashes, which must not pass for their keys.
func TestKeysWithTheSameHashStayApart(t *testing.T) {
	s := sample.New(1, 9)
	firsts := make([]int64, 3000)
	for i := range firsts {
		firsts[i] = int64(i)
	}
	// A row's hash mixes its second column into the first one's hash by XOR.
	first := vector.Of(vector.Int64Type, firsts)
	hashes := keys.Hash(nil, []*vector.Vector{first}, len(firsts))
	seconds := make([]int64, len(firsts))
	last := len(firsts) - 1
	seconds[last] = int64(hashes[0] ^ hashes[last])
	rows := &vector.Batch{Columns: []*vector.Vector{first, vector.Of(vector.Int64Type, seconds), first}, Rows: len(firsts)}
	hashes = keys.Hash(hashes, rows.Columns[:2], rows.Rows)
	if hashes[0] != hashes[last] {
		t.Fatal("the sample has no collision")
	}
	q := harness.Query(t, s, 0)
	q.BatchSize = 8
	check(t, q, s, rows, false)
}
