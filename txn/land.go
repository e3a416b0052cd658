package txn

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/commit"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// putsPerRound is how often a round tries for a version before it counts as lost.
const putsPerRound = 8

// land commits the round's staged state, whose files are written.
func (r *round) land(ctx context.Context) (err error) {
	fenced := r.sorted(func(j *joint) bool { return j.fenced })
	var roots []objectstore.Location
	for _, j := range fenced {
		roots = append(roots, j.root())
	}
	release, err := r.turns.take(ctx, toPut, roots)
	if err != nil {
		return err
	}
	defer release()
	defer func() {
		for i := 0; err != nil && i < len(fenced); i++ {
			fenced[i].disown()
		}
	}()
	skewed := slices.ContainsFunc(r.watched(), func(j *joint) bool {
		return slices.ContainsFunc(j.checks, func(check heldCheck) bool { return check.isWatch })
	})
	switch {
	case r.admitted[0].needsCatalog():
	case len(fenced) == 0:
		return r.checkReads(ctx)
	case len(fenced) == 1 && (!skewed || !fenced[0].shared()):
		return r.landByPut(ctx, fenced[0])
	}
	return r.landByDecision(ctx, fenced, skewed)
}

// watched lists the tables that have checks, and are free to change meanwhile.
func (r *round) watched() []*joint {
	return r.sorted(func(j *joint) bool { return !j.fenced && len(j.checks) > 0 })
}

// source brings a snapshot up to date, or fails.
type source func(context.Context, *delta.Snapshot) (*delta.Snapshot, error)

func (r *round) checkWatched(ctx context.Context, latest source) error {
	for _, j := range r.watched() {
		if err := r.advance(ctx, j, latest); err != nil {
			return err
		}
	}
	return nil
}

// checkReads is the whole commit of transactions that write nothing.
func (r *round) checkReads(ctx context.Context) error {
	if err := r.checkWatched(ctx, r.latest); err != nil {
		return err
	}
	state, err := r.catalog.Load(ctx)
	if err != nil {
		return err
	}
	return r.checkPlaces(state)
}

// advance moves a joint's base to a later version. It fails with errLost unless all that was admitted stands there as it is.
func (r *round) advance(ctx context.Context, j *joint, source source) error {
	latest, err := source(ctx, j.base)
	if err == nil {
		err = r.checkStands(ctx, j, latest)
	}
	if isConflict(err) && j.shared() {
		return errLost
	}
	return err
}

func (r *round) checkStands(ctx context.Context, j *joint, latest *delta.Snapshot) error {
	winners, err := latest.Since(ctx, j.base)
	if err != nil {
		return err
	}
	next := *j.staged
	next.base = latest
	if j.written {
		if err := j.transaction.Check(j.base, winners); err != nil {
			return err
		}
		next.transaction.Reads.Files = followed(j.transaction.Reads.Files, winners)
	}
	if len(j.checks) > 0 && len(winners) > 0 {
		if next.view, err = latest.With(j.transaction.Actions); err != nil {
			return err
		}
		others, err := r.othersOf(j.base, latest, winners, nil, &next, &r.files)
		for i := 0; others != nil && err == nil && i < len(j.checks); i++ {
			err = j.checks[i].Verify(ctx, *others)
		}
		if err != nil {
			return err
		}
	}
	j.staged = &next
	return nil
}

// newest is a source that asks the store only if what this process knows of the table will not do.
func (r *round) newest(j *joint) source {
	lone := !slices.ContainsFunc(r.admitted, func(own *member) bool { return !own.lone })
	// A put finds out about other commits, and the catalog about the end of a table that it owns.
	trusted := lone || j.refreshed || j.relation.Origin == catalog.Managed && j.appendsOnly()
	return func(ctx context.Context, known *delta.Snapshot) (*delta.Snapshot, error) {
		if newest := known.Newest(); trusted && newest.Age() < freshFor && !newest.HasOpenFence() {
			return newest, nil
		}
		return r.latest(ctx, known)
	}
}

// putOn tries for a table's next version until it gets one. The put is given the catalog for its stamp.
func (r *round) putOn(ctx context.Context, j *joint, state *catalog.State, put func(*catalog.State) (delta.Committed, error)) (delta.Committed, error) {
	source := r.newest(j)
	for attempt := range putsPerRound {
		if err := r.advance(ctx, j, source); err != nil {
			return delta.Committed{}, err
		}
		// Epochs must not fall along a log.
		epoch, err := j.base.Epoch(ctx, r.catalog.Cached().ID())
		if err == nil {
			state, err = r.reach(ctx, state, epoch)
		}
		if err == nil {
			err = r.checkPlaces(state, j)
		}
		if err != nil {
			return delta.Committed{}, err
		}
		committed, err := put(state)
		if !errors.Is(err, delta.ErrOvertaken) {
			return committed, err
		}
		source = r.latest
		if attempt > 0 {
			if err := commit.BackOff(ctx, attempt); err != nil {
				return delta.Committed{}, err
			}
		}
	}
	return delta.Committed{}, errLost
}

// landByPut commits to one table. Those that it has checks on are read after it, so that a
// transaction which fences both either comes first and is seen, or sees this one.
func (r *round) landByPut(ctx context.Context, j *joint) error {
	state, err := r.epoch(ctx, []*joint{j})
	if err != nil {
		return err
	}
	committed, err := r.putOn(ctx, j, state, func(state *catalog.State) (delta.Committed, error) {
		if err := r.checkWatched(ctx, r.latest); err != nil {
			return delta.Committed{}, err
		}
		transaction, err := j.marked()
		if err != nil {
			return delta.Committed{}, err
		}
		transaction.Stamp = stampOf(state)
		return j.base.PutNext(ctx, transaction)
	})
	if mayBeCommitted(err) {
		r.keepFiles()
	}
	if err == nil {
		r.report(map[objectstore.Location]delta.Committed{j.root(): committed}, nil)
	}
	return err
}

// readCatalogAhead spares an append a round trip, by reading its epoch while its rows are written.
func (r *round) readCatalogAhead(ctx context.Context) (wait func()) {
	var reading sync.WaitGroup
	fenced := r.sorted(func(j *joint) bool { return j.fenced })
	if isOneAppend(fenced) && fenced[0].pending != nil && r.needsLaterEpoch() {
		began := time.Now()
		reading.Go(func() {
			// The commit meets any failure again.
			defer sqlerr.Recover(new(error))
			if _, err := r.catalog.Load(ctx); err == nil {
				r.catalogRead = began
			}
		})
	}
	return reading.Wait
}

func isOneAppend(fenced []*joint) bool { return len(fenced) == 1 && fenced[0].appendsOnly() }

func (r *round) needsLaterEpoch() bool {
	return time.Since(r.catalogRead) > freshFor && slices.ContainsFunc(r.admitted, (*member).needsLaterEpoch)
}

// epoch returns the catalog as of after all that the members have read, if it lets them commit to the tables.
func (r *round) epoch(ctx context.Context, fenced []*joint) (*catalog.State, error) {
	state := r.catalog.Cached()
	if !isOneAppend(fenced) || r.needsLaterEpoch() {
		var err error
		if state, err = r.catalog.Load(ctx); err != nil {
			return nil, err
		}
	}
	for _, j := range fenced {
		claim := state.ClaimOn(j.root())
		others := claim != nil && (r.claim == nil || r.claim.id != claim.ID)
		if others && (claim.Appends || len(fenced) > 1 || !j.appendsOnly()) {
			return nil, claimedError{j.root()}
		}
	}
	return state, r.checkPlaces(state, fenced...)
}

// needsLaterEpoch is false of a lone statement that read the catalog just now, and then the rows of no table, not even for a foreign key.
func (own *member) needsLaterEpoch() bool {
	return !own.lone || own.readRows || own.several || time.Since(own.catalogRead) > freshFor
}

// isInPlace is false of a table that has been dropped. One that was renamed takes the commit under its new name.
func isInPlace(state *catalog.State, j *joint) bool {
	switch {
	case !j.shared():
		return true
	case j.relation.Origin == catalog.Managed:
		return state.Names(j.relation) || state.HasTable(j.root(), j.relation.TableID)
	}
	return !state.HasDropped(j.root(), j.base.Metadata.ID)
}

// keepFiles spares the files that the round's commit refers to, whoever wrote them.
func (r *round) keepFiles() {
	for root, j := range r.joints {
		if !j.written {
			continue
		}
		referenced := references(root, j.transaction.Actions)
		r.files.mark(root, referenced)
		for _, own := range r.admitted {
			own.files.mark(root, referenced)
		}
	}
}

func (r *round) report(committed map[objectstore.Location]delta.Committed, warning error) {
	for _, own := range r.admitted {
		own.committed = committed
		own.warning = warning
	}
}
