package write

import (
	"context"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/vector"
)

// NewPatch starts on a copy of one of the table's files. It returns nil if this
// writer would store the file in another way, or if memory is short.
func (w *Writer) NewPatch(file *parquet.File, cache *parquet.Cache) (*parquet.Patch, error) {
	patch, err := parquet.NewPatch(file, w.layout.columns, w.layout.codec, cache)
	if patch == nil {
		return nil, err
	}
	if needed := patch.Memory() - unreservedBytes; needed > 0 && !w.account.Reserve("writing a table").TryGrow(needed) {
		return nil, nil
	}
	return patch, nil
}

// Stored returns rows as a file has them, which is how a patch takes them.
func (w *Writer) Stored(rows *vector.Batch) (*vector.Batch, error) {
	converter, err := w.layout.newConverter()
	if err != nil {
		return nil, err
	}
	types := make([]*vector.Type, len(w.layout.columns))
	for i, column := range w.layout.columns {
		types[i] = column.Type
	}
	stored := vector.NewBatch(types)
	var slice vector.Batch
	for from := 0; from < rows.Rows; from += slice.Rows {
		slice.Slice(rows, from, min(from+vector.DefaultBatchRows, rows.Rows))
		converted, err := converter.Eval(&slice)
		if err != nil {
			return nil, err
		}
		stored.Append(converted)
	}
	return stored, nil
}

// WritePatched writes the copy of a file, in its partition, with stored rows in the places of those that the patch has read.
func (w *Writer) WritePatched(ctx context.Context, original *action.Add, patch *parquet.Patch, rows *vector.Batch) (*action.Add, error) {
	return w.writeBeside(original, func(file *parquet.Writer) error { return patch.Write(ctx, file, rows) })
}

// writeBeside writes one whole file in the partition of another.
func (w *Writer) writeBeside(original *action.Add, fill func(*parquet.Writer) error) (*action.Add, error) {
	p := &partition{writer: w, values: original.PartitionValues}
	w.mu.Lock()
	w.partitions = append(w.partitions, p)
	w.mu.Unlock()
	f, err := p.join()
	if err != nil {
		return nil, err
	}
	if err := fill(f.parquet); err != nil {
		return nil, err
	}
	return f.add, p.leave(f, true)
}
