package modify

import (
	"context"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec/rebase"
	"github.com/deltasql/deltasql/txn"
)

// Rebase implements txn.Rewriter.
func (r Rewriter) Rebase(ctx context.Context, base, onto *delta.Snapshot, ours, theirs action.Actions, track txn.Tracker) (action.Actions, error) {
	return rebase.Merge{Base: base, Onto: onto, Ours: ours, Theirs: theirs, Exec: r.Resources, Track: track}.Run(ctx)
}
