package order

import (
	"fmt"
	"testing"

	"github.com/deltasql/deltasql/exec/internal/harness"
	"github.com/deltasql/deltasql/exec/pipeline"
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
			got := make([][]vector.Value, len(want))
			err := sort.InRanges(t.Context(), known, func(next int64) pipeline.Consumer {
				return pipeline.ConsumerFunc(func(batch *vector.Batch) error {
					next += int64(copy(got[next:], sample.Rows(batch)))
					return nil
				})
			})
			if err != nil {
				t.Fatal(err)
			}
			harness.SameOrder(t, got, want)
		})
	}
}
