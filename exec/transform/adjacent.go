package transform

import (
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// restingBatches is how many batches go by unseen after one that had few repeats.
const restingBatches = 32

// SkipRepeats drops rows that equal the one before them, where that pays.
func SkipRepeats(columns int) pipeline.Operator {
	return func(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
		out := &selector{next: next, output: keys.Positions(columns)}
		scratch, flat := make([]vector.Vector, columns), make([]*vector.Vector, columns)
		var differs []bool
		var kept []int32
		resting := 0
		return func(batch *vector.Batch) error {
			if resting > 0 || batch.Rows < 2 {
				resting--
				return next.Push(batch)
			}
			for i, column := range batch.Columns {
				flat[i] = column.Flatten(&scratch[i])
			}
			rows := vector.SharedIdentity(batch.Rows)[:batch.Rows]
			// Of equal neighbours, the last is kept.
			differs, _ = keys.Differ(differs, flat, rows[:batch.Rows-1], flat, rows[1:])
			differs = append(differs, true)
			kept = keys.SelectFlags(kept, differs, true)
			if 4*len(kept) > 3*batch.Rows {
				resting = restingBatches
				return next.Push(batch)
			}
			return out.push(batch, kept)
		}, nil
	}
}
