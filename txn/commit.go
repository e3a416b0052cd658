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
func (c *control) Commit(ctx context.Context) (Outcome, error) {
	err := c.commitWork(ctx)
	outcome := c.outcome
	c.end()
	return outcome, err
}

func (c *control) commitWork(ctx context.Context) error {
	defer c.resetWork()
	defer c.files.discardFrom(ctx, 0)
	if err := c.runDeferred(ctx); err != nil {
		return err
	}
	tables, err := c.prepare(ctx)
	if err != nil {
		return err
	}
	var newcomers []newcomer
	var direct, temporary []*staged
	for _, table := range tables {
		switch {
		case table.temporary:
			temporary = append(temporary, table)
		case c.isNamed(table):
			newcomers = append(newcomers, newcomer{table, catalog.NewArrival(table.placedIn, table.base.Table)})
		default:
			direct = append(direct, table)
		}
	}
	if err := c.commitInWarehouse(ctx, direct, newcomers); err != nil {
		return err
	}
	for _, table := range temporary {
		if err := c.commitTable(context.WithoutCancel(ctx), table); err != nil {
			return err
		}
	}
	c.commitTemporaries(ctx)
	c.outcome.UsedApp = c.outcome.UsedApp || c.work.usedApp
	c.outcome.Skipped = c.outcome.Skipped || c.work.skipped
	return nil
}

// commitInWarehouse commits to the logs that others see, one after another, and then to the catalog.
func (c *control) commitInWarehouse(ctx context.Context, direct []*staged, newcomers []newcomer) error {
	changes := slices.Clone(c.work.changes)
	for _, n := range newcomers {
		if err := c.park(ctx, n); err != nil {
			abandon(ctx, newcomers)
			return err
		}
		changes = append(changes, n.arrival.Change())
	}
	for i, table := range direct {
		if err := c.commitTable(ctx, table); err != nil {
			abandon(ctx, newcomers)
			return failedAfter(direct[:i], err)
		}
	}
	committed, err := c.Catalog().Commit(ctx, changes, nil)
	if mayBeCommitted(err) {
		c.keepFilesOf(newcomers)
	} else {
		abandon(ctx, newcomers)
	}
	if len(changes) > 0 {
		clear(c.opened)
	}
	if isOvertaken(err) {
		err = asConflict(err)
	}
	if err != nil {
		return failedAfter(direct, err)
	}
	if len(newcomers) > 0 {
		c.outcome.Committed, c.outcome.Version = true, 0
	}
	if committed.Warning != nil {
		c.Notify(sqlerr.New(sqlerr.Warning, "the transaction was committed, but other engines may not see that yet: %s", committed.Warning.Error()))
	}
	return nil
}

// prepare does all that can fail before anything is visible, and orders the
// tables so that those whose commit may conflict come first.
func (c *control) prepare(ctx context.Context) ([]*staged, error) {
	if len(c.work.changes) > 0 && len(c.work.tables) > 0 {
		var err error
		if c.state, err = c.LatestState(ctx); err != nil {
			return nil, err
		}
	}
	tables := slices.Clone(c.work.tables)
	slices.SortStableFunc(tables, func(a, b *staged) int { return a.rank() - b.rank() })
	if len(tables) == 1 && tables[0].appendsOnly() {
		return tables, nil
	}
	for i, table := range tables {
		var err error
		if tables[i], err = table.completed(ctx, c.manager.rewriter, c.files.tracker(table.base)); err != nil {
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

func (c *control) commitTable(ctx context.Context, table *staged) error {
	var committed delta.Committed
	var err error
	if table.appendsOnly() {
		committed, err = c.manager.commitShared(ctx, table)
	} else {
		committed, err = table.base.Commit(ctx, table.transaction)
	}
	if mayBeCommitted(err) {
		c.files.keep(table.root(), table.transaction.Actions)
	}
	delete(c.opened, table.root())
	if err != nil {
		c.retry.lostAt(table.root())
		return err
	}
	c.noteCommitted(table.name, table.temporary, committed)
	return nil
}

func (c *control) noteCommitted(name string, temporary bool, committed delta.Committed) {
	if !temporary {
		c.outcome.Committed = true
		c.outcome.Version = committed.Version
	}
	if committed.Warning != nil {
		c.Notify(sqlerr.New(sqlerr.Warning, "table %q was committed, but not checkpointed: %s", name, committed.Warning.Error()))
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
