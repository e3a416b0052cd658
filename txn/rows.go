package txn

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/vector"
)

// maxPendingBytes bounds the rows that a transaction holds in memory for one table.
const maxPendingBytes = 32 << 20

// Rows are checked rows in the order of the table's columns.
type Rows struct {
	Batch *vector.Batch
	Write RowWriter
}

// RowWriter puts rows into data files of a table.
type RowWriter func(ctx context.Context, table *delta.Snapshot, batches []*vector.Batch, track Tracker) ([]*action.Add, error)

// pendingRows is an immutable list, newest first, so that savepoints share it.
type pendingRows struct {
	*Rows
	earlier *pendingRows
	bytes   int
}

func (p *pendingRows) with(rows *Rows) *pendingRows {
	if rows == nil {
		return p
	}
	const vectorOverhead = 320
	next := &pendingRows{rows, p, rows.Batch.Bytes() + vectorOverhead*len(rows.Batch.Columns)}
	if p != nil {
		next.bytes += p.bytes
	}
	return next
}

func (p *pendingRows) batches() []*vector.Batch {
	var batches []*vector.Batch
	for ; p != nil; p = p.earlier {
		batches = append(batches, p.Batch)
	}
	slices.Reverse(batches)
	return batches
}

// flushed returns the table with its pending rows in files.
func (t *staged) flushed(ctx context.Context, track Tracker) (*staged, error) {
	if t.pending == nil {
		return t, nil
	}
	adds, err := t.pending.Write(ctx, t.view, t.pending.batches(), track)
	if err != nil {
		return nil, err
	}
	next, err := t.then(action.Actions{Adds: adds})
	if err != nil {
		return nil, err
	}
	next.pending = nil
	next.transaction.Operation.Metrics = addMetrics(t.transaction.Operation.Metrics, FileMetrics(adds))
	return next, nil
}
