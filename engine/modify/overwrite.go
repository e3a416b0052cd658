package modify

import (
	"context"
	"maps"
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/mutate"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
)

// displacer returns the transaction that makes room for the files that an overwrite has written.
type displacer func(ctx context.Context, written []*action.Add) (delta.Transaction, error)

func (j *job) bindOverwrite(s *sql.Insert, insertion *dml.Insertion) (*command.Command, error) {
	if err := j.table.Snapshot.CheckRemovable(); err != nil {
		return nil, err
	}
	if err := j.beAlone("an INSERT that overwrites"); err != nil {
		return nil, err
	}
	deletion, err := j.bindReplaceWhere(s)
	if err != nil {
		return nil, err
	}
	return j.command(insertVerb, func() (writePlan, error) {
		insert, err := j.compileInsert(insertion.Rows)
		if err != nil {
			return writePlan{}, err
		}
		root := j.env.Exec.NewOperator(j.title("Overwrite"), insert.Root)
		displace, err := j.compileDisplacer(root, s, insertion, deletion)
		return writePlan{root, func(ctx context.Context) (txn.Change, command.Result, error) {
			written, err := insert.Run(ctx)
			if err != nil {
				return txn.Change{}, command.Result{}, err
			}
			root.Profile.AddRows(written.Rows)
			change, err := displace(ctx, written.Files)
			root.Profile.Add("files removed", change.Operation.Metrics["numRemovedFiles"])
			operation := j.writeOperation("Overwrite", Written(written))
			maps.Copy(operation.Parameters, change.Operation.Parameters)
			maps.Copy(operation.Metrics, change.Operation.Metrics)
			change.Operation = operation
			change.Actions.Adds = append(change.Actions.Adds, written.Files...)
			return txn.Change{Transaction: change}, command.Result{Inserted: written.Rows}, err
		}}, err
	}), nil
}

// compileDisplacer adds to the root the operators that the displacer runs, if any.
func (j *job) compileDisplacer(root *exec.Operator, s *sql.Insert, insertion *dml.Insertion, deletion *dml.Mutation) (displacer, error) {
	switch {
	case deletion != nil:
		return j.compileReplaceWhere(root, deletion, s.ReplaceWhere)
	case slices.ContainsFunc(s.Partition, func(p sql.PartitionValue) bool { return p.Value == nil }):
		return j.displaceWrittenPartitions, nil
	case len(s.Partition) > 0:
		return func(context.Context, []*action.Add) (delta.Transaction, error) {
			return j.displaceStatic(insertion.Static)
		}, nil
	}
	return func(context.Context, []*action.Add) (delta.Transaction, error) {
		return removing(j.table.Snapshot.Files.Adds, delta.Reads{WholeTable: true}), nil
	}, nil
}

func removing(files []*action.Add, reads delta.Reads) delta.Transaction {
	count, bytes := txn.Stored(files)
	return delta.Transaction{Actions: action.Actions{Removes: Removals(files)}, Reads: reads, Operation: delta.Operation{
		Metrics: map[string]int64{"numRemovedFiles": count, "numRemovedBytes": bytes},
	}}
}

func (j *job) displaceWrittenPartitions(_ context.Context, written []*action.Add) (delta.Transaction, error) {
	keys := map[string]bool{}
	for _, file := range written {
		keys[file.PartitionValues.Key()] = true
	}
	return j.displacePartitions(func(partition action.PartitionValues) bool { return keys[partition.Key()] })
}

func (j *job) displaceStatic(static map[int]expr.Expr) (delta.Transaction, error) {
	table := j.table.Snapshot
	wanted := action.PartitionValues{}
	for i, e := range static {
		value, err := expr.Evaluate(j.env.Exec.Env, e)
		if err != nil {
			return delta.Transaction{}, err
		}
		if wanted[table.Mapping.PhysicalName(table.Schema[i])], err = action.FormatPartitionValue(table.Schema[i].Name, value); err != nil {
			return delta.Transaction{}, err
		}
	}
	return j.displacePartitions(func(partition action.PartitionValues) bool {
		for column, value := range wanted {
			if partition[column] != value {
				return false
			}
		}
		return true
	})
}

// displacePartitions removes the files of some partitions. Other writers spell
// values in their own ways, so the test sees them as they would be written here.
func (j *job) displacePartitions(replaced func(action.PartitionValues) bool) (delta.Transaction, error) {
	table := j.table.Snapshot
	among := func(files *delta.Files) (found []*action.Add, err error) {
		for _, file := range files.Adds {
			values, err := table.PartitionOf(file.PartitionValues)
			if err != nil {
				return nil, err
			}
			partition, err := table.PartitionValues(values)
			if err != nil {
				return nil, err
			}
			if replaced(partition) {
				found = append(found, file)
			}
		}
		return found, nil
	}
	files, err := among(table.Files)
	return removing(files, delta.Reads{Predicates: anyOf(among)}), err
}

// bindReplaceWhere returns the deletion that the clause stands for, or nil without one.
func (j *job) bindReplaceWhere(s *sql.Insert) (*dml.Mutation, error) {
	if s.ReplaceWhere == nil {
		return nil, nil
	}
	if j.target.Returning != nil {
		return nil, sqlerr.Unsupported("RETURNING with REPLACE WHERE")
	}
	if err := j.target.Require("REPLACE WHERE", dml.Alias(s.Table, s.Alias), s.ReplaceWhere.Expr); err != nil {
		return nil, err
	}
	return j.target.Delete(&sql.Delete{Table: s.Table, Alias: s.Alias, Where: s.ReplaceWhere})
}

func (j *job) compileReplaceWhere(root *exec.Operator, deletion *dml.Mutation, where *sql.SourceExpr) (displacer, error) {
	deleting, err := j.compileMutation("Delete", deletion, func(m mutated) delta.Operation {
		return m.rewriteOperation("", "numDeletedRows", where)
	})
	if err != nil {
		return nil, err
	}
	root.Inputs = append(root.Inputs, deleting.root)
	describing := mutate.NewDescription(j.target.Snapshot, j.env.Exec)
	if j.target.Snapshot.ChangeDataFeed() {
		root.Inputs = append(root.Inputs, describing.Root)
	}
	return func(ctx context.Context, written []*action.Add) (delta.Transaction, error) {
		change, _, err := deleting.run(ctx)
		if err != nil || len(change.Actions.CDC) == 0 {
			return change.Transaction, err
		}
		inserts, err := describing.Run(ctx, action.Actions{Adds: written}, j.env.Txn.Tracker(j.table))
		change.Actions.CDC = append(change.Actions.CDC, inserts...)
		change.Operation.Metrics["numAddedChangeFiles"] = int64(len(change.Actions.CDC))
		return change.Transaction, err
	}, nil
}
