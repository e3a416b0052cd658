package txn

import (
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/sqlerr"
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
	var newcomers []newcomer
	var direct, temporary []*staged
	for _, table := range tables {
		switch {
		case table.temporary:
			temporary = append(temporary, table)
		case s.isNamed(table):
			newcomers = append(newcomers, newcomer{table, catalog.NewArrival(table.placedIn, table.base.Table)})
		default:
			direct = append(direct, table)
		}
	}
	if err := s.commitInWarehouse(ctx, direct, newcomers); err != nil {
		return err
	}
	for _, table := range temporary {
		if err := s.commitTable(context.WithoutCancel(ctx), table); err != nil {
			return err
		}
	}
	s.commitTemporaries(ctx)
	s.outcome.UsedApp = s.outcome.UsedApp || s.work.usedApp
	s.outcome.Skipped = s.outcome.Skipped || s.work.skipped
	return nil
}

// commitInWarehouse commits to the logs that others see, one after another, and then to the catalog.
func (s *Session) commitInWarehouse(ctx context.Context, direct []*staged, newcomers []newcomer) error {
	changes := slices.Clone(s.work.changes)
	for _, n := range newcomers {
		if err := s.park(ctx, n); err != nil {
			abandon(ctx, newcomers)
			return err
		}
		changes = append(changes, n.arrival.Change())
	}
	for i, table := range direct {
		if err := s.commitTable(ctx, table); err != nil {
			abandon(ctx, newcomers)
			return failedAfter(direct[:i], err)
		}
	}
	committed, err := s.Catalog().Commit(ctx, changes)
	if mayBeCommitted(err) {
		s.keepFilesOf(newcomers)
	} else {
		abandon(ctx, newcomers)
	}
	if len(changes) > 0 {
		clear(s.opened)
	}
	if isOvertaken(err) {
		err = asConflict(err)
	}
	if err != nil {
		return failedAfter(direct, err)
	}
	if len(newcomers) > 0 {
		s.outcome.Committed, s.outcome.Version = true, 0
	}
	if committed.Warning != nil {
		s.Notify(sqlerr.New(sqlerr.Warning, "the transaction was committed, but other engines may not see that yet: %s", committed.Warning.Error()))
	}
	return nil
}

// prepare does all that can fail before anything is visible, and orders the
// tables so that those whose commit may conflict come first.
func (s *Session) prepare(ctx context.Context) ([]*staged, error) {
	if len(s.work.changes) > 0 && len(s.work.tables) > 0 {
		var err error
		if s.state, err = s.latestState(ctx); err != nil {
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
		s.outcome.Committed = true
		s.outcome.Version = committed.Version
	}
	if committed.Warning != nil {
		s.Notify(sqlerr.New(sqlerr.Warning, "table %q was committed, but not checkpointed: %s", name, committed.Warning.Error()))
	}
}

// isOvertaken reports whether the catalog refused a change that it had allowed when the change was staged.
func isOvertaken(err error) bool {
	refusals := []sqlerr.Code{sqlerr.DuplicateTable, sqlerr.DuplicateSchema, sqlerr.InvalidSchemaName, sqlerr.DependentObjectsStillExist}
	return slices.ContainsFunc(refusals, func(code sqlerr.Code) bool { return sqlerr.Is(err, code) })
}

func mayBeCommitted(err error) bool {
	return err == nil || sqlerr.Is(err, sqlerr.TransactionResolutionUnknown)
}

// failedAfter names the tables that stay committed although their transaction failed.
func failedAfter(done []*staged, cause error) error {
	if len(done) == 0 {
		return cause
	}
	names := make([]string, len(done))
	for i, table := range done {
		names[i] = table.name
	}
	return sqlerr.New(sqlerr.TransactionResolutionUnknown, "the transaction was committed only in part, to %s: %s",
		strings.Join(names, ", "), cause.Error())
}
