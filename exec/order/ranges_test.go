package order

import (
	"context"
	"fmt"
	"testing"

	"github.com/deltasql/deltasql/exec/internal/harness"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sample"
	"github.com/deltasql/deltasql/internal/vector"
)

func TestRangesMakeUpTheOrder(t *testing.T) {
	for seed := range 30 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := sample.New(seed, []int{2, 30, 5000}[seed%3])
			q := harness.Query(t, s, []int64{0, 1 << 20}[seed%2])
			q.BatchSize = 8
			sort, want := newSort(q, s, 4000)
			known := Sample{Keys: s.Batch(100, sort.Types[0]).Columns[0], Rows: int64(len(want))}
			harness.SameOrder(t, inRanges(t, sort, known), want)
		})
	}
}

func inRanges(t *testing.T, sort *Sort, known Sample) [][]vector.Value {
	t.Helper()
	got := make([][]vector.Value, known.Rows)
	err := sort.InRanges(t.Context(), known, func(next int64) pipeline.Consumer {
		return pipeline.ConsumerFunc(func(batch *vector.Batch) error {
			next += int64(copy(got[next:], sample.Rows(batch)))
			return nil
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestRangesKeepTextThatIsCodedInSomeBatches(t *testing.T) {
	const batches, rows = 60, 50
	for seed := range 12 {
		s := sample.New(seed, 10)
		q := harness.Query(t, s, []int64{0, 96 << 10}[seed%2])
		q.BatchSize = rows
		want := make([][]vector.Value, batches*rows)
		input := make([]*vector.Batch, batches)
		for i := range input {
			key := vector.New(vector.Int64Type, rows)
			for row := range rows {
				vector.Values[int64](key)[row] = int64(row*batches + i)
			}
			words := vector.Of(vector.StringType, []string{"", "same", fmt.Sprint("own ", i)})
			words.Frozen = true
			coded := &vector.Vector{}
			for row := range coded.ResetDictionary(words, rows) {
				coded.Codes[row] = int32(s.IntN(words.Len()))
			}
			coded.SetNull(s.IntN(rows))
			input[i] = &vector.Batch{Rows: rows, Columns: []*vector.Vector{key, coded, coded}}
			if i == seed*5 {
				input[i].Columns[2] = coded.Clone()
			}
			for row, values := range sample.Rows(input[i]) {
				want[row*batches+i] = values
			}
		}
		sort := &Sort{
			Query: q, Types: []*vector.Type{vector.Int64Type, vector.StringType, vector.StringType},
			Order: []keys.Order{{}}, Output: keys.Positions(3),
			Input: func(ctx context.Context, sink pipeline.Sink) error {
				return pipeline.DriveMorsels(ctx, q.Workers, batches, sink, func() pipeline.MorselFunc {
					return func(_ context.Context, i int, emit pipeline.ConsumerFunc) error { return emit(input[i]) }
				})
			},
		}
		harness.SameOrder(t, inRanges(t, sort, Sample{Keys: input[0].Columns[0], Rows: batches * rows}), want)
	}
}
