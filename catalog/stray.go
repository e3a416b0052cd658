package catalog

import (
	"context"
	"errors"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// judge is the referee of the warehouse's tables.
func (c *Catalog) judge(ctx context.Context, root objectstore.Location, doubt delta.Doubt) (stands bool, err error) {
	if err := c.Settle(ctx, c.store, root); err != nil {
		return false, err
	}
	err = c.whileHolding(ctx, root, func(ctx context.Context, state *State) error {
		// Under the hold nothing more arrives, so the commit is in its table's log by now or never.
		if state.moving(root) {
			if err := c.Settle(ctx, c.store, root); err != nil {
				return err
			}
		}
		if stands, err = c.stands(ctx, root, doubt); err != nil {
			return err
		}
		return c.OwnLog(root).Withdraw(ctx, doubt.Version)
	})
	return stands, err
}

func (c *Catalog) stands(ctx context.Context, root objectstore.Location, doubt delta.Doubt) (stands bool, err error) {
	read := func(ctx context.Context, log *delta.Table) (*delta.Snapshot, error) {
		snapshot, err := log.AtVersion(ctx, doubt.Version)
		if err == nil {
			stands, err = log.Holds(ctx, doubt.Version, doubt.Content)
		}
		if err == nil && !stands {
			// The file may have gone with the log, and not have been another's.
			_, err = log.AtVersion(ctx, doubt.Version)
		}
		return snapshot, err
	}
	_, err = c.follow(ctx, c.store, &Relation{Location: root, Origin: Managed, TableID: doubt.TableID}, read)
	if sqlerr.Is(err, sqlerr.SerializationFailure) {
		// The catalog has no such table, but it need not: another engine's log may merely have been cleaned.
		var snapshot *delta.Snapshot
		if snapshot, err = c.OwnLog(root).Latest(ctx); err == nil {
			return snapshot.Metadata.ID == doubt.TableID, nil
		}
	}
	if isAbsence(err) || sqlerr.Is(err, sqlerr.InvalidParameterValue) {
		return false, nil
	}
	return stands, err
}

// evictStrays reports whether a table's log had files of writers who died before they could take them back.
func (c *Catalog) evictStrays(ctx context.Context, table *Relation) (bool, error) {
	log := c.OwnLog(table.Location)
	find := func() (delta.Strays, error) {
		if id, err := log.FirstID(ctx); id != table.TableID {
			return delta.Strays{}, err
		}
		return log.FindStrays(ctx)
	}
	if strays, err := find(); err != nil || strays.Empty() {
		return false, nil
	}
	err := c.whileHolding(ctx, table.Location, func(ctx context.Context, state *State) error {
		if current := state.TableAt(table.Location); current == nil || current.TableID != table.TableID {
			return nil
		}
		strays, err := find()
		if err != nil || strays.Empty() {
			return ignoreAbsence(err)
		}
		return strays.Evict(ctx)
	})
	if sqlerr.Is(err, sqlerr.ReadOnlySQLTransaction) {
		err = errors.Join(concurrentChange("table", table.String()), errors.New("its log has a dropped table's late write, which a server that may write removes"))
	}
	return true, err
}

func ignoreAbsence(err error) error {
	if isAbsence(err) {
		return nil
	}
	return err
}
