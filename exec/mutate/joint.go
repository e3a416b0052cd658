package mutate

import (
	"cmp"
	"context"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Joint is the writes that one statement makes to one table. All see the same files, so only the last
// mutation may replace any: the others leave it their marks and their actions.
type Joint struct {
	// Writes counts them all, and Removers the mutations that take rows out.
	Writes, Removers int
	// Begun counts the writes that have started to run.
	Begun int
	// Alone names a write that can share the table with no other.
	Alone string

	finished int
	marks    *marks
	actions  action.Actions
}

// IsUnsettled reports whether mutations have run whose changes wait for a later one.
func (j *Joint) IsUnsettled() bool { return j.finished > 0 && j.finished < j.Removers }

// pool adds a mutation's marks to the others', and returns those that it has to settle and to close.
func (j *Joint) pool(ctx context.Context, own *marks, to *Destination) (*marks, error) {
	if j.marks == nil {
		j.marks = newMarks(to.Exec, nil)
	}
	pooled := j.marks.newMarker()
	for _, file := range own.files() {
		for _, id := range file.pages {
			if err := pipeline.Cancelled(ctx); err != nil {
				return j.marks, err
			}
			for row := range own.rows(id) {
				if !pooled.mark(int64(file.index), int64(row)) {
					return j.marks, sqlerr.New(sqlerr.CardinalityViolation, "cannot affect a row a second time: two parts of the statement change the same row of %q", to.Target.Name).
						WithHint("Give the parts conditions that no row meets both of, or run them as two statements.")
				}
			}
		}
	}
	j.finished++
	if err := cmp.Or(own.err(), j.marks.err()); err != nil || j.finished >= j.Removers {
		return j.marks, err
	}
	return newMarks(to.Exec, nil), nil
}

// hold keeps a mutation's actions, and returns those of all if it is the last.
func (j *Joint) hold(actions action.Actions) action.Actions {
	j.actions = j.actions.Then(actions)
	if j.finished < j.Removers {
		return action.Actions{}
	}
	return j.actions
}
