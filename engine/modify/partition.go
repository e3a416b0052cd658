package modify

import (
	"context"
	"fmt"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/acl"
	"github.com/deltasql/deltasql/catalog/partitionsql"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/constraint/foreign"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
)

// openTarget resolves the table that a statement writes to. Named is the partition whose name it has used, or else the table.
func openTarget(ctx context.Context, env *command.Env, resolve resolver, name sql.TableName) (table *txn.Table, named *catalog.Relation, err error) {
	table, err = resolve(ctx, name)
	if err == nil {
		return table, table.Relation, nil
	}
	if !sqlerr.Is(err, sqlerr.WrongObjectType) {
		return nil, nil, err
	}
	named, _ = env.Txn.Find(ctx, env.Txn.Principal(), name) // It has just been found.
	if named == nil || named.Partition == nil {
		return nil, nil, err
	}
	state, err := env.Txn.State(ctx)
	if err != nil {
		return nil, nil, err
	}
	root := state.RootOf(named)
	table, err = resolve(ctx, sql.TableName{Pos: name.Pos, Schema: root.Schema, Name: root.Name.Name})
	return table, named, err
}

// keepToPartitions holds a statement to the partition that it names, and to rows that some partition takes.
func (j *job) keepToPartitions(ctx context.Context, named *catalog.Relation, only bool) error {
	if named.PartitionKey == nil && named.Partition == nil {
		return nil
	}
	state, err := j.env.Txn.State(ctx)
	if err != nil {
		return err
	}
	visible := partitionsql.Slice(state, named)
	if named.Partition != nil {
		j.isSliced = true
		j.target.Name = named.Name.Name
		j.target.Schema = named.Schema
		for column, value := range named.Partition.Defaults {
			j.target.OverrideDefault(column, planner.Template(value))
		}
		if err := j.target.Demand(visible, fmt.Sprintf("new row for relation %q violates partition constraint", named.Name.Name)); err != nil {
			return err
		}
	}
	if only && named.PartitionKey != nil {
		visible = partitionsql.Never
	}
	if visible != partitionsql.Always {
		if err := j.target.Restrict(visible); err != nil {
			return err
		}
	}
	if routed := partitionsql.Routed(state, named); routed != partitionsql.Always {
		return j.target.Demand(routed, fmt.Sprintf("no partition of relation %q found for row", named.Name.Name))
	}
	return nil
}

// EmptyPartition deletes a partition's rows, as TRUNCATE, DROP and DETACH do. None of these may reach into other tables.
func EmptyPartition(ctx context.Context, env *command.Env, partition *catalog.Relation) error {
	name := sql.TableName{Schema: partition.Schema, Name: partition.Name.Name}
	table, _, err := openTarget(ctx, env, env.Txn.Needing(acl.Delete.Whole()).ForAppend, name)
	if err != nil {
		return err
	}
	references, err := foreign.Incoming(ctx, env, foreign.Table{Relation: table.Relation, Definition: table.Snapshot})
	if err != nil {
		return err
	}
	acts := func(r foreign.Reference) bool {
		return r.OnDelete != tabledef.NoAction && r.OnDelete != tabledef.Restrict
	}
	if i := slices.IndexFunc(references, acts); i >= 0 {
		return sqlerr.Unsupported("emptying partition %q while foreign key %q acts on its deletes", name.Name, references[i].Name).
			WithHint("Drop that key for the while.")
	}
	deletion, err := BindDelete(ctx, env, &sql.Delete{Table: name})
	if err == nil {
		_, err = deletion.Run(ctx, nil)
	}
	return err
}
