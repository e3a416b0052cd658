package mutate

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
)

// Convert writes the optimized plan of a dml.Conversion. The target's snapshot lists the files that the rows come from.
func Convert(ctx context.Context, to *Destination, rows plan.Node) (Inserted, error) {
	compiled, err := exec.Compile(rows, to.Exec, nil)
	if err != nil {
		return Inserted{}, err
	}
	w, err := to.newWriter(ctx, dml.TrackingFields(to.Target.Snapshot))
	if err != nil {
		return Inserted{}, err
	}
	defer w.Abort()
	err = compiled.Run(ctx, pipeline.SinkFunc(func(*pipeline.Worker) (pipeline.Consumer, error) {
		conformer, err := to.newConformer()
		return &converter{Consumer: w.Consumer(), conformer: conformer}, err
	}))
	if err != nil {
		return Inserted{}, err
	}
	files, err := w.Close()
	return Inserted{Files: files, Rows: w.Rows()}, err
}

// converter is one worker's end of Convert.
type converter struct {
	*write.Consumer
	conformer *conformer
	files     vector.Vector
	extra     vector.Batch
}

func (c *converter) Push(batch *vector.Batch) error {
	own := len(c.conformer.to.Target.Fields)
	file := len(batch.Columns) - 1
	files := vector.Values[int64](batch.Columns[file].Flatten(&c.files))
	extra := &vector.Batch{Columns: batch.Columns[own:file], Rows: batch.Rows}
	return c.conformer.conform(&vector.Batch{Columns: batch.Columns[:own], Rows: batch.Rows}, &vector.Batch{}, func(rows *vector.Batch, from int) error {
		c.extra.Slice(extra, from, from+rows.Rows)
		stored := &vector.Batch{Columns: slices.Concat(rows.Columns, c.extra.Columns), Rows: rows.Rows}
		return c.PushFrom(stored, files[from:], vector.SharedIdentity(rows.Rows))
	})
}
