// Package mutate holds the operators that change a table's rows. It is not a supported API.
//
// Each is compiled once from an optimized plan, which EXPLAIN can print, and run once. It
// writes files and returns their actions; committing them is the transaction's job.
//
// An [Insert] is one sink. A [Mutation] serves UPDATE, DELETE, MERGE and ON CONFLICT, and
// its stages run in the order in which they are printed:
//
//	Merge t
//	-> Remove Whole Files      a DELETE drops, unread, the files that it selects every row of
//	-> Mark and Write Rows     the sink of the join: marks the rows that go, writes the new ones
//	-> Write Deletion Vectors  for marked files that have rows left, if the table allows
//	-> Rewrite Files           otherwise: copies those files without the marked rows
//	-> Write Change Files      closes what the marking stage wrote for the change feed
//
// So the join runs once, reads only the columns that it needs, and no other file is rewritten.
//
// A file in which rows are only updated is copied with the new ones in their places (revise.go), which
// spares encoding the columns that stay as they were.
//
// A small change skips the last three stages. It is left in drafts, which a [Store] writes at the
// commit together with those of other statements.
//
// A worker has its own evaluators, writer lanes and counts, which are added up at the end. It
// shares only what it must know before it writes a row: whether another worker has taken that
// row (marks.go) or, for ON CONFLICT, its key (unique.go).
package mutate

import (
	"context"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/planner/dml"
)

// Destination is the table that an operator writes to, and the means to do so.
type Destination struct {
	Target *dml.Target
	Exec   exec.Options
	// Track is told of each file, so that it can be deleted unless it is committed.
	Track func(objectstore.Location)
	// Return takes the rows of the target's RETURNING clause, from all workers at once.
	Return func(*vector.Batch) error
	// NewObserver, if set, is called by each worker. It returns nil if nobody watches.
	NewObserver func() (Observer, error)
	// Hidden keeps rows out of errors, since the user may not read the table.
	Hidden bool
	// MayDraft lets a Mutation leave a small change in drafts, for the transaction to store together with others.
	MayDraft bool
	// Joint is set if other mutations of the statement take rows out of the table too.
	Joint *Joint
}

// Observer borrows changed rows, in the order of the table's columns. Before is nil for those that are inserted,
// and after for those that are deleted. Otherwise they match row by row. Before is also nil if the mutation has no Old.
type Observer func(before, after *vector.Batch) error

func (d *Destination) newWriter(ctx context.Context, extra []vector.Field) (*write.Writer, error) {
	return write.New(ctx, d.Target.Snapshot, write.Options{Extra: extra, Track: d.Track, Memory: d.Exec.Memory, TempDir: d.Exec.TempDir})
}

// Removals returns the actions that take files, with their rows, out of a table.
func Removals(files []*action.Add) []*action.Remove {
	removes := make([]*action.Remove, len(files))
	for i, file := range files {
		removes[i] = file.Remove(true)
		removes[i].Lost.All = true
	}
	return removes
}

// WithFiles returns the table as if it had only the files.
func WithFiles(table *delta.Snapshot, files *delta.Files) *delta.Snapshot {
	other := *table
	other.Files = files
	return &other
}
