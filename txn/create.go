package txn

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// newcomer is a table that the transaction creates under a name, or together with other changes.
// Its first commit is parked, so that nobody finds it before the catalog's commit.
type newcomer struct {
	table   *staged
	arrival *catalog.Arrival
}

// park writes the first commits of a member's new tables, and returns its changes with their arrivals.
func (r *round) park(ctx context.Context, own *member) (newcomers []newcomer, changes []catalog.Change, err error) {
	changes = slices.Clone(own.changes)
	for _, table := range own.newcomers {
		if table, err = table.completed(ctx, r.rewriter, own.files.tracker(table.base)); err != nil {
			abandon(ctx, newcomers)
			return nil, nil, err
		}
		n := newcomer{table, catalog.NewArrival(table.placedIn, table.base.Table)}
		newcomers = append(newcomers, n)
		if err := n.park(ctx, own.files); err != nil {
			abandon(ctx, newcomers)
			return nil, nil, err
		}
		changes = append(changes, n.arrival.Change())
	}
	return newcomers, changes, nil
}

func (n newcomer) park(ctx context.Context, files *fileList) error {
	if IsPath(n.table.relation) {
		if err := n.table.base.CheckVacant(ctx); err != nil {
			return err
		}
	}
	transaction := n.table.transaction
	transaction.Stamp = stampOf(n.table.placedIn)
	if err := n.arrival.NoteFiles(ctx, files.referencedBy(n.table.root(), transaction.Actions)); err != nil {
		return err
	}
	_, err := n.arrival.Log().Empty().PutNext(ctx, transaction)
	if sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
		return sqlerr.New(sqlerr.IOError, "table %q was not created: %s", n.table.name(), err.Error())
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
	return s.await(ctx, relation.Location, func(ctx context.Context) error {
		if slices.Contains(s.work.restored, relation.Location) {
			return s.commitEarly(ctx, "table %q cannot be changed in the transaction that restores it", relation.Name.Name)
		}
		return s.Catalog().Settle(ctx, s.Principal().StoreFor(relation), relation.Location)
	})
}

// commitEarly commits the earlier statements of an implicit transaction, and refuses an explicit one.
func (c *control) commitEarly(ctx context.Context, refusal string, args ...any) error {
	if c.explicit {
		return sqlerr.New(sqlerr.ActiveSQLTransaction, refusal, args...).WithHint("Commit first.")
	}
	// A replay leaves the settings of another statement.
	defer func(statement Statement) {
		c.statement = statement
		c.partlyCommitted = true
	}(c.statement)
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
	if err := s.Catalog().Settle(ctx, s.Principal().StoreFor(dropped.Table), dropped.Table.Location); err != nil {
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
func (own *member) keepFilesOf(newcomers []newcomer) {
	for _, n := range newcomers {
		own.files.keep(n.table.root(), n.table.transaction.Actions)
	}
	for _, root := range own.restored {
		own.files.mark(root, func(objectstore.Location) bool { return true })
	}
}
