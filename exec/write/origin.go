package write

import (
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/vector"
)

// origin is what rewritten rows keep of their file: the partition values that name no time zone.
type origin struct {
	zoneless action.PartitionValues
	key      string
}

func originOf(table *delta.Snapshot, file *action.Add) origin {
	if file == nil {
		return origin{}
	}
	zoneless := table.ZonelessValues(file)
	if zoneless == nil {
		return origin{}
	}
	return origin{zoneless, zoneless.Key()}
}

func hasZonelessValues(table *delta.Snapshot) bool {
	return slices.ContainsFunc(table.PartitionColumns, func(f schema.Field) bool { return f.Type.Name == schema.Timestamp }) &&
		slices.ContainsFunc(table.Files.Adds, func(file *action.Add) bool { return table.ZonelessValues(file) != nil })
}

// SinkFrom returns the writer as a sink for the rows of files that have the same delta.ZonelessValues as this one.
func (w *Writer) SinkFrom(file *action.Add) pipeline.Sink {
	return pipeline.SinkFunc(func(*pipeline.Worker) (pipeline.Consumer, error) {
		c := w.Consumer()
		c.origin = originOf(w.table, file)
		return c, nil
	})
}

// PushFrom is Push for rows that the table has. Row i is from the table's file files[rows[i]].
func (c *Consumer) PushFrom(batch *vector.Batch, files []int64, rows []int32) error {
	if !c.writer.hasZoneless() {
		return c.Push(batch)
	}
	var run vector.Batch
	for from := 0; from < batch.Rows; from += run.Rows {
		file, to := files[rows[from]], from+1
		for to < batch.Rows && files[rows[to]] == file {
			to++
		}
		run.Slice(batch, from, to)
		if err := c.PushOf(&run, c.writer.table.Files.Adds[file]); err != nil {
			return err
		}
	}
	return nil
}

// PushOf is Push for rows of one file.
func (c *Consumer) PushOf(batch *vector.Batch, file *action.Add) error {
	defer func(usual origin) { c.origin = usual }(c.origin)
	c.origin = originOf(c.writer.table, file)
	return c.Push(batch)
}
