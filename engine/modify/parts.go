package modify

import (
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
