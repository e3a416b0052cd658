package transform

import (
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Unnest describes the repetition of rows for the results of set-returning calls.
type Unnest struct {
	Query  *pipeline.Query
	Layout []expr.ColumnID
	// Output are the positions of the input columns to yield, before the calls' columns.
	Output            []int
	Calls             []*expr.Call
	Outer, Ordinality bool
}

// Operator is a pipeline.Operator.
func (u *Unnest) Operator(w *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
	expansion, err := expr.NewExpansion(u.Query.Env, u.Layout, u.Calls, u.Outer)
	var view, repeated, output vector.Batch
	var ordinality vector.Vector
	return func(batch *vector.Batch) error {
		return expansion.Expand(batch, func() error {
			for {
				results, parents := expansion.Next(u.Query.BatchSize)
				if err := pipeline.Cancelled(w.Context()); err != nil || results.Rows == 0 {
					return err
				}
				repeated.Gather(pipeline.Pick(&view, batch, u.Output), parents)
				output.Columns = append(append(output.Columns[:0], repeated.Columns...), results.Columns...)
				output.Rows = results.Rows
				if u.Ordinality {
					output.Columns = append(output.Columns, viewOrdinals(&ordinality, expansion.Ordinals()))
				}
				if err := next.Push(&output); err != nil {
					return err
				}
			}
		})
	}, err
}

// viewOrdinals makes v the ordinals, of which 0 marks the padding row of an outer expansion.
func viewOrdinals(v *vector.Vector, ordinals []int64) *vector.Vector {
	vector.View(v, vector.Int64Type, ordinals)
	for row, ordinal := range ordinals {
		if ordinal == 0 {
			v.SetNull(row)
		}
	}
	return v
}

// GroupingSets yields each batch once for each set. It makes those of the first
// keys columns that are not in the set NULL, and inserts the set's index after them.
func GroupingSets(keys int, sets [][]int) pipeline.Operator {
	return func(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		var output vector.Batch
		nulls := make([]vector.Vector, keys)
		index := &vector.Vector{}
		return func(batch *vector.Batch) error {
			for key := range nulls {
				nulls[key].SetConstant(vector.NullValue(batch.Columns[key].Type), batch.Rows)
			}
			output.Columns = slices.Insert(append(output.Columns[:0], batch.Columns...), keys, index)
			output.Rows = batch.Rows
			for number, set := range sets {
				for key := range nulls {
					output.Columns[key] = &nulls[key]
				}
				for _, key := range set {
					output.Columns[key] = batch.Columns[key]
				}
				index.SetConstant(vector.Int32Value(int32(number)), batch.Rows)
				if err := next.Push(&output); err != nil {
					return err
				}
			}
			return nil
		}, nil
	}
}

// Repeat takes batches that end with two bigint columns, and yields each row's
// other columns as many times as copies makes of those two.
func Repeat(q *pipeline.Query, copies func(a, b int64) int64) pipeline.Operator {
	return func(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		var output vector.Batch
		var rows []int32
		flush := func(columns []*vector.Vector) error {
			output.Gather(&vector.Batch{Columns: columns}, rows)
			rows = rows[:0]
			if output.Rows == 0 {
				return nil
			}
			return next.Push(&output)
		}
		return func(batch *vector.Batch) error {
			kept := len(batch.Columns) - 2
			as := vector.Values[int64](batch.Columns[kept])
			bs := vector.Values[int64](batch.Columns[kept+1])
			for row := range batch.Rows {
				for range copies(as[row], bs[row]) {
					rows = append(rows, int32(row))
					if len(rows) < q.BatchSize {
						continue
					}
					if err := flush(batch.Columns[:kept]); err != nil {
						return err
					}
				}
			}
			return flush(batch.Columns[:kept])
		}, nil
	}
}
