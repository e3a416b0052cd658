// Package modify runs the statements that change rows.
//
// UPDATE, DELETE and MERGE share two passes. The first runs the statement's plan,
// writes the new rows, and marks the positions of the rows that go. The second
// settles each marked file: it is removed if nothing is left, given a deletion
// vector if the table allows, and otherwise copied without the marked rows. So the
// join runs once, reads only the columns that it needs, and no other file is rewritten.
package modify

import (
	"context"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
)

// Bind binds INSERT, UPDATE, DELETE, MERGE or TRUNCATE. It returns nil for any other statement.
func Bind(ctx context.Context, env *command.Env, statement sql.Statement) (*command.Command, error) {
	switch s := statement.(type) {
	case *sql.Insert:
		return bindInsert(ctx, env, s)
	case *sql.Update:
		return bindUpdate(ctx, env, s)
	case *sql.Delete:
		return bindDelete(ctx, env, s)
	case *sql.Merge:
		return bindMerge(ctx, env, s)
	case *sql.Truncate:
		return bindTruncate(ctx, env, s)
	}
	return nil, nil
}

// job is one statement's work on one table.
type job struct {
	env    *command.Env
	table  *txn.Table
	target *dml.Target
	// evolution is the change of schema that the target's snapshot has already.
	evolution delta.Actions
	// returned holds the rows of a RETURNING clause, if there is one, until the statement has succeeded.
	returned *command.HeldRows
}

func newJob(env *command.Env, table *txn.Table, snapshot *delta.Snapshot) (*job, error) {
	target, err := dml.NewTarget(env.Binder, table.Name.Name, snapshot)
	if err == nil {
		target.Schema = table.Schema
	}
	return &job{env: env, table: table, target: target}, err
}

type resolver func(context.Context, sql.TableName) (*txn.Table, error)

func openJob(ctx context.Context, env *command.Env, resolve resolver, name sql.TableName) (*job, error) {
	table, err := resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	return newJob(env, table, table.Snapshot)
}

// work writes a statement's files, and returns what to stage and to report.
type work func(context.Context) (txn.Change, command.Result, error)

// command wraps work in what every write has in common. The verb is the command tag without its count.
func (j *job) command(verb string, root plan.Node, run work) *command.Command {
	c := &command.Command{Plan: root}
	if returning := j.target.Returning; returning != nil {
		c.Columns = returning.Fields
	}
	c.Run = func(ctx context.Context, emit command.Emit) (command.Result, error) {
		if j.target.Returning != nil {
			j.returned = command.NewHeldRows(ctx, j.env.Exec.Memory)
			defer j.returned.Close()
		}
		result, err := j.stage(ctx, run)
		if err != nil {
			return command.Result{}, err
		}
		counted := command.Counted(verb, result.Inserted+result.Updated+result.Deleted)
		result.Tag, result.Rows = counted.Tag, counted.Rows
		if j.returned != nil {
			err = j.returned.Emit(emit)
		}
		return result, err
	}
	return c
}

func (j *job) stage(ctx context.Context, run work) (command.Result, error) {
	session := j.env.Txn
	if err := session.BeginWrite(ctx, j.table); err != nil || session.AlreadyApplied(j.table) {
		return command.Result{}, err
	}
	change, result, err := run(ctx)
	if err != nil {
		return command.Result{}, err
	}
	return result, j.stageChange(ctx, change)
}

func (j *job) stageChange(ctx context.Context, change txn.Change) error {
	change.Actions = j.evolution.Then(change.Actions).Then(delta.Actions{Metadata: j.target.IdentityMetadata()})
	change.Describe = describer(j.env)
	return j.env.Txn.StageRows(ctx, j.table, change)
}

func writerOptions(env *command.Env, track txn.Tracker) write.Options {
	return write.Options{Track: track, Memory: env.Exec.Memory, TempDir: env.Exec.TempDir}
}

func (j *job) newWriter(ctx context.Context, extra []vector.Field) (*write.Writer, error) {
	options := writerOptions(j.env, j.env.Txn.Tracker(j.table))
	options.Extra = extra
	return write.New(ctx, j.target.Snapshot, options)
}

// Removals returns the actions that take files, with their rows, out of a table.
func Removals(files []*delta.Add) []*delta.Remove {
	removes := make([]*delta.Remove, len(files))
	for i, file := range files {
		removes[i] = file.Remove(true)
	}
	return removes
}

func filesAt(table *delta.Snapshot, indexes []int) []*delta.Add {
	files := make([]*delta.Add, len(indexes))
	for i, index := range indexes {
		files[i] = table.Files.Adds[index]
	}
	return files
}
