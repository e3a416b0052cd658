package txn

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// round is one attempt of a group: its members are admitted in turn to one staged state, which is then committed.
type round struct {
	*group
	// trusting says that the snapshots which this process has are taken for the latest.
	trusting bool
	joints   map[objectstore.Location]*joint
	admitted []*member
	files    fileList
	// catalogRead is when it last began to read the catalog, after all that its members have read.
	catalogRead time.Time
}

// joint is one table in a round. Its base is committed, and has no open fence.
type joint struct {
	*staged
	// written says that it gets a commit, and fenced that it must not change until the round's commit.
	written, fenced bool
	// refreshed says that the base was read from the store for this round.
	refreshed bool
	// checks are those of the admitted members.
	checks []heldCheck
	// disowners take back the identity values that its last put would have made the engine's.
	disowners []func()
}

func (g *group) newRound(trusting bool) *round {
	return &round{group: g, trusting: trusting, joints: map[objectstore.Location]*joint{}}
}

func (r *round) run(ctx context.Context) error {
	defer r.files.discardFrom(ctx, 0)
	for i := 0; i < len(r.members) || r.takeLatecomers(ctx); i++ {
		own := r.members[i]
		own.result = result{}
		switch err := r.admit(ctx, own); {
		case err == nil:
			r.admitted = append(r.admitted, own)
		case errors.Is(err, errLost), errors.Is(err, errRedo), errors.Is(err, errNeedsClaim):
			return err
		default:
			own.err = err
		}
	}
	if len(r.admitted) == 0 {
		return nil
	}
	if err := r.lookForAll(ctx); err != nil {
		return err
	}
	awaitCatalog := r.readCatalogAhead(ctx)
	defer awaitCatalog()
	var flushes objectstore.Flushes
	// A failure to flush has stopped the put, which has reported it.
	defer func() { _ = flushes.Wait() }()
	for _, j := range r.sorted(func(j *joint) bool { return j.written }) {
		var err error
		if j.staged, err = j.completed(flushes.Deferring(ctx), r.rewriter, r.files.tracker(j.base)); err != nil {
			return err
		}
	}
	awaitCatalog()
	return r.land(flushes.Awaiting(ctx))
}

func (r *round) sorted(chosen func(*joint) bool) []*joint {
	joints := slices.DeleteFunc(slices.Collect(maps.Values(r.joints)), func(j *joint) bool { return !chosen(j) })
	slices.SortFunc(joints, func(a, b *joint) int { return compareRoots(a.root(), b.root()) })
	return joints
}

// open returns a table's joint, which starts at a snapshot no earlier than the one given.
func (r *round) open(ctx context.Context, relation *catalog.Relation, known *delta.Snapshot) (*joint, error) {
	root := known.Table.Root
	if j := r.joints[root]; j != nil {
		return j, nil
	}
	latest := known.Newest()
	// Members that arrived later may have seen more.
	for _, other := range r.members {
		if version := other.versionOf(root); version > latest.Version {
			r.trusting = false
		}
	}
	j := &joint{refreshed: !r.trusting || latest.IsOverlaid() || latest.HasOpenFence()}
	if j.refreshed {
		var err error
		if latest, err = r.latest(ctx, latest); err != nil {
			return nil, err
		}
	}
	j.staged = &staged{relation: relation, base: latest, view: latest}
	r.joints[root] = j
	return j, nil
}

func (m *Manager) latest(ctx context.Context, known *delta.Snapshot) (*delta.Snapshot, error) {
	latest, err := known.Refresh(ctx)
	if err != nil {
		return nil, err
	}
	return m.unfenced(ctx, latest)
}

// versionOf returns the latest version of a table that it is known to have seen, or -1.
func (s submission) versionOf(root objectstore.Location) int64 {
	version := int64(-1)
	for _, table := range s.tables {
		if table.root() == root {
			version = table.base.Version
		}
	}
	for _, check := range s.checks {
		if check.root() == root {
			version = max(version, check.since.Version)
		}
	}
	return version
}

// admit adds a member's changes to the staged state, or leaves that as it was.
func (r *round) admit(ctx context.Context, own *member) (err error) {
	defer sqlerr.Recover(&err)
	if err := own.ctx.Err(); err != nil {
		return err
	}
	if own.refuted {
		return errPresumed
	}
	if !own.speculative {
		err = r.fit(ctx, own)
		if own.presumed != nil && err != nil {
			return errPresumed
		}
		if !isConflict(err) || own.again == nil || errors.Is(err, delta.TableReplaced) {
			return err
		}
	}
	switch {
	case r.line == "" && own.spent >= slowWork && own.losses < lossesBeforeClaim:
		return errNeedsClaim
	case r.line == "":
		return errRedo
	case own.several:
		// Only its own session can show it several tables as of one instant.
		return errSolo
	}
	return r.replay(ctx, own)
}

// isConflict reports whether an error may be due to the changes of others.
func isConflict(err error) bool {
	return sqlerr.Is(err, sqlerr.SerializationFailure) || IsViolation(err)
}

// replay runs a member again on the staged state.
func (r *round) replay(ctx context.Context, own *member) error {
	for _, table := range own.tables {
		if _, err := r.open(ctx, table.relation, table.committedBase()); err != nil {
			return err
		}
	}
	given := map[objectstore.Location]*delta.Snapshot{}
	for root, j := range r.joints {
		if err := r.flush(ctx, j); err != nil {
			return err
		}
		given[root] = j.view
	}
	again, err := own.again(given)
	// Its session has forgotten the work that it had.
	own.speculative = true
	if err != nil {
		own.final = true
		return err
	}
	for _, table := range again.tables {
		if j := r.joints[table.root()]; j != nil {
			table.origin = j.base
		}
	}
	own.submission = again
	if again.needsCatalog() || len(again.tables) > 0 && !again.mayShare() && len(r.members) > 1 {
		return errSolo
	}
	if err = r.fit(ctx, own); isConflict(err) {
		return errSolo
	}
	return err
}

func (r *round) flush(ctx context.Context, j *joint) error {
	flushed, err := j.flushed(ctx, r.rewriter, r.files.tracker(j.base))
	if err == nil {
		j.staged = flushed
	}
	return err
}
