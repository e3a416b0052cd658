package txn

import (
	"context"
	"errors"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

// Check is something that a statement found true of a table, and that must still be true at the commit.
type Check struct {
	// Table has been opened by the statement, which need not have changed it.
	Table *catalog.Relation
	// Fences makes the commit exclude the table's writers, even if it writes nothing there. Of two
	// checks on different tables that each guard against the other's change, one must set it.
	Fences bool
	// Verify is called whenever others have changed the table's rows, perhaps by another goroutine.
	// After an error the transaction is replayed, and fails with that error if it cannot be.
	Verify func(context.Context, Others) error
	// State, if set, is what Verify works from. Later statements find it by Name, and add to it in place of requiring more checks.
	Name  string
	State any
}

// Others is what other transactions have done to a table since a check last held.
type Others struct {
	// Table has the definition, and the store, with which to read the files.
	Table *delta.Snapshot
	// Added may hold rows that were only copied. Files that came and went are in neither list.
	Added   []*action.Add
	Removed []*action.Remove
	// Rows are added rows that are in no file yet, in the order of the table's columns.
	Rows []*vector.Batch
	// Result returns the table with all those changes and the transaction's own. It may be slow.
	Result func(context.Context) (*delta.Snapshot, error)
}

// othersOf describes changes to a check. It is nil if they left all rows as they were.
func (m *Manager) othersOf(since, latest *delta.Snapshot, winners []delta.Winner, rows []*vector.Batch, result *staged, files *fileList) (*Others, error) {
	if err := (delta.Transaction{}).Check(since, winners); err != nil {
		return nil, err
	}
	if len(rows) == 0 && !slices.ContainsFunc(winners, func(w delta.Winner) bool { return w.ChangesData() }) {
		return nil, nil
	}
	net := netOf(winners)
	return &Others{Table: latest, Added: net.Adds, Removed: net.Removes, Rows: rows, Result: func(ctx context.Context) (*delta.Snapshot, error) {
		flushed, err := result.flushed(ctx, m.rewriter, files.tracker(latest))
		if err != nil {
			return nil, err
		}
		result = flushed
		return result.view, nil
	}}, nil
}

// heldCheck is a check with the committed snapshot for which it held.
type heldCheck struct {
	Check
	since *delta.Snapshot
	// isWatch says that it holds only while no row changes.
	isWatch bool
}

func (c heldCheck) root() objectstore.Location { return c.since.Table.Root }

// Require makes the commit depend on a check. A rollback to an earlier savepoint forgets it.
func (s *staging) Require(ctx context.Context, check Check) error {
	return s.hold(ctx, heldCheck{Check: check})
}

func (s *staging) hold(ctx context.Context, check heldCheck) (err error) {
	if IsTemporary(check.Table) || s.IsUncommitted(check.Table.Location) {
		return nil
	}
	if check.since, err = s.base(ctx, check.Table); err == nil {
		s.work.checks = append(s.work.checks, check)
	}
	return err
}

// Required returns the State of the table's check with a name, or nil.
func (s *staging) Required(table *catalog.Relation, name string) any {
	for _, check := range s.work.checks {
		if check.Name == name && check.Table.Location == table.Location {
			return check.State
		}
	}
	return nil
}

// recheck brings a table's checks up to the version that its changes were moved onto, so that
// no statement sees the transaction's rows beside those of others that they conflict with.
func (r *Reader) recheck(ctx context.Context, table *staged) error {
	isBehind := func(check heldCheck) bool {
		return check.root() == table.root() && check.since.Version < table.base.Version
	}
	if !slices.ContainsFunc(r.work.checks, isBehind) {
		return nil
	}
	checks := slices.Clone(r.work.checks)
	known := map[*delta.Snapshot]*Others{}
	for i, check := range checks {
		if !isBehind(check) {
			continue
		}
		others, found := known[check.since]
		if !found {
			winners, err := table.base.Since(ctx, check.since)
			if err != nil {
				return err
			}
			if others, err = r.manager.othersOf(check.since, table.base, winners, nil, table, &r.files); err != nil {
				return err
			}
			known[check.since] = others
		}
		if others != nil {
			if err := check.Verify(ctx, *others); err != nil {
				return asOverruled(err)
			}
		}
		checks[i].since = table.base
	}
	r.work.checks = checks
	return nil
}

// IsViolation reports whether an error is that of a constraint.
func IsViolation(err error) bool {
	const integrityClass = "23"
	failure, ok := errors.AsType[*sqlerr.Error](err)
	return ok && failure.Code[:2] == integrityClass
}

// asOverruled makes a conflict of the failure of an earlier statement's check, so that a replay may find the statement's true outcome.
func asOverruled(err error) error {
	if !IsViolation(err) {
		return err
	}
	return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to a concurrent write: %s", sqlerr.From(err).Message).
		WithHint("Run the transaction again.")
}

// base is the snapshot that the statement sees a table's own changes on top of.
func (r *Reader) base(ctx context.Context, relation *catalog.Relation) (*delta.Snapshot, error) {
	if table := r.stagedAt(relation.Location); table != nil {
		return table.base, nil
	}
	return r.committed(ctx, r.Principal(), relation)
}

// Deferred is work that waits for the end of the transaction, such as a deferred constraint.
type Deferred struct {
	// Name need not be unique.
	Name string
	// Cause is the ID of the table whose change left the work.
	Cause string
	// Run may read, stage and require as a statement does.
	Run func(context.Context) error
}

// Defer leaves work for the commit. A rollback to an earlier savepoint forgets it.
func (s *staging) Defer(work Deferred) { s.work.deferred = append(s.work.deferred, work) }

// RunDeferred does now the deferred work whose name is chosen, oldest first.
func (s *staging) RunDeferred(ctx context.Context, chosen func(name string) bool) error {
	for {
		var due []Deferred
		s.work.deferred = slices.DeleteFunc(slices.Clone(s.work.deferred), func(work Deferred) bool {
			if !chosen(work.Name) {
				return false
			}
			due = append(due, work)
			return true
		})
		if len(due) == 0 {
			return nil
		}
		for _, work := range due {
			if err := work.Run(ctx); err != nil {
				return err
			}
		}
	}
}

func (s *staging) runDeferred(ctx context.Context) error {
	return s.RunDeferred(ctx, func(string) bool { return true })
}
