package group

import (
	"strings"
	"testing"

	"github.com/deltasql/deltasql/exec/internal/harness"
	"github.com/deltasql/deltasql/internal/sample"
	"github.com/deltasql/deltasql/internal/vector"
)

// The first rows promise narrow keys, and later ones break that promise.
func TestPackedKeysMeetValuesThatDoNotFit(t *testing.T) {
	for seed := range 8 {
		tame, wild := sample.New(seed, 3), sample.New(seed, 1<<(2*seed))
		tame.Extremes = false
		types := []*vector.Type{vector.StringType, vector.BoolType, vector.Int16Type, vector.Int64Type, vector.Float64Type, vector.Int64Type}
		rows := tame.Batch(1000, types...)
		for row := range rows.Rows {
			vector.Values[int64](rows.Columns[3])[row] = tame.Int64N(1 << 30)
			vector.Values[float64](rows.Columns[4])[row] = tame.Float64()
		}
		later := wild.Batch(1500, types...)
		vector.Values[string](later.Columns[0])[0] = strings.Repeat("x", maxWordBytes+1)
		rows.Append(later)
		rows.Append(rows.Clone())
		q := harness.Query(t, wild, int64(seed%2)<<19)
		q.BatchSize = 128
		q.Workers = 1 + seed/4
		a := newAggregation(t, q, wild, rows, "sum", "max")
		p := a.newSmallStates().(*packing)
		var first vector.Batch
		first.Slice(rows, 0, q.BatchSize)
		p.deciding.Do(func() { p.decide(&first) })
		if err := a.consume(t.Context(), p); err != nil || len(p.fields) < 2 {
			t.Fatalf("seed %d: %d fields, and the error %v", seed, len(p.fields), err)
		}
		harness.SameRows(t, harness.Rows(t, p.produce), withoutLast(expected(rows, false)))
		p.close()
	}
}

func TestAFullFieldRefusesOnlyNewWords(t *testing.T) {
	f := &field{bits: 2, shift: 4, codes: map[string]uint64{}}
	codes := f.appendCodes(nil, vector.Of(vector.StringType, []string{"a", "", "c", "d", "", "d"}), 0)
	for i, want := range []uint64{1 << 4, 2 << 4, 3 << 4, misfit, 2 << 4, misfit} {
		if codes[i] != want {
			t.Errorf("word %d has the code %#x, want %#x", i, codes[i], want)
		}
	}
}
