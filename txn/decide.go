package txn

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// landByDecision commits to several tables, or to the catalog too: fence, decide, publish.
func (r *round) landByDecision(ctx context.Context, fenced []*joint, skewed bool) error {
	own := r.admitted[0]
	state, err := r.beginFencing(ctx, fenced)
	if err != nil {
		return err
	}
	newcomers, changes, err := r.park(ctx, own)
	if err != nil {
		return err
	}
	proposal := delta.Proposal{ID: uuid.NewString(), Since: state.Version(), Patience: r.patience}
	standing, err := r.fence(ctx, fenced, proposal, state)
	var committed catalog.Committed
	if err == nil {
		committed, err = r.catalog.Commit(ctx, changes, r.decision(fenced, proposal, skewed))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sharedCommitTimeout)
	defer cancel()
	if !mayBeCommitted(err) {
		abandon(ctx, newcomers)
		r.withdraw(ctx, standing, proposal)
		return r.refusal(err)
	}
	r.keepFiles()
	own.keepFilesOf(newcomers)
	if err != nil {
		// The next writer learns the outcome, and closes the fences.
		return err
	}
	standing = slices.DeleteFunc(standing, func(table fencedTable) bool { return own.drops(table.before.Table.Root) })
	versions, err := r.publishAll(ctx, standing, proposal, committed.State)
	r.report(versions, errors.Join(committed.Warning, err))
	_ = r.Recover(ctx) // What it could not do is not this commit's.
	return nil
}

// beginFencing returns a state that has the ID which fences need.
func (r *round) beginFencing(ctx context.Context, fenced []*joint) (*catalog.State, error) {
	if len(fenced) == 0 {
		return r.catalog.Cached(), nil
	}
	state, err := r.epoch(ctx, fenced)
	if err != nil || state.ID() != "" {
		return state, err
	}
	state, err = r.catalog.EndEpoch(ctx, state)
	return state, notInDoubt(err)
}

// fence returns the tables that it has fenced, or may have, even after an error.
func (r *round) fence(ctx context.Context, fenced []*joint, proposal delta.Proposal, state *catalog.State) (standing []fencedTable, err error) {
	for i, j := range fenced {
		if err := checkIsAnother(ctx, j, fenced[:i], proposal, state); err != nil {
			return standing, err
		}
		committed, err := r.putOn(ctx, j, state, func(state *catalog.State) (delta.Committed, error) {
			transaction, err := j.marked()
			if err != nil {
				return delta.Committed{}, err
			}
			transaction.Stamp = stampOf(state)
			return j.base.PutFence(ctx, proposal, transaction)
		})
		if mayBeCommitted(err) {
			standing = append(standing, fencedTable{j.base, committed})
		}
		if err != nil {
			return standing, notInDoubt(err)
		}
	}
	return standing, nil
}

// checkIsAnother refuses a path that leads, as a link may, to a table that has been fenced. The transaction would wait for itself.
func checkIsAnother(ctx context.Context, j *joint, earlier []*joint, proposal delta.Proposal, state *catalog.State) error {
	twin := slices.IndexFunc(earlier, func(other *joint) bool { return other.base.Metadata.ID == j.base.Metadata.ID })
	if twin < 0 {
		return nil
	}
	// A copy has the same ID, but not the fence.
	latest, err := j.base.Refresh(ctx)
	if err != nil {
		return err
	}
	fence, err := latest.OpenFence(ctx, state.ID())
	if fence == nil || fence.ID != proposal.ID {
		return err
	}
	return sqlerr.Unsupported("writing to one table as both %q and %q in a transaction", earlier[twin].name(), j.name()).
		WithHint("Name it in the same way each time.")
}

// fencedTable is a table with the commit that followed its snapshot.
type fencedTable struct {
	before *delta.Snapshot
	fence  delta.Committed
}

func (t fencedTable) latest(ctx context.Context) (*delta.Snapshot, error) {
	if newest := t.before.Newest(); newest.Version > t.before.Version {
		return newest, nil
	}
	return t.before.Refresh(ctx)
}

// decision is nil for DDL alone.
func (r *round) decision(fenced []*joint, proposal delta.Proposal, skewed bool) *catalog.Decision {
	own := r.admitted[0]
	if len(fenced)+len(r.watched()) == 0 && !own.restsOnView() {
		return nil
	}
	decision := &catalog.Decision{Since: proposal.Since, Skewed: skewed || own.vacatesWatched, Fenced: len(fenced) > 0}
	for _, j := range fenced {
		if own.drops(j.root()) {
			// Its fence holds nothing, and goes with its log. After an UNDROP, the next writer gives it up.
			continue
		}
		part := &catalog.Part{Transaction: proposal.ID, TableID: j.base.Metadata.ID, Decided: time.Now().UTC(), Root: j.root()}
		part.Managed = j.relation.Origin == catalog.Managed
		decision.Parts = append(decision.Parts, part)
	}
	decision.Validate = func(ctx context.Context, latest *catalog.State) error {
		if err := r.checkPlaces(latest, fenced...); err != nil {
			return err
		}
		return r.checkWatched(ctx, r.latestUnlessFenced(proposal))
	}
	return decision
}

// latestUnlessFenced is a source for one who holds fences, and so must not wait for others'.
func (r *round) latestUnlessFenced(own delta.Proposal) source {
	return func(ctx context.Context, known *delta.Snapshot) (*delta.Snapshot, error) {
		latest, err := known.Refresh(ctx)
		if err != nil {
			return nil, err
		}
		fence, err := latest.OpenFence(ctx, r.catalog.Cached().ID())
		if fence != nil && fence.ID != own.ID {
			return nil, errLost
		}
		return latest, err
	}
}

// withdraw closes the fences of an attempt that will not ask for a decision. What it cannot close, the next writer does.
func (r *round) withdraw(ctx context.Context, standing []fencedTable, proposal delta.Proposal) {
	eachFenced(standing, func(_ int, table fencedTable) error {
		latest, err := table.latest(ctx)
		if err != nil {
			return err
		}
		return r.release(ctx, latest, proposal.ID, r.catalog.Cached())
	})
}

func eachFenced(standing []fencedTable, do func(int, fencedTable) error) []error {
	failures := make([]error, len(standing))
	var running sync.WaitGroup
	for i, table := range standing {
		running.Go(func() {
			defer sqlerr.Recover(&failures[i])
			failures[i] = do(i, table)
		})
	}
	running.Wait()
	return failures
}

// refusal is the round's error for a decision that was not made.
func (r *round) refusal(err error) error {
	if errors.Is(err, catalog.ErrGivenUp) {
		r.patience = min(2*r.patience, mostPatience)
		return errLost
	}
	if isOvertaken(err) {
		return asConflict(err)
	}
	return err
}

// publishAll reports the versions that the tables have, or will have. Its error is only a warning, since the transaction is committed.
func (r *round) publishAll(ctx context.Context, standing []fencedTable, proposal delta.Proposal, state *catalog.State) (map[objectstore.Location]delta.Committed, error) {
	published := make([]delta.Committed, len(standing))
	failures := eachFenced(standing, func(i int, table fencedTable) error {
		latest, err := table.latest(ctx)
		if err == nil {
			published[i], err = r.publish(ctx, latest, proposal.ID, state)
		}
		return err
	})
	versions := map[objectstore.Location]delta.Committed{}
	for i, table := range standing {
		version := max(published[i].Version, table.fence.Version+1)
		versions[table.before.Table.Root] = delta.Committed{Version: version, Warning: errors.Join(table.fence.Warning, published[i].Warning)}
	}
	failure := errors.Join(failures...)
	if failure == nil && len(standing) > 0 {
		r.catalog.Forget(proposal.ID)
	}
	return versions, failure
}
