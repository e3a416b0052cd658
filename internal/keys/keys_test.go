package keys

import (
	"slices"
	"testing"

	"github.com/deltasql/deltasql/internal/sample"
	"github.com/deltasql/deltasql/internal/vector"
)

func drawKeys(s *sample.Source, rows int) (*vector.Batch, []*vector.Type) {
	types := make([]*vector.Type, 1+s.IntN(3))
	for i := range types {
		types[i] = sample.Choose(s, sample.Types()...)
	}
	return s.Batch(rows, types...), types
}

func TestSortIsStableAndAgreesWithComparing(t *testing.T) {
	for seed := range 200 {
		s := sample.New(seed, 1<<(seed%12))
		batch, _ := drawKeys(s, s.IntN(600))
		var order []Order
		for column := range batch.Columns {
			order = append(order, Order{column, s.IntN(2) == 0, s.IntN(2) == 0})
		}
		got, want := vector.Identity(nil, batch.Rows), vector.Identity(nil, batch.Rows)
		var sorter Sorter
		sorter.Sort(got, batch.Columns, order)
		slices.SortStableFunc(want, func(a, b int32) int { return CompareRows(order, batch, int(a), batch, int(b)) })
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, got, want)
		}
		if !slices.IsSorted(Pick(nil, sorter.Prefixes(nil, batch.Columns[0], order[0]), want)) {
			t.Fatalf("seed %d: prefixes contradict the order", seed)
		}
	}
}

func TestTableNumbersKeysInOrderOfArrival(t *testing.T) {
	for seed := range 100 {
		s := sample.New(seed, 1<<(seed%10))
		batch, types := drawKeys(s, 500)
		table := NewTable(types)
		numbers := make([]int32, 100)
		want := map[string]int32{}
		var piece vector.Batch
		for from := 0; from < batch.Rows; from += len(numbers) {
			piece.Slice(batch, from, from+len(numbers))
			table.Insert(piece.Columns, numbers)
			for row, number := range numbers {
				key := sample.Text(piece.Row(row)...)
				if _, seen := want[key]; !seen {
					want[key] = int32(len(want))
				}
				if number != want[key] || sample.Text(table.Keys.Row(int(number))...) != key {
					t.Fatalf("seed %d: key %q has number %d, want %d", seed, key, number, want[key])
				}
			}
		}
	}
}

// Among 300,000 keys some share the 32 bits of hash that a slot holds.
func TestTableTellsApartKeysWhoseHashesCollide(t *testing.T) {
	s := sample.New(1, 1)
	values := make([]int64, 300_000)
	for i := range values {
		values[i] = s.Int64()
	}
	columns := []*vector.Vector{vector.Of(vector.Int64Type, values)}
	numbers := make([]int32, len(values))
	tags := map[uint64]bool{}
	for _, hash := range Hash(nil, columns, len(values)) {
		tags[hash>>32] = true
	}
	if len(tags) == len(values) {
		t.Fatal("the sample has no collision")
	}
	table := NewTable([]*vector.Type{vector.Int64Type})
	for _, wantAdded := range []int{len(values), 0} {
		if added := table.Insert(columns, numbers); len(added) != wantAdded {
			t.Fatalf("added %d keys, want %d", len(added), wantAdded)
		}
		if !slices.Equal(Pick(nil, vector.Values[int64](table.Keys.Columns[0]), numbers), values) {
			t.Fatal("a row has the number of another key")
		}
	}
}

func TestPartitionsAreEvenAtEveryLevel(t *testing.T) {
	values := make([]int64, 1<<16)
	for i := range values {
		values[i] = int64(i) << 20
	}
	hashes := Hash(nil, []*vector.Vector{vector.Of(vector.Int64Type, values)}, len(values))
	for level := range MaxLevel + 1 {
		var sizes [Partitions]int
		for _, hash := range hashes {
			sizes[Partition(hash, level)]++
		}
		if largest := slices.Max(sizes[:]); largest > len(values)/Partitions*5/4 {
			t.Errorf("level %d has a part of %d rows", level, largest)
		}
	}
}
