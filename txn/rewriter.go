package txn

import (
	"context"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/vector"
)

// Rewriter reads and writes the rows of a transaction outside its statements. Any goroutine may call it.
// Of a table, all but Rebase use only the definition and the store.
type Rewriter interface {
	// Write puts rows into data files, which are drafts if the rows are few.
	Write(ctx context.Context, table *delta.Snapshot, rows []*vector.Batch, track Tracker) ([]*action.Add, error)
	// Describe writes change files that say that all rows of the files were inserted, or deleted. They may be drafts.
	Describe(ctx context.Context, table *delta.Snapshot, actions action.Actions, track Tracker) ([]*action.CDC, error)
	// Finish stores the drafts of the actions, and more rows with them, in as few files as it can.
	Finish(ctx context.Context, table *delta.Snapshot, actions action.Actions, rows []*vector.Batch, track Tracker) (Finished, error)
	// Rebase returns actions that do to onto what ours do to base, where theirs lead from base to onto.
	// All may have drafts. It fails with 40001 if both changed one row.
	// Without a Tracker it writes nothing, and its result is only fit to be read.
	Rebase(ctx context.Context, base, onto *delta.Snapshot, ours, theirs action.Actions, track Tracker) (action.Actions, error)
}

// Finished is what takes the place of drafts.
type Finished struct {
	// Actions follow those that were finished: they remove each data file that has a draft, and
	// add what was stored. Their change files replace those that were drafts.
	Actions action.Actions
	// Added are the new files, and Rewritten the stored ones whose CopiedRows went into them.
	Added, Rewritten []*action.Add
	CopiedRows       int64
}
