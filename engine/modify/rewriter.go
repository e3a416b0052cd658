package modify

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/mutate"
	"github.com/deltasql/deltasql/exec/probe"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/txn"
)

// Rewriter is the txn.Rewriter of an engine.
type Rewriter struct {
	Resources exec.Options
	// Keys is told what the small files that are written hold.
	Keys *probe.Index
}

// Write implements txn.Rewriter.
func (r Rewriter) Write(ctx context.Context, table *delta.Snapshot, rows []*vector.Batch, track txn.Tracker) ([]*action.Add, error) {
	files, err := mutate.Store{Table: table, Exec: r.Resources, Track: track}.Draft(ctx, rows)
	r.Keys.Learn(table, files, rows)
	return files, err
}

// Describe implements txn.Rewriter.
func (r Rewriter) Describe(ctx context.Context, table *delta.Snapshot, actions action.Actions, track txn.Tracker) ([]*action.CDC, error) {
	description := mutate.NewDescription(table, r.Resources)
	description.MayDraft = true
	return description.Run(ctx, actions, track)
}

// Finish implements txn.Rewriter.
func (r Rewriter) Finish(ctx context.Context, table *delta.Snapshot, actions action.Actions, rows []*vector.Batch, track txn.Tracker) (txn.Finished, error) {
	finished, err := mutate.Store{Table: table, Exec: r.Resources, Track: track}.Finish(ctx, actions, rows)
	if !slices.ContainsFunc(actions.Adds, (*action.Add).HasDraft) {
		r.Keys.Learn(table, finished.Actions.Adds, rows)
	}
	return finished, err
}
