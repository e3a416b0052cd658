package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/parallel"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// Arrival says that a table's log is parked, and is to be put in its place.
type Arrival struct {
	ID   string `json:"id"`
	root objectstore.Location
	// since is the version of the catalog in which the root was found free.
	since int64
	// store reaches the root, for the transaction that makes the arrival.
	store objectstore.Store
}

func (a *Arrival) parking() parking { return parking{a.root, a.ID} }

func (s *State) arrivalAt(root objectstore.Location) *Arrival {
	for _, a := range s.arrivals {
		if a.root == root {
			return a
		}
	}
	return nil
}

// Arriving reports whether the log of the table at a root may still be parked.
func (s *State) Arriving(root objectstore.Location) bool { return s.arrivalAt(root) != nil }

// NewArrival starts the arrival of a new table at a root that was free in the state.
func NewArrival(state *State, table *delta.Table) *Arrival {
	return &Arrival{ID: uuid.NewString(), root: table.Root, since: state.version, store: table.Store}
}

// Log is where the new table's first commit goes.
func (a *Arrival) Log() *delta.Table {
	return delta.NewTable(a.store, a.root, nil).Parked(a.parking().log())
}

// NoteFiles says which data files are the new table's.
func (a *Arrival) NoteFiles(ctx context.Context, files []objectstore.Location) error {
	if len(files) == 0 {
		return nil
	}
	return a.parking().writeInventory(ctx, a.store, files)
}

// Change is committed together with the table's entry.
func (a *Arrival) Change() Change { return Change{arrival: a} }

// Abandon deletes the log of a table that was not committed.
func (a *Arrival) Abandon(ctx context.Context) error {
	return errors.Join(a.parking().remove(ctx, a.store), a.store.DeleteEmptyFolders(ctx, a.root))
}

// Restoration is what gives a dropped table a name again.
type Restoration struct {
	Table   Relation
	Changes []Change
	// Written are the files of a copy, which are the caller's to delete if it does not commit.
	Written []objectstore.Location
}

// Restore returns a dropped table to its folder or, if that serves another table, to a copy in a new one.
// The state is the caller's, with its own changes.
func (c *Catalog) Restore(ctx context.Context, state *State, d *Dropped) (Restoration, error) {
	table := *d.Table
	if !d.ownsFiles() {
		return Restoration{Table: table, Changes: []Change{{restores: d.ID, forget: d.ID}}}, nil
	}
	if err := c.checkRestorable(ctx, d); err != nil {
		return Restoration{}, err
	}
	free, err := c.logPlaceIsFree(ctx, state, d.root())
	if err != nil {
		return Restoration{}, err
	}
	if occupant := state.leavingAt(d.root()); free && (occupant == nil || !occupant.Staged()) {
		arrival := &Arrival{ID: d.ID, root: d.root(), since: state.version, store: c.store}
		return Restoration{Table: table, Changes: []Change{{restores: d.ID, forget: d.ID, arrival: arrival}}}, nil
	}
	arrival, written, err := c.copyElsewhere(ctx, state, d.parking(), table.Name.Name)
	table.Location = arrival.root
	replaced := d.reaches(superseded)
	replaced.restores = d.ID
	return Restoration{table, []Change{replaced, arrival.Change()}, written}, err
}

// checkRestorable refuses a table whose log, or whose source's files, were deleted while it was dropped.
func (c *Catalog) checkRestorable(ctx context.Context, d *Dropped) error {
	lost := c.findLoss(ctx, d)
	if !errors.Is(lost, delta.ErrNoTable) && !errors.Is(lost, objectstore.ErrNotFound) {
		// A damaged table comes back as it was.
		return nil
	}
	latest, err := c.Load(ctx)
	if err != nil {
		return err
	}
	if current := latest.dropped[d.ID]; current == nil || current.Stage != kept {
		return concurrentChange("dropped table", d.Table.String())
	}
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "table %q cannot be restored: %s", d.Table.Name.Name, lost.Error())
}

func (c *Catalog) findLoss(ctx context.Context, d *Dropped) error {
	log := c.logIn(c.store, logPlace{root: d.root(), parking: d.ID})
	if begins, err := log.HasBeginning(ctx); err == nil && !begins {
		return fmt.Errorf("%w in %s", delta.ErrNoTable, d.root())
	}
	if d.Table.CloneOf == "" {
		return nil
	}
	clone, err := log.Latest(ctx)
	if err != nil {
		return err
	}
	// A source's files go together, so one tells of all.
	for _, add := range clone.Files.Adds {
		if file, err := d.root().Resolve(add.Path); err == nil && !d.root().Contains(file) {
			_, err = c.store.Stat(ctx, file)
			return err
		}
	}
	return nil
}

// copyElsewhere copies a parked table to a folder that nobody else knows, and returns the files that it wrote.
func (c *Catalog) copyElsewhere(ctx context.Context, state *State, from parking, name string) (*Arrival, []objectstore.Location, error) {
	arrival := NewArrival(state, delta.NewTable(c.store, uniqueFolder(from.root.Parent(), name), nil))
	files, err := from.readInventory(ctx, c.store)
	if err != nil {
		return arrival, nil, err
	}
	copies := make([]objectstore.Location, len(files))
	for i, file := range files {
		path, _ := from.root.Relative(file)
		copies[i] = arrival.root.Join(path)
	}
	err = parallel.Each(ctx, len(files), parallel.Requests, func(ctx context.Context, i int) error { return c.copyFile(ctx, files[i], copies[i]) })
	if err == nil {
		err = delta.NewTable(c.store, from.root, nil).Parked(from.log()).CopyLogTo(ctx, arrival.Log())
	}
	log, listErr := listFiles(context.WithoutCancel(ctx), c.store, arrival.parking().folder())
	return arrival, append(copies, log...), errors.Join(err, listErr)
}

// copyFile passes over a file that is gone: an inventory also has those of writes that were then rolled back.
func (c *Catalog) copyFile(ctx context.Context, from, to objectstore.Location) error {
	reader, err := c.store.Open(ctx, from)
	if errors.Is(err, objectstore.ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	defer reader.Close()
	writer, err := c.store.Create(ctx, to)
	if err != nil {
		return err
	}
	defer writer.Abort()
	if _, err := io.Copy(writer, reader); err != nil {
		return objectstore.Failure("copy", from, err)
	}
	return writer.Commit()
}

// relocate gives an arriving table another folder, unless it has arrived meanwhile.
func (c *Catalog) relocate(ctx context.Context, state *State, a *Arrival) error {
	table := state.TableAt(a.root)
	if table == nil || table.Origin == External {
		return c.cancelArrival(ctx, a)
	}
	moved, written, err := c.copyElsewhere(ctx, state, a.parking(), table.Name.Name)
	h := newHold(moved.root)
	won := false
	if err == nil {
		state, err = c.update(ctx, func(latest *State) ([]Change, error) {
			before := latest.TableAt(a.root)
			won = before != nil && latest.arrivals[a.ID] != nil && (latest.leavingAt(a.root) != nil || state.leavingAt(a.root) == nil)
			if !won {
				return nil, nil
			}
			after := *before
			now := time.Now().UTC()
			after.Location = moved.root
			left := &Dropped{ID: a.ID, Table: before, At: now, Until: now.Add(abandonedAfter), Stage: superseded}
			return []Change{Replace(before, after), {forget: a.ID, dropped: left}, moved.Change(), h.take()}, nil
		})
	}
	switch {
	case sqlerr.Is(err, sqlerr.TransactionResolutionUnknown):
		return err
	case err != nil || !won:
		return errors.Join(err, c.deleteFiles(context.WithoutCancel(ctx), moved.parking(), written))
	}
	return c.finishMoves(ctx, c.store, state, h)
}

// cancelArrival forgets a table whose LOCATION another engine took first.
func (c *Catalog) cancelArrival(ctx context.Context, a *Arrival) error {
	_, err := c.update(ctx, func(latest *State) ([]Change, error) {
		if latest.arrivals[a.ID] == nil {
			return nil, nil
		}
		return []Change{{before: latest.TableAt(a.root), forget: a.ID}}, nil
	})
	return errors.Join(sqlerr.New(sqlerr.DuplicateTable, "cannot put a table in %q: %w", a.root, delta.ErrLogTaken), err)
}
