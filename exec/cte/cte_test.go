package cte

import (
	"context"
	"fmt"
	"testing"

	"github.com/deltasql/deltasql/exec/internal/harness"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/exec/transform"
	"github.com/deltasql/deltasql/internal/sample"
	"github.com/deltasql/deltasql/internal/vector"
)

var nodeTypes = []*vector.Type{vector.Int64Type, vector.StringType}

func node(number int64) []vector.Value {
	if number%7 == 0 {
		return []vector.Value{vector.Int64Value(number), vector.NullValue(vector.StringType)}
	}
	return []vector.Value{vector.Int64Value(number), vector.StringValue(fmt.Sprint("node ", number))}
}

// walk is the recursion that follows a graph's edges from the node 0.
func walk(q *pipeline.Query, s *sample.Source, edges func(int64) []int64) *Recursion {
	start := vector.NewBatch(nodeTypes)
	start.AppendRow(node(0)...)
	r := &Recursion{Query: q, Profile: &pipeline.Profile{}, Types: nodeTypes, Initial: harness.Input(q, s, start), StepRounds: sample.Choose(s, 0, 3, 1<<30)}
	r.Step = pipeline.Producer(r.Scan).Then(func(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		return func(batch *vector.Batch) error {
			reached := vector.NewBatch(nodeTypes)
			for row := range batch.Rows {
				for _, target := range edges(vector.At[int64](batch.Columns[0], row)) {
					reached.AppendRow(node(target)...)
				}
			}
			return q.Slices(&vector.Batch{}, reached, 0, reached.Rows, next.Push)
		}, nil
	})
	r.Streaming = r.Step
	return r
}

func TestEachRowComesOnceAtAnyLimit(t *testing.T) {
	const nodes = 3000
	var want [][]vector.Value
	for number := range int64(nodes) {
		want = append(want, node(number))
	}
	for seed := range 12 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := sample.New(seed, 2)
			limit := []int64{0, 64 << 10, 256 << 10}[seed%3]
			q := harness.Query(t, s, limit)
			q.BatchSize = sample.Choose(s, 8, 64)
			r := walk(q, s, func(from int64) []int64 {
				if seed%4 == 0 {
					return []int64{(from + 1) % nodes, from / 500}
				}
				return []int64{(2*from + 1) % nodes, (2*from + 2) % nodes, from / 3}
			})
			r.Distinct = true
			harness.SameRows(t, harness.Rows(t, r.Produce), want)
			if limit > 0 {
				harness.Spilled(t, r.Profile)
			}
		})
	}
}

func TestReadersTakeOnlyWhatTheyNeedOfAnEndlessDefinition(t *testing.T) {
	for seed := range 6 {
		s := sample.New(seed, 2)
		q := harness.Query(t, s, []int64{0, 1}[seed%2])
		var farthest int64
		endless := walk(q, s, func(from int64) []int64 {
			farthest = from + 1
			return []int64{farthest}
		})
		store := spill.NewStore(q, nil)
		rows := NewOnDemand(context.Background(), q, store, endless.Produce)
		for _, count := range []int64{3, 20, 5} {
			var want [][]vector.Value
			for number := range count {
				want = append(want, node(number))
			}
			harness.SameOrder(t, harness.Rows(t, transform.Limit(rows.Produce, count, 0)), want)
		}
		rows.Close()
		store.Close()
		if farthest != 19 {
			t.Errorf("the definition ran up to %d, want 19", farthest)
		}
	}
}
