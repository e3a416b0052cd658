package txn

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// Outcome says what a transaction committed.
type Outcome struct {
	// Committed says that a table got a version, and Version is that of the last such table.
	Committed bool
	Version   int64
	// UsedApp says that the application's version is spent, and Skipped that a table had it already.
	UsedApp, Skipped bool
}

// Commit makes the transaction durable and ends it. After an error it is rolled
// back, as far as the error does not say otherwise.
func (s *Session) Commit(ctx context.Context) (Outcome, error) {
	err := s.commitWork(ctx)
	outcome := s.outcome
	s.end()
	return outcome, err
}

func (s *Session) commitWork(ctx context.Context) error {
	defer s.resetWork()
	defer s.files.discardFrom(ctx, 0)
	tables, err := s.prepare(ctx)
	if err != nil {
		return err
	}
	var done []*staged
	for _, table := range tables {
		if err := s.commitTable(ctx, table); err != nil {
			return s.undo(ctx, done, err)
		}
		done = append(done, table)
	}
	if err := s.Catalog().Commit(ctx, s.work.changes); err != nil {
		if sqlerr.Is(err, sqlerr.DuplicateTable) || sqlerr.Is(err, sqlerr.DuplicateSchema) {
			err = asConflict(err)
		}
		return s.undo(ctx, done, err)
	}
	s.commitTemporaries(ctx)
	s.outcome.UsedApp, s.outcome.Skipped = s.outcome.UsedApp || s.work.usedApp, s.outcome.Skipped || s.work.skipped
	return nil
}

// prepare does all that can fail before anything is visible, and orders the
// tables so that those whose commit may conflict come first.
func (s *Session) prepare(ctx context.Context) ([]*staged, error) {
	if len(s.work.changes) > 0 && len(s.work.tables) > 0 {
		s.state = nil
		if _, err := s.State(ctx); err != nil {
			return nil, err
		}
	}
	tables := slices.Clone(s.work.tables)
	slices.SortStableFunc(tables, func(a, b *staged) int { return a.rank() - b.rank() })
	if len(tables) == 1 && tables[0].appendsOnly() {
		return tables, nil
	}
	for i, table := range tables {
		var err error
		if tables[i], err = table.completed(ctx, s.files.tracker(table.base)); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

func (t *staged) rank() int {
	switch {
	case t.shared():
		return 0
	case !t.temporary:
		return 1
	}
	return 2
}

// completed returns the table with every file of its commit written.
func (t *staged) completed(ctx context.Context, track Tracker) (*staged, error) {
	t, err := t.flushed(ctx, track)
	if err != nil || len(t.transaction.Actions.CDC) == 0 {
		return t, err
	}
	next := *t
	for _, actions := range t.undescribed {
		changes, err := t.describe(ctx, t.view, actions, track)
		if err != nil {
			return nil, err
		}
		next.transaction.Actions.CDC = slices.Concat(next.transaction.Actions.CDC, changes)
	}
	return &next, nil
}

func (s *Session) commitTable(ctx context.Context, table *staged) error {
	var committed delta.Committed
	var err error
	if table.appendsOnly() {
		committed, err = s.manager.commitShared(ctx, table)
	} else {
		committed, err = table.base.Commit(ctx, table.transaction)
	}
	if mayBeCommitted(err) {
		s.files.keep(table.root(), table.transaction.Actions)
	}
	delete(s.opened, table.root())
	if err != nil {
		s.retry.lostAt(table.root())
		return err
	}
	s.noteCommitted(table.name, table.temporary, committed)
	return nil
}

func (s *Session) noteCommitted(name string, temporary bool, committed delta.Committed) {
	if !temporary {
		s.outcome.Committed, s.outcome.Version = true, committed.Version
	}
	if committed.Warning != nil {
		s.Notify(sqlerr.New(sqlerr.Warning, "table %q was committed, but not checkpointed: %s", name, committed.Warning.Error()))
	}
}

func mayBeCommitted(err error) bool {
	return err == nil || sqlerr.Is(err, sqlerr.TransactionResolutionUnknown)
}

// undo takes back the tables that a failed transaction created, and names what stays committed.
func (s *Session) undo(ctx context.Context, done []*staged, cause error) error {
	var standing []string
	for _, table := range done {
		if !table.temporary && (table.shared() || mayBeCommitted(cause) || !s.uncreate(ctx, table)) {
			standing = append(standing, table.name)
		}
	}
	if len(standing) == 0 {
		return cause
	}
	return sqlerr.New(sqlerr.TransactionResolutionUnknown, "the transaction was committed only in part, to %s: %s",
		strings.Join(standing, ", "), cause.Error())
}

// uncreate deletes a table's first commit, unless someone has already built on it.
func (s *Session) uncreate(ctx context.Context, table *staged) bool {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	log := table.base.Table
	commits, err := objectstore.ListAll(ctx, log.Store, log.Root.Join(delta.LogFolder), objectstore.ListOptions{})
	var files []objectstore.Location
	for _, file := range commits {
		if !strings.HasPrefix(file.Location.Name(), "00000000000000000000.") {
			return false
		}
		files = append(files, file.Location)
	}
	if err != nil || log.Store.Delete(ctx, files...) != nil {
		return false
	}
	_ = log.Store.DeleteEmptyFolders(ctx, log.Root)
	s.files.mark(log.Root, func(objectstore.Location) bool { return false })
	return true
}
