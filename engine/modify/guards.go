package modify

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/constraint"
	"github.com/deltasql/deltasql/engine/constraint/foreign"
	"github.com/deltasql/deltasql/engine/constraint/unique"
	"github.com/deltasql/deltasql/exec/mutate"
	"github.com/deltasql/deltasql/exec/probe"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/txn"
)

// guardsOf returns the guards of a write to a table that has keys, in the order in which they check.
func guardsOf(ctx context.Context, write constraint.Write, keys tabledef.Keys) ([]constraint.Guard, error) {
	guards, err := unique.Guards(write, keys)
	if err != nil {
		return nil, err
	}
	references, err := foreign.Guards(ctx, write, keys, follower(write.Env))
	return append(guards, references...), err
}

// guarded is a write with the guards of the keys that it could break. Every change of rows is staged through one.
type guarded struct {
	constraint.Write
	guards []constraint.Guard
}

// guard must precede the optimizing of the write's mutation, to which it may add columns.
func guard(ctx context.Context, write constraint.Write) (*guarded, error) {
	g := &guarded{Write: write}
	if write.Definition.Properties()[tabledef.PropKeys] == "" {
		return g, nil
	}
	keys, err := write.Definition.SharedKeys()
	if err != nil {
		return nil, err
	}
	if g.guards, err = guardsOf(ctx, write, keys); err != nil || write.Mutation == nil {
		return g, err
	}
	var old []int
	for _, guard := range g.guards {
		old = append(old, guard.OldColumns()...)
	}
	write.Mutation.KeepOld(old)
	return g, nil
}

// newObserver returns nil if nothing is guarded.
func (g *guarded) newObserver() (mutate.Observer, error) {
	if g == nil || len(g.guards) == 0 {
		return nil, nil
	}
	observers := make([]mutate.Observer, len(g.guards))
	for i, guard := range g.guards {
		var err error
		if observers[i], err = guard.NewObserver(); err != nil {
			return nil, err
		}
	}
	return func(before, after *vector.Batch) error {
		for _, observe := range observers {
			if err := observe(before, after); err != nil {
				return err
			}
		}
		return nil
	}, nil
}

// stage stages a change, and then has the guards check it.
func (g *guarded) stage(ctx context.Context, change txn.Change) error {
	if len(g.guards) == 0 {
		return g.Env.Txn.StageRows(ctx, g.Table, change)
	}
	outcome := constraint.Outcome{Written: written(change), Removed: change.Actions.Removes}
	if g.Mutation == nil {
		outcome.Dropped = probe.Removed(outcome.Removed).Files
	}
	if g.Restores {
		outcome.Restored = change.Actions.Adds
	}
	var err error
	if outcome.Before, err = constraint.Current(ctx, g.Env, g.Table.Relation); err != nil {
		return err
	}
	if err := g.Env.Txn.StageRows(ctx, g.Table, change); err != nil {
		return err
	}
	return g.Env.AfterWrites(ctx, func(ctx context.Context) error { return g.check(ctx, outcome) })
}

func (g *guarded) check(ctx context.Context, outcome constraint.Outcome) (err error) {
	if g.Joint {
		if outcome.Written, err = constraint.Current(ctx, g.Env, g.Table.Relation); err != nil {
			return err
		}
	}
	for _, guard := range g.guards {
		if err := guard.Check(ctx, outcome); err != nil {
			return err
		}
	}
	return nil
}

// written leaves out the files that only got another deletion vector.
func written(change txn.Change) (rows probe.Rows) {
	removed := map[string]bool{}
	for _, remove := range change.Actions.Removes {
		removed[remove.Path] = true
	}
	rows.Files = slices.DeleteFunc(slices.Clone(change.Actions.Adds), func(add *action.Add) bool {
		return removed[add.Path] || !add.DataChange
	})
	if change.Rows != nil {
		rows.Batches = []*vector.Batch{change.Rows.Batch}
	}
	return rows
}

// StageRestored stages the return of a table to an earlier version, and checks the keys that it then has.
func StageRestored(ctx context.Context, env *command.Env, table *txn.Table, change delta.Transaction) error {
	if err := stageFiles(ctx, constraint.Write{Env: env, Table: table, Restores: true}, txn.Change{Transaction: change}); err != nil {
		return err
	}
	return foreign.Reconcile(ctx, env, foreign.Redefinition{Table: table.Relation, Before: table.Snapshot, Replaced: true})
}

// stageFiles stages a change that adds and removes whole files that were written before, and checks the table's keys.
func stageFiles(ctx context.Context, write constraint.Write, change txn.Change) error {
	after := write.Table.Snapshot
	if change.Actions.Metadata != nil {
		var err error
		if after, err = after.With(change.Actions); err != nil {
			return err
		}
	}
	write.Definition = after
	write.Inserts = len(change.Actions.Adds) > 0
	write.Deletes = len(change.Actions.Removes) > 0
	g, err := guard(ctx, write)
	if err != nil {
		return err
	}
	return g.stage(ctx, change)
}
