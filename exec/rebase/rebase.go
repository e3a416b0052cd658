// Package rebase moves a change of rows from the version of a table that it was computed on to a
// later one. It is not a supported API.
//
// Our change takes rows out of files, by a deletion vector or by dropping the file, and adds new files,
// which may hold copies of the rows of dropped ones. Only a file that they removed too needs work.
// Each row that we took from it is owed: one copy has to go, so that the table keeps the right number.
//
//	they kept the file      the row is at its position, unless their vector has it
//	they replaced the file  an equal row goes from their new files
//	neither has the row     they removed it: our copy goes, and if we made none, that is the conflict
//
// Rows are equal if their fingerprints are, which cover the row ID where the table has one. Equal rows cannot be told
// apart, so if each side has fewer of them than it started with, that is a conflict too. Maintenance copies
// every row, and so has none.
//
// Rows go by draft vectors, and nothing is written. The exception is a file of theirs whose rows we hold copies
// of. What is left of it is written anew, because whoever rebases next takes the rows of a vector as deleted.
package rebase

import (
	"context"
	"errors"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// Merge is two changes of one version of a table, neither of which alters its definition.
type Merge struct {
	// Onto is Base with Theirs.
	Base, Onto   *delta.Snapshot
	Ours, Theirs action.Actions
	Exec         exec.Options
	// Track is told of each file before it is written. If it is nil none is, and the result is only fit to be read.
	Track func(objectstore.Location)
}

// Run returns the actions that do to Onto what Ours do to Base, or fails with SQLSTATE 40001.
func (m Merge) Run(ctx context.Context) (action.Actions, error) {
	actions, err := m.run(ctx)
	if sqlerr.Is(err, sqlerr.OutOfMemory) || errors.Is(err, objectstore.ErrNotFound) {
		return action.Actions{}, conflict().WithDetail("The rows could not be compared: %v.", err)
	}
	return actions, err
}

const errSameRow delta.Conflict = "concurrent update"

func conflict() *sqlerr.Error {
	return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to %w", errSameRow)
}

// merger is one run of a Merge.
type merger struct {
	Merge
	reader       reader
	ours, theirs side
	// maintenance says that ours changes no row.
	maintenance bool
	// old are the files of Base that either side touches, by path, and fresh are our new files.
	old   map[string]*action.Add
	fresh []*action.Add
	// theirFiles are the files of Onto that they touch.
	theirFiles []*action.Add

	// displaced are the rows that we took from files which they replaced, and
	// vanished are those that we took from files in which they deleted them.
	displaced, vanished []selection
	// cuts are the rows that go from the files of Onto, and from fresh ones.
	cuts []cut
}

func (m Merge) run(ctx context.Context) (action.Actions, error) {
	g := &merger{Merge: m, ours: sideOf(m.Ours), theirs: sideOf(m.Theirs), maintenance: !m.Ours.ChangesData()}
	if !g.ours.meets(g.theirs) {
		return m.Ours, nil
	}
	g.reader = reader{m.Onto, m.Exec, newSeed()}
	if err := g.compareFiles(ctx); err != nil {
		return action.Actions{}, err
	}
	if len(g.displaced)+len(g.vanished) > 0 {
		if err := g.compareRows(ctx); err != nil {
			return action.Actions{}, err
		}
	}
	return g.actions(ctx)
}
