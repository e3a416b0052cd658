package modify

import (
	"context"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/constraint/foreign"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/sql"
)

// follower carries out the actions of foreign keys, which take no right to the child.
func follower(env *command.Env) foreign.Follower {
	return func(ctx context.Context, child foreign.Table, action dml.Following, depth int) error {
		hidden := !env.Txn.MayShow(child.Relation)
		err := env.Txn.Borrow(child.Relation, func() error {
			table, err := env.Txn.ForCreate(ctx, child.Relation)
			if err != nil {
				return err
			}
			j, err := newJob(env, table, table.Snapshot)
			if err != nil {
				return err
			}
			j.write.Depth = depth
			return j.follow(ctx, action)
		})
		if err != nil && hidden {
			return sqlerr.From(err).WithDetail("")
		}
		return err
	}
}

func (j *job) follow(ctx context.Context, action dml.Following) error {
	if err := j.table.Snapshot.CheckWritable(); err != nil {
		return err
	}
	if err := j.table.Snapshot.CheckRemovable(); err != nil {
		return err
	}
	if err := j.env.Txn.BeginWrite(ctx, j.table); err != nil {
		return err
	}
	mutation, err := j.target.Follow(action)
	if err != nil {
		return err
	}
	j.write.Mutation = mutation
	j.write.Deletes = mutation.Has(sql.MergeDelete)
	j.mayDraft = true
	j.rowByRow = true
	operator := "Update"
	verb := "UPDATE"
	metric := "numUpdatedRows"
	if j.write.Deletes {
		operator = "Delete"
		verb = "DELETE"
		metric = "numDeletedRows"
	}
	_, err = j.runAndStage(ctx, func() (writePlan, error) {
		return j.compileMutation(operator, mutation, func(m mutated) delta.Operation { return m.rewriteOperation(verb, metric, nil) })
	})
	return err
}
