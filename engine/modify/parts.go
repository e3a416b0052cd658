package modify

import (
	"context"

	"github.com/deltasql/deltasql/exec/mutate"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// join lets a job share its table with the statement's other writes, if it has any in WITH.
func (j *job) join() error {
	if j.env.Parts == nil {
		return nil
	}
	tables := j.env.Parts
	if tables[j.table.Location] == nil {
		tables[j.table.Location] = &mutate.Joint{}
	}
	j.joint = tables[j.table.Location]
	j.joint.Writes++
	return j.checkShareable()
}

// beAlone refuses any other write of the statement to the job's table.
func (j *job) beAlone(what string) error {
	if j.joint == nil {
		return nil
	}
	j.joint.Alone = what
	return j.checkShareable()
}

func (j *job) checkShareable() error {
	if j.joint.Alone == "" || j.joint.Writes == 1 {
		return nil
	}
	return sqlerr.Unsupported("%s beside another write to %q in one statement", j.joint.Alone, j.target.Name)
}

// removesJointly reports whether several parts of the statement take rows out of the job's table.
func (j *job) removesJointly() bool { return j.joint != nil && j.joint.Removers > 1 }

// meetEarlierParts has ON CONFLICT DO NOTHING look for conflicts in the table as the statement's earlier
// writes left it. It would otherwise skip a row for the sake of one that they have deleted.
func (j *job) meetEarlierParts(ctx context.Context) error {
	mutation := j.write.Mutation
	if j.joint == nil || j.joint.Begun < 2 || mutation == nil || len(mutation.Arbiters) == 0 || mutation.Removes() {
		return nil
	}
	if j.joint.IsUnsettled() {
		return sqlerr.Unsupported("ON CONFLICT DO NOTHING between two parts of a statement that update or delete rows of %q", j.target.Name)
	}
	table, err := j.env.Txn.Needing(anyWrite).ForCreate(ctx, j.table.Relation)
	if err != nil {
		return err
	}
	mutation.Target.Snapshot = table.Snapshot
	return nil
}
