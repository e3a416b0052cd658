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
			harness.SameOrder(t, harness.Rows(t, sort.Top(count, &Cutoff{})), want[:min(count, len(want))])
		})
	}
}

func TestSpilledSortAndTopAgreeAtAnyLimit(t *testing.T) {
	for seed := range 6 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := sample.New(seed, []int{2, 30, 5000}[seed%3])
			// The lower limit takes several passes of merging.
			q := harness.Query(t, s, []int64{48 << 10, 128 << 10}[seed%2])
			q.BatchSize = 16
			sort, want := newSort(q, s, 3000)
			harness.SameOrder(t, harness.Rows(t, sort.Produce), want)
			harness.Spilled(t, sort.Profile)
			sort.Profile = &pipeline.Profile{}
			harness.SameOrder(t, harness.Rows(t, sort.Top(2000, &Cutoff{})), want[:2000])
			harness.Spilled(t, sort.Profile)
			if files, err := os.ReadDir(q.TempDir); err != nil || len(files) > 0 {
				t.Errorf("the temporary folder has %v, %v", files, err)
			}
		})
	}
}

func TestRangesStaySmallWhenKeysTie(t *testing.T) {
	s := sample.New(0, 50)
	q := harness.Query(t, s, 0)
	q.BatchSize = 2
	rows := vector.NewBatch([]*vector.Type{vector.Int32Type, vector.StringType})
	for i := range 2000 {
		rows.AppendRow(vector.Int32Value(int32(i%2)), vector.StringValue(fmt.Sprint("https://example.com/", i%3, "/articles/", s.IntN(400))))
	}
	order := []keys.Order{{Column: 0}, {Column: 1, Descending: true}}
	d, err := divide(t.Context(), q, rows, order, q.Workers)
	if err != nil {
		t.Fatal(err)
	}
	for i := range d.ranges() {
		if size := len(d.rowsOf(i)); size > 3*d.rangeRows() {
			t.Errorf("range %d has %d rows", i, size)
		}
	}
	sorted, err := Rows(t.Context(), q, &keys.Sorter{}, rows, order)
	if err != nil || !slices.IsSortedFunc(sorted, func(a, b int32) int { return keys.CompareRows(order, rows, int(a), rows, int(b)) }) {
		t.Errorf("the rows are out of order, with error %v", err)
	}
}
