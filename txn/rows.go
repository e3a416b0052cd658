package txn

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/vector"
)

// maxPendingBytes bounds the rows and drafts that a transaction holds in memory for one table.
const maxPendingBytes = 32 << 20

// Rows are checked rows in the order of the table's columns.
type Rows struct {
	Batch *vector.Batch
}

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

// unwritten is what a transaction's actions leave for its commit to write.
type unwritten struct {
	// undescribed is the sum of the statements whose file actions have no change files.
	undescribed action.Actions
}

func (u unwritten) after(actions action.Actions) unwritten {
	if len(actions.CDC) == 0 && actions.ChangesData() {
		u.undescribed = u.undescribed.Then(action.Actions{Adds: actions.Adds, Removes: actions.Removes})
	}
	return u
}

// flushed returns the table with a view that shows all its rows.
func (t *staged) flushed(ctx context.Context, rewriter Rewriter, track Tracker) (*staged, error) {
	if t.pending == nil {
		return t, nil
	}
	adds, err := rewriter.Write(ctx, t.view, t.pending.batches(), track)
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

// bounded returns the table with no more in memory than a transaction may hold.
func (t *staged) bounded(ctx context.Context, rewriter Rewriter, track Tracker) (*staged, error) {
	if t.pending == nil || t.pending.bytes <= maxPendingBytes {
		return t, nil
	}
	return t.flushed(ctx, rewriter, track)
}

// completed returns the table with a transaction that is fit to commit. Its view is not brought up to date.
func (t *staged) completed(ctx context.Context, rewriter Rewriter, track Tracker) (*staged, error) {
	t, err := t.described(ctx, rewriter, track)
	if err != nil || t.pending == nil && !t.transaction.Actions.HasDrafts() {
		return t, err
	}
	finished, err := rewriter.Finish(ctx, t.view, t.transaction.Actions, t.pending.batches(), track)
	if err != nil {
		return nil, err
	}
	next := *t
	next.pending = nil
	next.transaction.Actions = t.transaction.Actions.Then(finished.Actions)
	next.transaction.Actions.CDC = slices.DeleteFunc(next.transaction.Actions.CDC, (*action.CDC).HasDraft)
	next.transaction.Operation.Metrics = addMetrics(t.transaction.Operation.Metrics, FileMetrics(finished.Added))
	return &next, nil
}

// described returns the table with change files for all its rows, or for none: readers of a commit that has any look at nothing else.
func (t *staged) described(ctx context.Context, rewriter Rewriter, track Tracker) (*staged, error) {
	if len(t.transaction.Actions.CDC) == 0 {
		return t, nil
	}
	t, err := t.flushed(ctx, rewriter, track)
	if err != nil || t.undescribed.Empty() {
		return t, err
	}
	changes, err := rewriter.Describe(ctx, t.view, t.undescribed, track)
	if err != nil {
		return nil, err
	}
	next := *t
	next.undescribed = action.Actions{}
	next.transaction.Actions.CDC = slices.Concat(t.transaction.Actions.CDC, changes)
	return &next, nil
}
