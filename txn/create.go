package txn

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// newcomer is a table that the transaction creates under a name. Its first commit is parked, so
// that nobody finds it before the catalog's commit.
type newcomer struct {
	table   *staged
	arrival *catalog.Arrival
}

// isNamed reports whether a staged table is new, and gets an entry with the transaction.
func (c *control) isNamed(table *staged) bool {
	if table.temporary || table.base.Exists() || len(c.work.changes) == 0 {
		return false
	}
	return c.state.HasTable(table.root(), table.view.Metadata.ID)
}

func (c *control) park(ctx context.Context, n newcomer) error {
	if err := n.arrival.NoteFiles(ctx, c.files.referencedBy(n.table.root(), n.table.transaction.Actions)); err != nil {
		return err
	}
	log := n.arrival.Log()
	_, err := log.Empty().Commit(ctx, n.table.transaction)
	if sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
		return sqlerr.New(sqlerr.IOError, "table %q was not created: %s", n.table.name, err.Error())
	}
	return err
}

// abandon deletes the parked logs of a transaction that failed. What it cannot delete goes with the folder's next table.
func abandon(ctx context.Context, newcomers []newcomer) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	for _, n := range newcomers {
		_ = n.arrival.Abandon(ctx)
	}
}

// Settle waits until the log of a table that was just created or restored is in its place, where it can be changed.
func (s *Session) Settle(ctx context.Context, relation *catalog.Relation) error {
	if IsTemporary(relation) {
		return nil
	}
	state, err := s.State(ctx)
	if err != nil || !state.Arriving(relation.Location) {
		return err
	}
	return s.await(ctx, wait{root: relation.Location, forLog: true}, func(ctx context.Context) error {
		if slices.Contains(s.work.restored, relation.Location) {
			return s.commitEarly(ctx, "table %q cannot be changed in the transaction that restores it", relation.Name.Name)
		}
		return s.Catalog().Settle(ctx, s.Principal().Store, relation.Location)
	})
}

// commitEarly commits the earlier statements of an implicit transaction, and refuses an explicit one.
func (c *control) commitEarly(ctx context.Context, refusal string, args ...any) error {
	if c.explicit {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, refusal, args...).WithHint("Commit first.")
	}
	return c.commitWork(ctx)
}

// Restore stages the return of a dropped table, and gives the relation that the caller is to enter in the catalog.
func (s *Session) Restore(ctx context.Context, dropped *catalog.Dropped) (catalog.Relation, error) {
	var none catalog.Relation
	if dropped.Staged() {
		if err := s.commitEarly(ctx, "table %q cannot be restored in the transaction that drops it", dropped.Table.Name.Name); err != nil {
			return none, err
		}
	}
	if err := s.Catalog().Settle(ctx, s.Principal().Store, dropped.Table.Location); err != nil {
		return none, err
	}
	state, err := s.State(ctx)
	if err != nil {
		return none, err
	}
	restoration, err := s.Catalog().Restore(ctx, state, dropped)
	root := restoration.Table.Location
	track := s.files.tracker(s.Catalog().OwnLog(root).Empty())
	for _, file := range restoration.Written {
		track(file)
	}
	if err != nil {
		return none, err
	}
	s.work.restored = append(slices.Clip(s.work.restored), root)
	return restoration.Table, s.ChangeCatalog(ctx, restoration.Changes...)
}

// keepFilesOf spares the files of the tables that a catalog commit has, or may have, named.
func (c *control) keepFilesOf(newcomers []newcomer) {
	for _, n := range newcomers {
		c.files.keep(n.table.root(), n.table.transaction.Actions)
	}
	for _, root := range c.work.restored {
		c.files.mark(root, func(objectstore.Location) bool { return true })
	}
}
