package catalog

import (
	"context"
	"errors"
	"time"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/objectstore"
)

// moving reports whether a log is still to leave a folder, or to arrive in it.
func (s *State) moving(root objectstore.Location) bool {
	return s.arrivalAt(root) != nil || s.leavingAt(root) != nil
}

// finishMoves does what the state, in which the hold was taken, has left to do in its folder, and releases it.
func (c *Catalog) finishMoves(ctx context.Context, store objectstore.Store, state *State, h *hold) error {
	ctx = context.WithoutCancel(ctx)
	arrival := state.arrivalAt(h.root)
	if d := state.leavingAt(h.root); d != nil {
		err := c.usingReserve(ctx, func() error { return c.depart(ctx, state, d) })
		if err != nil {
			return err
		}
		state, err = c.update(ctx, func(latest *State) ([]Change, error) {
			if arrival == nil || latest.arrivals[arrival.ID] == nil {
				return append(latest.departed(d), h.release()), nil
			}
			return latest.departed(d), nil
		})
		if err != nil || state.holds[h.ID] == nil {
			return err
		}
	}
	if arrival == nil {
		_, err := c.record(ctx, h.release())
		return err
	}
	return c.admit(ctx, store, state, arrival, h)
}

// admit puts an arriving table's log in its place, and releases the hold.
func (c *Catalog) admit(ctx context.Context, store objectstore.Store, state *State, a *Arrival, h *hold) error {
	err := c.Log(store, a.root).Unpark(ctx, a.parking().log())
	taken := errors.Is(err, delta.ErrLogTaken)
	if err != nil && !taken {
		return err
	}
	pending := false
	latest, err := c.update(ctx, func(latest *State) ([]Change, error) {
		pending = latest.arrivals[a.ID] != nil
		if !pending || taken {
			return nil, nil
		}
		return []Change{{forget: a.ID}, h.release()}, nil
	})
	switch table := state.TableAt(a.root); {
	case err != nil:
		return err
	case pending && !taken:
		return a.parking().remove(ctx, store)
	case pending:
		err = c.relocate(ctx, latest, a)
	case table != nil && table.Origin != External && latest.TableAt(a.root) == nil:
		if err := c.discardLateLog(ctx, table, h); err != nil {
			return err
		}
	}
	_, released := c.record(ctx, h.release())
	return errors.Join(err, released)
}

// discardLateLog deletes what a slow mover put in place after others had done so, and dropped the table.
func (c *Catalog) discardLateLog(ctx context.Context, table *Relation, h *hold) error {
	if err := c.Settle(ctx, c.store, h.root); err != nil {
		return err
	}
	if replaced, err := c.wasReplaced(ctx, table); replaced || err != nil {
		return err
	}
	place := parking{h.root, h.ID}
	if err := c.OwnLog(h.root).Discard(ctx, place.log()); err != nil {
		return err
	}
	return c.deleteFiles(ctx, place, nil)
}

// Settle returns once the log that was on its way to or from a root has got there. If its
// mover is slow or dead, Settle moves it. The store is the caller's, for a root outside the warehouse.
func (c *Catalog) Settle(ctx context.Context, store objectstore.Store, root objectstore.Location) error {
	first, err := c.Load(ctx)
	if err != nil || !first.moving(root) {
		return err
	}
	arrival := first.arrivalAt(root)
	departure := first.leavingAt(root)
	settled := func(s *State) bool {
		return (arrival == nil || s.arrivals[arrival.ID] == nil) && (departure == nil || s.departed(departure) == nil)
	}
	state, err := c.awaitHolders(ctx, root, settled)
	if err != nil || settled(state) {
		return err
	}
	if a := state.arrivalAt(root); a != nil && state.leavingAt(root) != nil {
		if err := c.relocate(ctx, state, a); err != nil {
			return err
		}
	}
	if c.warehouse.Contains(root) {
		store = c.store
	}
	return c.takeOver(ctx, store, root)
}

// takeOver makes the one move that a folder is waiting for.
func (c *Catalog) takeOver(ctx context.Context, store objectstore.Store, root objectstore.Location) error {
	h := newHold(root)
	state, err := c.update(ctx, func(latest *State) ([]Change, error) {
		if arriving, leaves := latest.arrivalAt(root) != nil, latest.leavingAt(root) != nil; arriving == leaves {
			return nil, nil
		}
		return []Change{h.take()}, nil
	})
	if err != nil || state.holds[h.ID] == nil {
		return err
	}
	if d := state.leavingAt(root); d != nil {
		replaced, err := c.wasReplaced(ctx, d.Table)
		if err != nil {
			return err
		}
		if replaced {
			// Its files cannot be told from the other table's, so all stay.
			_, err = c.record(ctx, Change{forget: d.ID}, h.release())
			return err
		}
	}
	return c.finishMoves(ctx, store, state, h)
}

// Tidy finishes the moves that others left undone, and deletes the dropped tables whose time is up.
// It makes no request unless the state that was last loaded has something due.
func (c *Catalog) Tidy(ctx context.Context) error {
	state := c.Cached()
	var failures []error
	for root := range state.movingRoots() {
		if c.warehouse.Contains(root) && !state.heldFor(root, patience) {
			failures = append(failures, c.Settle(ctx, c.store, root))
		}
	}
	if len(state.due()) > 0 {
		failures = append(failures, c.sweep(ctx))
	}
	return errors.Join(failures...)
}

func (s *State) movingRoots() map[objectstore.Location]bool {
	roots := map[objectstore.Location]bool{}
	for _, a := range s.arrivals {
		roots[a.root] = true
	}
	for _, d := range s.dropped {
		if d.Stage == leaving {
			roots[d.root()] = true
		}
	}
	return roots
}

// due returns the changes that start to delete what has had its time.
func (s *State) due() []Change {
	var changes []Change
	for _, d := range s.dropped {
		if d.Stage == expired || d.Stage != leaving && time.Now().After(d.Until) {
			changes = append(changes, d.reaches(expired))
		}
	}
	for _, h := range s.holds {
		if time.Since(h.Taken) > abandonedAfter {
			changes = append(changes, h.release())
		}
	}
	return changes
}

// sweep needs no hold: it deletes only files that an inventory names, and no name is used twice.
func (c *Catalog) sweep(ctx context.Context) error {
	var doomed []Change
	_, err := c.update(ctx, func(latest *State) ([]Change, error) {
		doomed = latest.due()
		return doomed, nil
	})
	if err != nil {
		return err
	}
	var finished []Change
	var failures []error
	for _, change := range doomed {
		if d := change.dropped; d != nil {
			failure := c.deleteDropped(ctx, d)
			failures = append(failures, failure)
			if failure == nil {
				finished = append(finished, Change{forget: d.ID})
			}
		}
	}
	_, err = c.record(ctx, finished...)
	return errors.Join(append(failures, err)...)
}

func (c *Catalog) deleteDropped(ctx context.Context, d *Dropped) error {
	if !d.ownsFiles() {
		return nil
	}
	files, err := d.parking().readInventory(ctx, c.store)
	if err != nil {
		return err
	}
	if files, err = c.withoutAdopted(ctx, d.root(), files); err != nil {
		return err
	}
	c.knownInventories.Delete(d.ID)
	return c.deleteFiles(ctx, d.parking(), files)
}
