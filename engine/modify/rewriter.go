package modify

import (
	"context"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/mutate"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/txn"
)

// Rewriter is the txn.Rewriter of an engine.
type Rewriter struct{ Resources exec.Options }

// Write implements txn.Rewriter.
func (r Rewriter) Write(ctx context.Context, table *delta.Snapshot, rows []*vector.Batch, track txn.Tracker) ([]*action.Add, error) {
	return write.Batches(ctx, table, rows, write.Options{Track: track, Memory: r.Resources.Memory, TempDir: r.Resources.TempDir})
}

// Describe implements txn.Rewriter.
func (r Rewriter) Describe(ctx context.Context, table *delta.Snapshot, actions action.Actions, track txn.Tracker) ([]*action.CDC, error) {
	return mutate.NewDescription(table, r.Resources).Run(ctx, actions, track)
}

// Finish implements txn.Rewriter.
func (r Rewriter) Finish(ctx context.Context, table *delta.Snapshot, _ action.Actions, rows []*vector.Batch, track txn.Tracker) (txn.Finished, error) {
	adds, err := r.Write(ctx, table, rows, track)
	return txn.Finished{Actions: action.Actions{Adds: adds}, Stored: txn.Stored{Added: adds}}, err
}
