package txn

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/commit"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// These decide only who does the work.
const (
	// A fence asks for the least patience, and for more after it was given up.
	leastPatience = time.Second
	mostPatience  = 32 * time.Second
	// publishGrace is how long a decided transaction is left to its own server.
	publishGrace = 100 * time.Millisecond
	// A fence that is longDead past its patience by its own clock is not waited for.
	longDead = 10 * time.Second
	// fencesPerWait is how many fences a writer lets pass before it counts that as a loss.
	fencesPerWait = 4
	longestPoll   = 20 * time.Millisecond
)

// unfenced returns the table once it has no open fence, which is the snapshot itself if that has none.
func (m *Manager) unfenced(ctx context.Context, snapshot *delta.Snapshot) (*delta.Snapshot, error) {
	var met []string
	var since time.Time
	for pause := time.Millisecond; snapshot.HasOpenFence(); pause = min(2*pause, longestPoll) {
		id, err := m.catalogID(ctx, snapshot)
		if err != nil {
			return nil, err
		}
		fence, err := snapshot.OpenFence(ctx, id)
		if err != nil || fence == nil {
			return snapshot, err
		}
		if !slices.Contains(met, fence.ID) {
			met = append(met, fence.ID)
			since = time.Now()
		}
		if len(met) > fencesPerWait {
			return nil, errLost
		}
		acted, err := m.resolve(ctx, snapshot, fence, time.Since(since))
		if err == nil && !acted {
			err = commit.Pause(ctx, pause)
		}
		if err != nil {
			return nil, err
		}
		if snapshot, err = snapshot.Refresh(ctx); err != nil {
			return nil, err
		}
	}
	return snapshot, nil
}

// resolve tries to close a fence, unless its transaction still has time to do so.
func (m *Manager) resolve(ctx context.Context, snapshot *delta.Snapshot, fence *delta.Fence, waited time.Duration) (acted bool, err error) {
	patience := min(fence.Patience, mostPatience)
	overdue := waited >= patience || time.Since(fence.Put) > patience+longDead
	if !overdue && waited < publishGrace {
		return false, nil
	}
	state, err := m.catalog.Load(ctx)
	if err == nil && overdue {
		state, err = m.catalog.Bar(ctx, fence.ID, fence.Since)
	}
	switch {
	case err != nil:
		return false, err
	case state.Decided(fence.ID):
		if _, err := m.publish(ctx, snapshot, fence.ID, state); err != nil {
			return false, err
		}
		_ = m.finish(ctx, state, fence.ID) // Its other tables are not this writer's.
		return true, nil
	case state.Bars(fence.Since):
		return true, m.release(ctx, snapshot, fence.ID, state)
	}
	return false, nil
}

func stampOf(state *catalog.State) delta.Stamp {
	return delta.Stamp{Catalog: state.ID(), Epoch: state.Version()}
}

// closeFence repeats a put until the transaction's fence is closed, by whomever. The snapshot must be no earlier than the fence.
func (m *Manager) closeFence(ctx context.Context, snapshot *delta.Snapshot, transaction string, state *catalog.State,
	put func(*delta.Snapshot, *delta.Fence) (delta.Committed, error)) (delta.Committed, error) {
	for attempt := 0; ; attempt++ {
		fence, err := snapshot.OpenFence(ctx, state.ID())
		if err != nil || fence == nil || fence.ID != transaction {
			return delta.Committed{Version: snapshot.Version}, err
		}
		committed, err := put(snapshot, fence)
		if !errors.Is(err, delta.ErrOvertaken) {
			return committed, err
		}
		if attempt > 0 {
			if err := commit.BackOff(ctx, attempt); err != nil {
				return delta.Committed{}, err
			}
		}
		if snapshot, err = snapshot.Refresh(ctx); err != nil {
			return delta.Committed{}, err
		}
	}
}

// release closes the fence of a transaction that will never be decided.
func (m *Manager) release(ctx context.Context, snapshot *delta.Snapshot, transaction string, state *catalog.State) error {
	_, err := m.closeFence(ctx, snapshot, transaction, state, func(latest *delta.Snapshot, _ *delta.Fence) (delta.Committed, error) {
		return latest.Release(ctx, stampOf(state))
	})
	return notInDoubt(err)
}

// notInDoubt is for the error of a put whose outcome is not that of the client's transaction.
func notInDoubt(err error) error {
	if sqlerr.Is(err, sqlerr.TransactionResolutionUnknown) {
		return sqlerr.New(sqlerr.IOError, "the transaction was not committed: %s", err.Error())
	}
	return err
}

// publish closes the fence of a transaction that the state has decided.
func (m *Manager) publish(ctx context.Context, snapshot *delta.Snapshot, transaction string, state *catalog.State) (delta.Committed, error) {
	committed, err := m.closeFence(ctx, snapshot, transaction, state, func(latest *delta.Snapshot, fence *delta.Fence) (delta.Committed, error) {
		var files fileList
		defer files.discardFrom(ctx, 0)
		part, err := m.partOf(ctx, latest, fence, files.tracker(latest))
		if err == nil {
			part, err = part.completed(ctx, m.rewriter, files.tracker(latest))
		}
		if err != nil {
			return delta.Committed{}, err
		}
		committed, err := latest.Publish(ctx, fence, part.transaction.Actions, stampOf(state))
		if mayBeCommitted(err) {
			files.keep(latest.Table.Root, part.transaction.Actions)
		}
		return committed, err
	})
	return committed, notInDoubt(err)
}

// partOf returns a fence's actions as they apply after the commits that other engines have made on top of it.
func (m *Manager) partOf(ctx context.Context, latest *delta.Snapshot, fence *delta.Fence, track Tracker) (*staged, error) {
	part := &staged{base: latest, view: latest, transaction: delta.Transaction{Actions: fence.Actions()}}
	if latest.Version == fence.Version || fence.Actions().Empty() {
		return part, nil
	}
	var err error
	if part.base, err = latest.Table.AtVersion(ctx, fence.Version); err != nil {
		return nil, err
	}
	winners, err := latest.Since(ctx, part.base)
	if err != nil {
		return nil, err
	}
	if fence.Actions().Metadata == nil && latest.TakesRowsOf(part.base) {
		for i := range winners {
			winners[i].Metadata = nil
		}
	}
	redefines := fence.Actions().Metadata != nil && !part.base.DiffersOnlyInMarks(fence.Actions().Metadata)
	switch {
	case redefines && part.keepsOldRowsValid() && !slices.ContainsFunc(winners, func(w delta.Winner) bool { return w.Metadata != nil }):
		part, err = part.movedUnderItsDefinition(ctx, latest, winners, m.rewriter, track)
	case redefines && slices.ContainsFunc(winners, func(w delta.Winner) bool { return w.ChangesData() }):
		return nil, latest.Unsettled(fence.Version, "it changes the definition, and another engine has written rows of the old one")
	default:
		part, err = part.movedOnto(ctx, latest, winners, m.rewriter, track)
	}
	if sqlerr.Is(err, sqlerr.SerializationFailure) {
		return nil, latest.Unsettled(fence.Version, "another engine has changed the same rows, or the definition, since")
	}
	return part, err
}

// finish publishes a decided transaction on all its tables, and then lets the catalog forget it.
func (m *Manager) finish(ctx context.Context, state *catalog.State, transaction string) error {
	var failures []error
	whole := true
	for _, part := range state.Parts() {
		if part.Transaction == transaction {
			published, err := m.finishPart(ctx, state, part)
			whole = whole && published
			failures = append(failures, err)
		}
	}
	if whole {
		m.catalog.Forget(transaction)
	}
	return errors.Join(failures...)
}

func (m *Manager) finishPart(ctx context.Context, state *catalog.State, part *catalog.Part) (published bool, err error) {
	root, inPlace := state.Locate(part)
	if !inPlace {
		return false, nil
	}
	latest, err := m.catalog.OwnLog(root).Latest(ctx)
	if err == nil && latest.Metadata.ID == part.TableID {
		_, err = m.publish(ctx, latest, part.Transaction, state)
		return err == nil, err
	}
	if err != nil && !errors.Is(err, delta.ErrNoTable) {
		return false, err
	}
	// The table is gone for good if the catalog has not changed while it was looked for.
	after, err := m.catalog.Load(ctx)
	return err == nil && after.Version() == state.Version(), err
}

// Recover publishes the transactions whose servers died after the decision. It costs no request if there is none.
func (m *Manager) Recover(ctx context.Context) error {
	state := m.catalog.Cached()
	var failures []error
	var tried []string
	for _, part := range state.Parts() {
		id := part.Transaction
		if time.Since(part.Decided).Abs() > leastPatience && !m.catalog.Forgets(id) && !slices.Contains(tried, id) {
			tried = append(tried, id)
			failures = append(failures, m.finish(ctx, state, id))
		}
	}
	return errors.Join(failures...)
}

// DiscardUnsettled gives up a table's part in a transaction that cannot be finished, and reports whether there was one.
func (s *Session) DiscardUnsettled(ctx context.Context, relation *catalog.Relation) (bool, error) {
	latest, err := s.ReadVersion(ctx, s.Principal(), relation, catalog.Latest)
	if err != nil {
		return false, err
	}
	if _, err := s.manager.unfenced(ctx, latest); !errors.Is(err, delta.ErrUnsettled) {
		return false, err
	}
	state, err := s.Catalog().Load(ctx)
	if err != nil {
		return false, err
	}
	if _, err = latest.Release(ctx, stampOf(state)); errors.Is(err, delta.ErrOvertaken) {
		return s.DiscardUnsettled(ctx, relation)
	}
	return err == nil, err
}
