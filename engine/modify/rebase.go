package modify

import (
	"context"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/txn"
)

// Rebase implements txn.Rewriter.
func (r Rewriter) Rebase(context.Context, *delta.Snapshot, *delta.Snapshot, action.Actions, action.Actions, txn.Tracker) (action.Actions, error) {
	return action.Actions{}, sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent update")
}
