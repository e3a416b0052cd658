package pipeline

import "github.com/deltasql/deltasql/internal/vector"

// Bounded returns one worker's function that passes batches on in pieces of at most
// vector.BatchBytes. Collect and InOrder do so for the sinks behind them.
func Bounded(emit ConsumerFunc) ConsumerFunc {
	var piece vector.Batch
	var dictionaries []dictionaryWidth
	return func(batch *vector.Batch) error {
		for len(dictionaries) < len(batch.Columns) {
			dictionaries = append(dictionaries, dictionaryWidth{})
		}
		weight := 0
		for i, column := range batch.Columns {
			weight += dictionaries[i].bound(column)
		}
		if weight <= vector.BatchBytes {
			return emit(batch)
		}
		for from, to := 0, 0; from < batch.Rows; from = to {
			to = batch.Fit(from, batch.Rows)
			piece.Slice(batch, from, to)
			if err := emit(&piece); err != nil {
				return err
			}
		}
		return nil
	}
}

// dictionaryWidth spares a column the weighing of each row while its dictionary stays the same.
type dictionaryWidth struct {
	dict *vector.Vector
	// widest is known once as many rows were weighed as the dictionary has.
	weighed, widest int
}

// bound is no less than a column's weight.
func (d *dictionaryWidth) bound(column *vector.Vector) int {
	rows := column.Len()
	if column.Form != vector.Dictionary || column.Type.Physical() != vector.PhysicalString && !column.Type.IsNested() {
		return column.Weight(0, rows)
	}
	if column.Dict != d.dict || !d.dict.Frozen {
		*d = dictionaryWidth{dict: column.Dict}
	}
	if d.weighed < d.dict.Len() {
		d.weighed += rows
		if d.weighed < d.dict.Len() {
			return column.Weight(0, rows)
		}
		d.widest = widestRow(d.dict)
	}
	return rows * d.widest
}

func widestRow(v *vector.Vector) (widest int) {
	if v.Type.IsNested() {
		for row := range v.Len() {
			widest = max(widest, v.Weight(row, row+1))
		}
		return widest
	}
	for _, s := range vector.Values[string](v) {
		widest = max(widest, len(s))
	}
	return widest
}
