package mutate

import (
	"github.com/deltasql/deltasql/delta/action"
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
	marks    marks
	actions  action.Actions
}

// IsUnsettled reports whether mutations have run whose changes wait for a later one.
func (j *Joint) IsUnsettled() bool { return j.finished > 0 && j.finished < j.Removers }

// pool adds a mutation's marks to the others', and returns those that it has to settle.
func (j *Joint) pool(own *marks, table string) (map[pageID]*page, error) {
	if j.marks.pages == nil {
		j.marks.pages = map[pageID]*page{}
	}
	for id, marked := range own.pages {
		pooled := j.marks.pages[id]
		if pooled == nil {
			j.marks.pages[id] = marked
			continue
		}
		for i := range marked {
			if word := marked[i].Load(); pooled[i].Or(word)&word != 0 {
				return nil, sqlerr.New(sqlerr.CardinalityViolation, "cannot affect a row a second time: two parts of the statement change the same row of %q", table).
					WithHint("Give the parts conditions that no row meets both of, or run them as two statements.")
			}
		}
	}
	j.finished++
	if j.finished < j.Removers {
		return nil, nil
	}
	return j.marks.pages, nil
}

// hold keeps a mutation's actions, and returns those of all if it is the last.
func (j *Joint) hold(actions action.Actions) action.Actions {
	j.actions = j.actions.Then(actions)
	if j.finished < j.Removers {
		return action.Actions{}
	}
	return j.actions
}
