package modify

import (
	"context"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/exec/mutate"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/txn"
)

// Convert stages a change of a table's definition together with all its rows, written anew. Defined is the table with that change.
func Convert(ctx context.Context, env *command.Env, table *txn.Table, change delta.Transaction, defined *delta.Snapshot, conversion dml.Conversion) error {
	old := table.Snapshot
	j, err := newJob(env, table, mutate.WithFiles(defined, defined.FilesOf(repartitioned(old, defined))))
	if err != nil {
		return err
	}
	rows, err := j.target.Convert(conversion)
	if err != nil {
		return err
	}
	if rows, err = env.Optimize(rows); err != nil {
		return err
	}
	j.drawIdentities(ctx)
	written, err := mutate.Convert(ctx, j.destination(), rows)
	if err != nil {
		return err
	}
	replacement := removing(old.Files.Adds, delta.Reads{WholeTable: true})
	replacement.Actions.Adds = written.Files
	// Even a definition that is the same is restated, so that no write which saw the old values goes past it.
	replacement.Actions.Metadata = defined.Metadata
	change.Actions = change.Actions.Then(replacement.Actions)
	change.Reads = replacement.Reads
	change.Operation.Metrics = Written(written).Metrics()
	return env.Txn.StageRows(ctx, table, txn.Change{Transaction: change, Replaces: true})
}

// repartitioned returns a table's files with their partition values under the names of its next definition.
func repartitioned(old, next *delta.Snapshot) []*action.Add {
	files := make([]*action.Add, old.Files.Len())
	for i, file := range old.Files.Adds {
		files[i] = &action.Add{PartitionValues: action.PartitionValues{}}
		for column, field := range old.PartitionColumns {
			files[i].PartitionValues[next.Mapping.PhysicalName(next.PartitionColumns[column])] = file.PartitionValues.Get(old.Mapping.PhysicalName(field))
		}
	}
	return files
}
