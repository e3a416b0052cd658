package aggregate

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/sample"
	"github.com/deltasql/deltasql/internal/vector"
)

func TestSelectionAgreesWithSorting(t *testing.T) {
	for seed := range 300 {
		s := sample.New(seed, 1)
		values := make([]int64, 1+s.IntN(sample.Choose(s, 4, 50, 5000)))
		low, distinct := sample.Choose[int64](s, math.MinInt64, -5, math.MaxInt64-1), sample.Choose[int64](s, 1, 2, 30, 1<<40)
		for i := range values {
			values[i] = low + s.Int64N(distinct)
		}
		sorted := slices.Sorted(slices.Values(values))
		if seed%5 == 0 {
			copy(values, sorted)
		}
		ranks := s.Perm(len(values))[:min(len(values), sample.Choose(s, 1, 2, 7, 200))]
		slices.Sort(ranks)
		if err := new(selector).place(values, 0, ranks); err != nil {
			t.Fatal(err)
		}
		for _, rank := range ranks {
			if values[rank] != sorted[rank] {
				t.Fatalf("seed %d: rank %d has %d, want %d", seed, rank, values[rank], sorted[rank])
			}
		}
	}
}

func TestBracketsAgreeWithSorting(t *testing.T) {
	bracketed := 0
	for seed := range 16 {
		s := sample.New(seed, 1)
		values := make([]int64, bracketedRows+s.IntN(1000))
		for i := range values {
			values[i] = math.MinInt64 + s.Int64N([]int64{1, 3, 1000, math.MaxInt64}[seed%4])<<(seed%2)
		}
		ranks := append(s.Perm(len(values))[:s.IntN(4)], sample.Choose(s, 0, len(values)-1, 70))
		slices.Sort(ranks)
		ranks = slices.Compact(ranks)
		flip := flipFor(seed%3 == 0)
		var selector selector
		done, err := selector.withinBrackets(vector.Of(vector.Int64Type, values), vector.Identity(nil, len(values)), flip, ranks)
		if err != nil || !done {
			continue
		}
		bracketed++
		for i := range values {
			values[i] ^= flip
		}
		slices.Sort(values)
		if want := lists.Pick(values, ranks); !slices.Equal(selector.found, want) {
			t.Errorf("seed %d: ranks %v have %v, want %v", seed, ranks, selector.found, want)
		}
	}
	if bracketed < 10 {
		t.Errorf("only %d samples had the ranks within their brackets", bracketed)
	}
}

func TestLargeGroupsSeeACancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	values := make([]int64, uninterruptedValues+1)
	for name, rows := range map[string]int{"mode": 100_000, "array_agg": 10_000, "percentile_disc": len(values)} {
		args := []*vector.Vector{vector.Of(vector.Int64Type, values[:rows])}
		types := []*vector.Type{vector.Int64Type}
		if name == "percentile_disc" {
			args, types = append(args, vector.NewConstant(vector.Float64Value(0.5), rows)), append(types, vector.Float64Type)
		}
		f, err := Resolve(name, types...)
		if err != nil {
			t.Fatal(err)
		}
		finisher := (&Call{Function: f}).NewFinisher(&expr.Env{Context: ctx})
		if err := finisher.Whole(vector.New(f.Result, 0), args, vector.Identity(nil, rows)); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// Each function that picks a value has to pick the one that a sort puts there.
func TestPicksAgreeWithSorting(t *testing.T) {
	for seed, valueType := range slices.Repeat(sample.Types(), 3) {
		s := sample.New(seed, []int{4, 500}[seed%2])
		rows := s.Batch(1+s.IntN(300), valueType, vector.Int32Type)
		key := keys.Order{Column: 1, Descending: s.IntN(2) == 0, NullsFirst: s.IntN(2) == 0}
		rows.Columns = []*vector.Vector{rows.Columns[1], rows.Columns[0]}
		byKey := vector.Identity(nil, rows.Rows)
		slices.SortStableFunc(byKey, func(a, b int32) int { return keys.CompareRows([]keys.Order{key}, rows, int(a), rows, int(b)) })
		expectPick(t, "first", rows, []keys.Order{key}, rows.Columns[0].Value(int(byKey[0])))
		expectPick(t, "last", rows, []keys.Order{key}, rows.Columns[0].Value(int(byKey[len(byKey)-1])))

		values := rows.Columns[1]
		present := keys.DropNulls(byKey, values)
		if len(present) == 0 || !expr.IsComparable(valueType) {
			continue
		}
		slices.SortFunc(present, func(a, b int32) int { return vector.CompareRows(values, int(a), values, int(b)) })
		alone := &vector.Batch{Columns: []*vector.Vector{values}, Rows: rows.Rows}
		expectPick(t, "min", alone, nil, values.Value(int(present[0])))
		expectPick(t, "max", alone, nil, values.Value(int(present[len(present)-1])))
		alone.Columns = append(alone.Columns, vector.NewConstant(vector.Float64Value(0.5), rows.Rows).Clone())
		expectPick(t, "percentile_disc", alone, nil, values.Value(int(present[(len(present)-1)/2])))
	}
}

func TestNarrowedPercentilesAgreeWithSorting(t *testing.T) {
	for seed, valueType := range slices.Repeat(sample.Types(), 4) {
		s := sample.New(seed, []int{4, 500}[seed%2])
		values := s.Batch(2*narrowedRows+s.IntN(3000), valueType).Columns[0].Clone()
		rows := keys.DropNulls(vector.Identity(nil, values.Len()), values)
		if len(rows) == 0 || !expr.IsComparable(valueType) {
			continue
		}
		key := keys.Order{Descending: s.IntN(2) == 0}
		fraction := sample.Choose(s, 0, 0.1, 0.5, 0.99, 1)
		sorted := slices.SortedFunc(slices.Values(rows), func(a, b int32) int { return key.Compare(values, int(a), values, int(b)) })
		want := values.Value(int(sorted[max(int(math.Ceil(fraction*float64(len(rows)))), 1)-1]))

		f, err := ResolveWithinGroup(builtIn(), "percentile_disc", valueType, key.Descending, false, vector.Float64Type)
		if err != nil {
			t.Fatal(err)
		}
		out := vector.New(f.Result, 0)
		args := []*vector.Vector{values, vector.NewConstant(vector.Float64Value(fraction), values.Len())}
		if err := (&Call{Function: f}).NewFinisher(&expr.Env{}).Whole(out, args, rows); err != nil {
			t.Fatal(err)
		}
		if got := out.Value(0); got.Compare(want) != 0 {
			t.Errorf("%s at %v is %s, want %s", valueType, fraction, sample.Text(got), sample.Text(want))
		}
	}
}

func expectPick(t *testing.T, name string, rows *vector.Batch, order []keys.Order, want vector.Value) {
	t.Helper()
	call := &Call{Order: order}
	for _, column := range rows.Columns {
		call.Inputs = append(call.Inputs, column.Type)
	}
	var err error
	if call.Function, err = Resolve(name, call.Inputs[:len(call.Inputs)-len(order)]...); err != nil {
		t.Fatal(err)
	}
	groups := make([]int32, rows.Rows)
	states := update(t, call, groups, rows, 0, rows.Rows/2)
	if err := states.Merge(groups[:1], update(t, call, groups, rows, rows.Rows/2, rows.Rows), groups[:1]); err != nil {
		t.Fatal(err)
	}
	if got := results(t, call, states)[0]; got.Compare(want) != 0 {
		t.Errorf("%s of %v is %s, want %s", name, call.Inputs, sample.Text(got), sample.Text(want))
	}
}
