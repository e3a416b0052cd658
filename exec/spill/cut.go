package spill

import "github.com/deltasql/deltasql/internal/vector"

// Cut passes a flat batch to take in pieces of about maxBytes at most, or of one row.
func Cut(batch *vector.Batch, maxBytes int, take func(*vector.Batch) error) error {
	pieces := min(CopyBytes(batch)/maxBytes+1, batch.Rows)
	if pieces <= 1 {
		return take(batch)
	}
	var piece vector.Batch
	for i := range pieces {
		piece.Slice(batch, i*batch.Rows/pieces, (i+1)*batch.Rows/pieces)
		// Rows may be of very different sizes.
		if err := Cut(&piece, maxBytes+maxBytes/8, take); err != nil {
			return err
		}
	}
	return nil
}

// CopyBytes is the size of a flat copy of a batch.
func CopyBytes(batch *vector.Batch) int {
	bytes := batch.Weight(0, batch.Rows)
	for _, column := range batch.Columns {
		bytes += batch.Rows * column.Type.RowBytes()
	}
	return bytes
}
