// Package harness runs operators in tests, under seeded numbers of workers,
// batch sizes, vector forms and memory limits.
package harness

import (
	"context"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sample"
	"github.com/deltasql/deltasql/internal/vector"
)

// Query returns resources with a memory limit, or none for 0. The test fails
// unless all memory has been given back when it ends.
func Query(t *testing.T, s *sample.Source, limit int64) *pipeline.Query {
	var pool *memory.Pool
	if limit > 0 {
		pool = memory.NewPool(limit)
	}
	t.Cleanup(func() {
		if used := pool.Used(); used != 0 {
			t.Errorf("%d bytes are still reserved", used)
		}
	})
	return &pipeline.Query{
		Env: &expr.Env{}, Workers: 1 + s.IntN(4), BatchSize: sample.Choose(s, 1, 3, 40, 128, 2048),
		Memory: pool.NewAccount(), TempDir: t.TempDir(),
	}
}

// Input produces a batch's rows, with some of its flat columns as dictionaries.
func Input(q *pipeline.Query, s *sample.Source, rows *vector.Batch) pipeline.Producer {
	encoded := &vector.Batch{Columns: slices.Clone(rows.Columns), Rows: rows.Rows}
	for i, column := range rows.Columns {
		if s.IntN(3) == 0 && !column.Type.IsNested() && rows.Rows > 0 {
			encoded.Columns[i] = dictionary(column)
		}
	}
	return func(ctx context.Context, sink pipeline.Sink) error { return pipeline.Emit(ctx, q, encoded, sink) }
}

func dictionary(column *vector.Vector) *vector.Vector {
	values := column.Clone()
	encoded := &vector.Vector{}
	values.Nulls, values.Frozen = nil, true
	codes := encoded.ResetDictionary(values, column.Len())
	first := map[string]int32{}
	for row := range codes {
		key := sample.Text(column.Value(row))
		if _, seen := first[key]; !seen {
			first[key] = int32(row)
		}
		codes[row] = first[key]
	}
	encoded.Nulls = column.Nulls
	return encoded
}

// Rows returns a producer's rows in order.
func Rows(t *testing.T, output pipeline.Producer) (rows [][]vector.Value) {
	t.Helper()
	err := pipeline.Each(t.Context(), output, func(batch *vector.Batch) error {
		rows = append(rows, sample.Rows(batch)...)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

// Discard runs a producer for its error.
func Discard(t *testing.T, output pipeline.Producer) error {
	return pipeline.Each(t.Context(), output, func(*vector.Batch) error { return nil })
}

// SameRows fails unless both have the same rows, in any order.
func SameRows(t *testing.T, got, want [][]vector.Value) {
	t.Helper()
	sameTexts(t, slices.Sorted(slices.Values(texts(got))), slices.Sorted(slices.Values(texts(want))))
}

// SameOrder fails unless both have the same rows in the same order.
func SameOrder(t *testing.T, got, want [][]vector.Value) {
	t.Helper()
	sameTexts(t, texts(got), texts(want))
}

func texts(rows [][]vector.Value) []string {
	list := make([]string, len(rows))
	for i, row := range rows {
		list[i] = sample.Text(row...)
	}
	return list
}

func sameTexts(t *testing.T, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d of %d is %q, want %q of %d", i, len(got), got[i], want[i], len(want))
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d rows, want %d", len(got), len(want))
	}
}

// Spilled fails unless the profile's operator wrote to disk.
func Spilled(t *testing.T, profile *pipeline.Profile) {
	t.Helper()
	if _, counters := profile.Details(); len(counters) == 0 || counters[0].Value == 0 {
		t.Error("nothing was spilled")
	}
}
