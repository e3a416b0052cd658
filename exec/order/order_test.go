package order

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/exec/internal/harness"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sample"
	"github.com/deltasql/deltasql/internal/vector"
)

// newSort sorts by all columns, so that there is one right answer.
func newSort(q *pipeline.Query, s *sample.Source, count int) (*Sort, [][]vector.Value) {
	sort := &Sort{Query: q, Profile: &pipeline.Profile{}, Output: keys.Positions(3)}
	for column := range sort.Output {
		sort.Types = append(sort.Types, sample.Choose(s, sample.Types()...))
		sort.Order = append(sort.Order, keys.Order{Column: column, Descending: s.IntN(2) == 0, NullsFirst: s.IntN(2) == 0})
	}
	rows := s.Batch(count, sort.Types...)
	sort.Input = harness.Input(q, s, rows)
	order := vector.Identity(nil, count)
	slices.SortFunc(order, func(a, b int32) int { return keys.CompareRows(sort.Order, rows, int(a), rows, int(b)) })
	return sort, keys.Pick(nil, sample.Rows(rows), order)
}

func TestSortAndTop(t *testing.T) {
	for seed := range 120 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := sample.New(seed, []int{2, 30, 5000}[seed%3])
			sort, want := newSort(harness.Query(t, s, 0), s, sample.Choose(s, 0, 1, 70, 700))
			harness.SameOrder(t, harness.Rows(t, sort.Produce), want)
			count := sample.Choose(s, 1, 10, 100)
			harness.SameOrder(t, harness.Rows(t, sort.Top(count)), want[:min(count, len(want))])
		})
	}
}

func TestSortSpillsAndLeavesNoFile(t *testing.T) {
	for seed := range 9 {
		s := sample.New(seed, []int{2, 30, 5000}[seed%3])
		q := harness.Query(t, s, 512<<10)
		q.BatchSize = 64
		sort, want := newSort(q, s, 6000)
		harness.SameOrder(t, harness.Rows(t, sort.Produce), want)
		harness.Spilled(t, sort.Profile)
		if files, err := os.ReadDir(q.TempDir); err != nil || len(files) > 0 {
			t.Errorf("the temporary folder has %v, %v", files, err)
		}
	}
}
