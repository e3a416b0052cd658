package maintain

import (
	"context"
	"errors"
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/internal/parallel"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/sql"
)

// repairColumns are named as in Databricks.
var repairColumns = []vector.Field{
	{Name: "dataFilePath", Type: vector.StringType}, {Name: "dataFileMissing", Type: vector.BoolType},
	{Name: "deletionVectorPath", Type: vector.StringType}, {Name: "deletionVectorFileMissing", Type: vector.BoolType},
}

// brokenFile is a file of the table that lacks its data or its deletion vector.
type brokenFile struct {
	*action.Add
	// deletions is zero unless the file has a deletion vector that is not inline.
	data, deletions               objectstore.Location
	dataMissing, deletionsMissing bool
}

// BindRepair binds FSCK REPAIR TABLE.
func BindRepair(ctx context.Context, env *command.Env, s *sql.Repair) (*command.Command, error) {
	if s.DryRun {
		return bindDryRepair(ctx, env, s.Table)
	}
	if s.Discard {
		return bindDiscard(ctx, env, s.Table)
	}
	table, err := env.Txn.ForWrite(ctx, s.Table)
	if err != nil {
		return nil, err
	}
	if table.Snapshot, err = env.Txn.StoreDrafts(ctx, table.Snapshot); err != nil {
		return nil, err
	}
	return reportingBroken(table.Snapshot, func(ctx context.Context, broken []brokenFile) error {
		if err := table.Snapshot.CheckRemovable(); err != nil {
			return err
		}
		if err := env.Txn.BeginWrite(ctx, table); err != nil {
			return err
		}
		change := delta.Transaction{Operation: delta.Operation{Name: "FSCK", Metrics: map[string]int64{"numRemovedFiles": int64(len(broken))}}}
		for _, file := range broken {
			change.Actions.Removes = append(change.Actions.Removes, file.Remove(true))
		}
		env.Warn("table %q loses the rows of %d of its %d files", table.Name.Name, len(broken), table.Snapshot.Files.Len())
		return env.Txn.Stage(ctx, table, change)
	}), nil
}

// bindDiscard puts a table back in use that another engine changed under a transaction which was not yet published.
func bindDiscard(ctx context.Context, env *command.Env, name sql.TableName) (*command.Command, error) {
	table, err := env.Txn.ForAppend(ctx, name)
	if err != nil {
		return nil, err
	}
	return command.Tagged("FSCK", func(ctx context.Context) error {
		if env.Txn.Explicit() {
			return sqlerr.New(sqlerr.ActiveSQLTransaction, "DISCARD TRANSACTION cannot run inside a transaction block")
		}
		discarded, err := env.Txn.DiscardUnsettled(ctx, table.Relation)
		switch {
		case discarded:
			env.Warn("table %q loses its part of a transaction that was committed", table.Name.Name)
		case err == nil:
			env.Notice("table %q has no transaction that cannot be finished", table.Name.Name)
		}
		return err
	}), nil
}

// bindDryRepair needs only the right to read.
func bindDryRepair(ctx context.Context, env *command.Env, name sql.TableName) (*command.Command, error) {
	who := env.Txn.Principal()
	relation, err := env.Txn.Resolve(ctx, who, name)
	if err != nil {
		return nil, err
	}
	table, err := env.Txn.Read(ctx, who, relation)
	if err != nil {
		return nil, err
	}
	if table, err = env.Txn.StoreDrafts(ctx, table); err != nil {
		return nil, err
	}
	return reportingBroken(table, func(context.Context, []brokenFile) error { return nil }), nil
}

// reportingBroken returns a command that finds the broken files, repairs the table if there are any, and lists them.
func reportingBroken(table *delta.Snapshot, repair func(context.Context, []brokenFile) error) *command.Command {
	return &command.Command{Columns: repairColumns, Run: func(ctx context.Context, emit command.Emit) (command.Result, error) {
		broken, err := findBroken(ctx, table)
		if err == nil && len(broken) > 0 {
			err = repair(ctx, broken)
		}
		if err != nil {
			return command.Result{}, err
		}
		for chunk := range slices.Chunk(broken, vector.DefaultBatchRows) {
			rows := vector.NewBatch(vector.Types(repairColumns))
			for _, file := range chunk {
				rows.AppendRow(pathValue(table.Table.Root, file.data), vector.BoolValue(file.dataMissing),
					pathValue(table.Table.Root, file.deletions), vector.BoolValue(file.deletionsMissing))
			}
			if err := emit(rows); err != nil {
				return command.Result{}, err
			}
		}
		return command.Result{Tag: "FSCK"}, nil
	}}
}

// pathValue is relative unless the file is outside the table.
func pathValue(root, at objectstore.Location) vector.Value {
	if at.IsZero() {
		return vector.NullValue(vector.StringType)
	}
	if relative, inside := root.Relative(at); inside {
		return vector.StringValue(relative)
	}
	return vector.StringValue(at.String())
}

// findBroken takes a file for missing only if the store says so of that very file. A listing spares asking of the others.
func findBroken(ctx context.Context, table *delta.Snapshot) ([]brokenFile, error) {
	store, root := table.Table.Store, table.Table.Root
	listed := map[objectstore.Location]bool{}
	for object, err := range store.List(ctx, root, objectstore.ListOptions{Recursive: true}) {
		if err != nil {
			return nil, err
		}
		listed[object.Location] = true
	}
	isMissing := func(ctx context.Context, at objectstore.Location) (bool, error) {
		if at.IsZero() || listed[at] {
			return false, nil
		}
		_, err := store.Stat(ctx, at)
		if errors.Is(err, objectstore.ErrNotFound) {
			return true, nil
		}
		return false, err
	}
	files := make([]brokenFile, table.Files.Len())
	err := parallel.Each(ctx, len(files), concurrentRequests, func(ctx context.Context, i int) (err error) {
		file := &files[i]
		file.Add = table.Files.Adds[i]
		if file.data, err = root.Resolve(file.Path); err != nil {
			return err
		}
		if file.deletions, err = file.DeletionVector.Location(root); err != nil {
			return err
		}
		if file.dataMissing, err = isMissing(ctx, file.data); err != nil {
			return err
		}
		file.deletionsMissing, err = isMissing(ctx, file.deletions)
		return err
	})
	return slices.DeleteFunc(files, func(f brokenFile) bool { return !f.dataMissing && !f.deletionsMissing }), err
}
