package catalog

import (
	"context"
	"errors"
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// Read chooses a version of a log.
type Read func(context.Context, *delta.Table) (*delta.Snapshot, error)

// Latest is the Read of a log's last version.
func Latest(ctx context.Context, log *delta.Table) (*delta.Snapshot, error) { return log.Latest(ctx) }

// Log returns the log that is in its place under a root, whichever table's it is.
func (c *Catalog) Log(store objectstore.Store, root objectstore.Location) *delta.Table {
	log := delta.NewTable(store, root, c.snapshots)
	if !c.warehouse.Contains(root) {
		return log
	}
	return log.Refereed(func(ctx context.Context, doubt delta.Doubt) (bool, error) { return c.judge(ctx, root, doubt) })
}

// Sighting tells the versions that its logs are found to have from now on from those known before.
func (c *Catalog) Sighting() delta.Sighting { return c.snapshots.Sighting() }

// OwnLog is Log with the catalog's own store.
func (c *Catalog) OwnLog(root objectstore.Location) *delta.Table { return c.Log(c.store, root) }

// Open reads the log of a table that has a name in the state, even if the table is still arriving
// or has been dropped since. Only a snapshot whose Table is InPlace can be written to.
func (w warehouseAt) Open(ctx context.Context, store objectstore.Store, table *Relation, read Read) (*delta.Snapshot, error) {
	if !w.state.Arriving(table.Location) {
		snapshot, err := read(ctx, w.Log(store, table.Location))
		if w.isFinal(table, snapshot, err) {
			return snapshot, err
		}
	}
	snapshot, err := w.follow(ctx, store, table, read)
	if w.isFinal(table, snapshot, err) {
		return snapshot, err
	}
	switch evicted, failure := w.evictStrays(ctx, table); {
	case failure != nil:
		return nil, failure
	case evicted:
		return nil, concurrentChange("table", table.String())
	}
	// Had the log left and come back, or been cleared of strays by another, it would be sound now.
	if snapshot, err = w.follow(ctx, store, table, read); err == nil && snapshot.Metadata.ID != table.TableID {
		w.replacedIDs.Store(table.TableID, snapshot.Metadata.ID)
	}
	return snapshot, err
}

// isFinal reports whether looking for a table's log elsewhere could not change the outcome of a read.
func (c *Catalog) isFinal(table *Relation, snapshot *delta.Snapshot, err error) bool {
	switch {
	case table.Origin != Managed:
		return true
	case err != nil:
		return !isAbsence(err)
	}
	return c.isOf(table, snapshot)
}

// isOf reports whether a snapshot is of an entry's table, or of what another engine is known to have replaced it with.
func (c *Catalog) isOf(table *Relation, snapshot *delta.Snapshot) bool {
	if snapshot.Metadata.ID == table.TableID {
		return true
	}
	replacement, _ := c.replacedIDs.Load(table.TableID)
	return replacement == snapshot.Metadata.ID
}

// isAbsence reports whether an error is one that a log gives while it moves.
func isAbsence(err error) bool {
	return errors.Is(err, delta.ErrNoTable) || errors.Is(err, objectstore.ErrNotFound) || sqlerr.Is(err, sqlerr.DataCorrupted)
}

// logPlace is where a log may be.
type logPlace struct {
	root objectstore.Location
	// parking is empty for the log's own place.
	parking string
	leaving bool
}

func (c *Catalog) logIn(store objectstore.Store, place logPlace) *delta.Table {
	log := c.Log(store, place.root)
	switch {
	case place.leaving:
		return log.Leaving()
	case place.parking != "":
		return log.Parked(parking{place.root, place.parking}.log())
	}
	return log
}

// placesOf lists where a table's log may be, in the order in which it passes through them.
func (s *State) placesOf(table *Relation) []logPlace {
	root, live := table.Location, table.Origin != Managed
	for _, entry := range s.relations {
		if table.Origin == Managed && entry.Origin == Managed && entry.TableID == table.TableID {
			root, live = entry.Location, true
		}
	}
	if a := s.arrivalAt(root); live && a != nil {
		return []logPlace{{root: root, parking: a.ID}, {root: root}}
	}
	if live {
		return []logPlace{{root: root}}
	}
	for _, d := range s.dropped {
		parked := logPlace{root: d.root(), parking: d.ID}
		switch {
		case d.Table.TableID != table.TableID || !d.ownsFiles() || d.purged():
		case d.Stage == leaving:
			return []logPlace{{root: d.root(), leaving: true}, parked}
		case d.Stage == kept:
			return []logPlace{parked}
		}
	}
	return nil
}

// follow reads a log where the latest catalog has it, until that stays the same throughout the read.
func (c *Catalog) follow(ctx context.Context, store objectstore.Store, table *Relation, read Read) (*delta.Snapshot, error) {
	state, err := c.Load(ctx)
	if err != nil {
		return nil, err
	}
	for {
		places := state.placesOf(table)
		since := state.version
		snapshot, failure := c.readFirst(ctx, store, places, table, read)
		if state, err = c.Load(ctx); err != nil {
			return nil, err
		}
		if !slices.Equal(places, state.placesOf(table)) {
			continue
		}
		if failure == nil && snapshot.Metadata.ID == table.TableID {
			return snapshot, nil
		}
		if inPlace := slices.Equal(places, []logPlace{{root: table.Location}}); !inPlace {
			if table.Origin != Managed || failure != nil && !isAbsence(failure) {
				return snapshot, failure
			}
			return nil, concurrentChange("table", table.String())
		}
		used, err := c.rootsUsed(ctx, since, state)
		if err != nil {
			return nil, err
		}
		if !used[table.Location] {
			return snapshot, failure
		}
	}
}

func (c *Catalog) readFirst(ctx context.Context, store objectstore.Store, places []logPlace, table *Relation, read Read) (snapshot *delta.Snapshot, err error) {
	err = delta.ErrNoTable
	for _, place := range places {
		snapshot, err = read(ctx, c.logIn(store, place))
		if err == nil && (table.Origin != Managed || snapshot.Metadata.ID == table.TableID) || err != nil && !isAbsence(err) {
			break
		}
	}
	return snapshot, err
}
