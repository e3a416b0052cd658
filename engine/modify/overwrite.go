package modify

import (
	"context"
	"maps"
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
)

// displacer returns the transaction that makes room for the files that an overwrite has written.
type displacer func(ctx context.Context, written []*delta.Add) (delta.Transaction, error)

func (j *job) bindOverwrite(s *sql.Insert, insertion *dml.Insertion) (*command.Command, error) {
	if err := j.table.Snapshot.CheckRemovable(); err != nil {
		return nil, err
	}
	displace, err := j.bindDisplacer(s, insertion)
	if err != nil {
		return nil, err
	}
	return j.command(insertVerb, insertion.Rows, func(ctx context.Context) (txn.Change, command.Result, error) {
		written, err := j.write(ctx, insertion.Rows)
		if err != nil {
			return txn.Change{}, command.Result{}, err
		}
		change, err := displace(ctx, written.Files)
		operation := j.writeOperation("Overwrite", written)
		maps.Copy(operation.Parameters, change.Operation.Parameters)
		maps.Copy(operation.Metrics, change.Operation.Metrics)
		change.Operation = operation
		change.Actions.Adds = append(change.Actions.Adds, written.Files...)
		return txn.Change{Transaction: change}, command.Result{Inserted: written.Rows}, err
	}), nil
}

func (j *job) bindDisplacer(s *sql.Insert, insertion *dml.Insertion) (displacer, error) {
	switch {
	case s.ReplaceWhere != nil:
		return j.bindReplaceWhere(s)
	case slices.ContainsFunc(s.Partition, func(p sql.PartitionValue) bool { return p.Value == nil }):
		return j.displaceWrittenPartitions, nil
	case len(s.Partition) > 0:
		return func(context.Context, []*delta.Add) (delta.Transaction, error) {
			return j.displaceStatic(insertion.Static)
		}, nil
	}
	return func(context.Context, []*delta.Add) (delta.Transaction, error) {
		return removing(j.table.Snapshot.Files.Adds, delta.Reads{WholeTable: true}), nil
	}, nil
}

func removing(files []*delta.Add, reads delta.Reads) delta.Transaction {
	return delta.Transaction{Actions: delta.Actions{Removes: Removals(files)}, Reads: reads, Operation: delta.Operation{
		Metrics: map[string]int64{"numRemovedFiles": int64(len(files)), "numRemovedBytes": totalSize(files)},
	}}
}

func (j *job) displaceWrittenPartitions(_ context.Context, written []*delta.Add) (delta.Transaction, error) {
	keys := map[string]bool{}
	for _, file := range written {
		keys[file.PartitionValues.Key()] = true
	}
	return j.displacePartitions(func(partition delta.PartitionValues) bool { return keys[partition.Key()] })
}

func (j *job) displaceStatic(static map[int]expr.Expr) (delta.Transaction, error) {
	table, wanted := j.table.Snapshot, delta.PartitionValues{}
	for i, e := range static {
		value, err := expr.Evaluate(j.env.Exec.Env, e)
		if err != nil {
			return delta.Transaction{}, err
		}
		if wanted[table.Mapping.PhysicalName(table.Schema[i])], err = delta.FormatPartitionValue(table.Schema[i].Name, value); err != nil {
			return delta.Transaction{}, err
		}
	}
	return j.displacePartitions(func(partition delta.PartitionValues) bool {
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
func (j *job) displacePartitions(replaced func(delta.PartitionValues) bool) (delta.Transaction, error) {
	table := j.table.Snapshot
	among := func(files *delta.Files) (found []*delta.Add, err error) {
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

// anyOf makes a read predicate of a function that chooses files.
func anyOf[T any](choose func(*delta.Files) ([]T, error)) []func(*delta.Files) (bool, error) {
	return []func(*delta.Files) (bool, error){func(added *delta.Files) (bool, error) {
		chosen, err := choose(added)
		return len(chosen) > 0, err
	}}
}

func (j *job) bindReplaceWhere(s *sql.Insert) (displacer, error) {
	if j.target.Returning != nil {
		return nil, sqlerr.Unsupported("RETURNING with REPLACE WHERE")
	}
	if err := j.target.Require("REPLACE WHERE", dml.Alias(s.Table, s.Alias), s.ReplaceWhere.Expr); err != nil {
		return nil, err
	}
	deletion, err := j.target.Delete(&sql.Delete{Table: s.Table, Alias: s.Alias, Where: s.ReplaceWhere})
	return func(ctx context.Context, written []*delta.Add) (delta.Transaction, error) {
		m, err := j.mutate(ctx, deletion)
		if err != nil {
			return delta.Transaction{}, err
		}
		if len(m.actions.CDC) > 0 {
			inserts, err := describer(j.env)(ctx, j.target.Snapshot, delta.Actions{Adds: written}, j.env.Txn.Tracker(j.table))
			if err != nil {
				return delta.Transaction{}, err
			}
			m.actions.CDC = append(m.actions.CDC, inserts...)
		}
		operation := m.rewriteOperation("", "numDeletedRows", s.ReplaceWhere)
		return delta.Transaction{Actions: m.actions, Reads: m.reads, Operation: operation}, nil
	}, err
}
