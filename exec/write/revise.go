package write

import (
	"bytes"
	"context"
	"slices"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/vector"
)

// Revision is one of the table's files, with the rows that take the places of some of its own.
type Revision struct {
	Original *action.Add
	File     *parquet.File
	Cache    *parquet.Cache
	Rows     *vector.Batch
	// Positions ascend.
	Positions []int64
	Workers   int
}

// Revise writes the revised file. It reports false, and writes nothing, if a row
// belongs in another partition, if the file is stored in another way, or if memory is short.
func (w *Writer) Revise(ctx context.Context, r Revision) (bool, error) {
	if stay, err := w.belongWith(r.Rows, r.Original); !stay {
		return false, err
	}
	patch, err := parquet.NewPatch(r.File, w.layout.columns, w.layout.codec, r.Cache)
	if patch == nil {
		return false, err
	}
	reservation := w.account.Reserve("writing a table")
	defer reservation.Release()
	if !reservation.TryGrow(patch.Memory() * int64(r.Workers)) {
		return false, nil
	}
	rows, err := w.Stored(r.Rows)
	if err != nil {
		return false, err
	}
	_, err = w.writeBeside(r.Original, func(file *parquet.Writer) error { return patch.Revise(ctx, file, r.Positions, rows, r.Workers) })
	return true, err
}

// belongWith reports whether all rows would be given the partition values of a file.
func (w *Writer) belongWith(rows *vector.Batch, file *action.Add) (bool, error) {
	var keys keyEncoder
	keys.Start(rows, w.layout.partitionBy)
	if !keys.Uniform() {
		first := slices.Clone(keys.Key(0))
		for row := range rows.Rows {
			if !bytes.Equal(keys.Key(row), first) {
				return false, nil
			}
		}
	}
	spelled, err := w.spellPartition(rows, 0, originOf(w.table, file))
	return err == nil && spelled.Key() == file.PartitionValues.Key(), err
}
