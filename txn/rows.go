package txn

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// maxUnwrittenBytes bounds the rows and drafts that a transaction holds in memory for one table.
	maxUnwrittenBytes = 32 << 20
	// maxDraftFiles bounds what drafts add to the cost of each statement.
	maxDraftFiles = 256
)

// Rows are checked rows in the order of the table's columns.
type Rows struct {
	Batch *vector.Batch
}

// pendingRows is an immutable list, newest first, so that savepoints share it.
type pendingRows struct {
	*Rows
	earlier *pendingRows
	bytes   int
	// earlierCount is the length of the list of earlier rows, which shares the notes.
	earlierCount int
	notes        *sync.Map
}

func (p *pendingRows) with(rows *Rows) *pendingRows {
	if rows == nil {
		return p
	}
	const vectorOverhead = 320
	next := &pendingRows{Rows: rows, earlier: p, bytes: rows.Batch.Bytes() + vectorOverhead*len(rows.Batch.Columns)}
	if p == nil {
		next.notes = &sync.Map{}
		return next
	}
	next.bytes += p.bytes
	next.earlierCount = p.earlierCount + 1
	next.notes = p.notes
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
	files, bytes := t.transaction.Actions.DraftSize()
	if t.pending != nil {
		bytes += t.pending.bytes
	}
	if files <= maxDraftFiles && bytes <= maxUnwrittenBytes {
		return t, nil
	}
	return t.stored(ctx, rewriter, track)
}

// stored is completed with a view that is up to date, for a transaction that goes on.
func (t *staged) stored(ctx context.Context, rewriter Rewriter, track Tracker) (*staged, error) {
	next, replacement, err := t.finished(ctx, rewriter, track)
	if err != nil {
		return nil, err
	}
	if len(next.transaction.Actions.CDC) == 0 {
		next.unwritten = next.after(replacement)
	}
	next.view, err = next.view.With(replacement)
	return next, err
}

// completed returns the table with a transaction that is fit to commit. Its view is not brought up to date.
func (t *staged) completed(ctx context.Context, rewriter Rewriter, track Tracker) (*staged, error) {
	next, _, err := t.finished(ctx, rewriter, track)
	return next, err
}

// finished returns a copy of the table that has all in the store, and the actions that its view lacks.
func (t *staged) finished(ctx context.Context, rewriter Rewriter, track Tracker) (*staged, action.Actions, error) {
	t, err := t.described(ctx, rewriter, track)
	if err != nil {
		return nil, action.Actions{}, err
	}
	next := *t
	if t.pending == nil && !t.transaction.Actions.HasDrafts() {
		return &next, action.Actions{}, nil
	}
	started := time.Now()
	finished, err := rewriter.Finish(ctx, t.view, t.transaction.Actions, t.pending.batches(), track)
	if err != nil {
		return nil, action.Actions{}, err
	}
	actions := t.transaction.Actions.Then(finished.Actions)
	actions.Removes = slices.DeleteFunc(actions.Removes, (*action.Remove).HasDraft)
	actions.CDC = slices.DeleteFunc(actions.CDC, (*action.CDC).HasDraft)
	metrics := t.transaction.Operation.Metrics
	next.pending = nil
	next.transaction.Actions = actions
	next.transaction.Operation.Metrics = addMetrics(metrics, finished.metrics(metrics, time.Since(started)))
	return &next, finished.Actions, nil
}

// StoreDrafts writes what the transaction holds in memory for a table that it has read, and returns
// the table as it is then. It is for statements that look at the files themselves.
func (r *Reader) StoreDrafts(ctx context.Context, snapshot *delta.Snapshot) (*delta.Snapshot, error) {
	table := r.stagedAt(snapshot.Table.Root)
	if table == nil || table.view != snapshot || !table.transaction.Actions.HasDrafts() {
		return snapshot, nil
	}
	err := r.perform(ctx, func(ctx context.Context) error {
		table, err := table.stored(ctx, r.manager.rewriter, r.files.tracker(table.base))
		if err == nil {
			r.put(table)
		}
		return err
	})
	return r.stagedAt(snapshot.Table.Root).view, err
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
