// Package constraint is the seam between the statements that write rows and the keys that must survive them.
//
// Each statement gets a [Guard] for each key that it could break. The guard sees the rows go by, and
// checks when the change has been staged, so a key is judged by the statement's outcome alone.
package constraint

import (
	"context"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/exec/mutate"
	"github.com/deltasql/deltasql/exec/probe"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/txn"
)

// Write is what a statement is about to do to a table.
type Write struct {
	Env   *command.Env
	Table *txn.Table
	// Definition has the columns of the rows that are written, and the keys that they must keep.
	Definition *delta.Snapshot
	// Mutation is that of an UPDATE, a DELETE, a MERGE or ON CONFLICT.
	Mutation *dml.Mutation
	// Inserts and Deletes say whether rows may come and go, other than by an update.
	Inserts, Deletes bool
	// Joint says that other parts of the statement write to the table too. Then Outcome.Before may have
	// some of their changes, Written is the whole table, and Removed is not complete.
	Joint bool
	// Restores says that the table returns to an earlier version, with the keys that it had.
	Restores bool
	// Depth counts the actions on update that led to a foreign key's own write. Hidden says that the user may not read its table.
	Depth  int
	Hidden bool
}

// Updates reports whether a row that stays may get another value in one of the columns.
func (w Write) Updates(columns []int) bool { return w.Mutation != nil && w.Mutation.Assigns(columns) }

// Guard keeps one constraint through one Write.
type Guard interface {
	// OldColumns lists the columns whose old values its observers need.
	OldColumns() []int
	// NewObserver is called by each worker.
	NewObserver() (mutate.Observer, error)
	// Check is called once all the statement's changes are staged. It may read, stage, require and defer.
	Check(context.Context, Outcome) error
}

// Outcome is what a Write did.
type Outcome struct {
	// Before is the table without the change.
	Before probe.Rows
	// Written has all the new rows, and Removed all the old ones. Either may also have rows that were only copied.
	Written probe.Rows
	Removed []*action.Remove
	// Dropped are the files whose rows went, and Restored those whose rows came, unseen by any observer.
	// A row may be in both, or in Dropped and in Written.
	Dropped, Restored []*action.Add
}

// Current returns a table as the statement sees it, without making its commit depend on that.
func Current(ctx context.Context, env *command.Env, relation *catalog.Relation) (rows probe.Rows, err error) {
	err = env.Txn.Borrow(relation, func() error {
		table, held, err := env.Txn.Peek(ctx, relation)
		if err == nil {
			rows = probe.All(table)
			rows.Held = held
		}
		return err
	})
	return rows, err
}

// Prober returns the statement's prober.
func Prober(env *command.Env) probe.Prober { return probe.New(env.Exec, env.Keys) }

// SpellKey returns the "(a, b)=(1, 2)" of an error's detail.
func SpellKey(style text.Options, names []string, values []vector.Value) string {
	spelled := make([]string, len(values))
	for i, value := range values {
		spelled[i] = "null"
		if !value.Null {
			spelled[i] = text.Format(value, style)
		}
	}
	return "(" + strings.Join(names, ", ") + ")=(" + strings.Join(spelled, ", ") + ")"
}
