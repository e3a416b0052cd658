package txn

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/objectstore"
)

// fit moves a member's changes onto the round's staged state, and joins them to it if all its checks hold there.
func (r *round) fit(ctx context.Context, own *member) error {
	joined := map[objectstore.Location]*staged{}
	tables := slices.Clone(own.tables)
	for i, table := range tables {
		j, err := r.open(ctx, table.relation, table.committedBase())
		if err != nil {
			return err
		}
		if tables[i], err = r.moved(ctx, own, table, j); err != nil {
			return err
		}
		if err := table.checkIdentities(j.base); err != nil {
			return err
		}
		if joined[table.root()], err = j.joined(tables[i]); err != nil {
			return err
		}
	}
	if err := r.verify(ctx, own, joined); err != nil {
		return err
	}
	if len(r.admitted) == 0 {
		// It rests on committed versions alone, so a later round can start from here.
		own.tables = tables
		own.speculative = false
	}
	for root, table := range joined {
		j := r.joints[root]
		j.staged = table
		j.written = true
		j.fenced = true
	}
	for _, check := range own.checks {
		j := r.joints[check.root()]
		j.checks = append(j.checks, check)
		j.fenced = j.fenced || check.Fences
	}
	return nil
}

// ahead returns the changes that lead from a snapshot to the joint's view, apart from its held rows.
func (j *joint) ahead(ctx context.Context, since *delta.Snapshot) ([]delta.Winner, error) {
	winners, err := j.base.Since(ctx, since)
	if j.written {
		winners = append(winners, delta.Winner{Actions: j.transaction.Actions, Blind: j.transaction.BlindAppend()})
	}
	return winners, err
}

// isCurrent reports whether a snapshot has all of the joint's rows.
func (j *joint) isCurrent(snapshot *delta.Snapshot) bool {
	return j.pending == nil && sameState(snapshot, j.view)
}

func (r *round) moved(ctx context.Context, own *member, table *staged, j *joint) (*staged, error) {
	if j.isCurrent(table.base) {
		return table, nil
	}
	track := own.files.tracker(table.base)
	// Rows that were taken from one version are told apart by position, which needs no look at any new row.
	byPosition := sameState(table.base, j.base) && table.goesRowByRow() && !j.base.ChangeDataFeed()
	if !table.appendsOnly() && !byPosition {
		err := r.flush(ctx, j)
		if err == nil {
			table, err = table.flushed(ctx, r.rewriter, track)
		}
		if err != nil {
			return nil, err
		}
	}
	winners, err := j.ahead(ctx, table.base)
	if err != nil {
		return nil, err
	}
	if !byPosition {
		if err := own.mayMove(table, winners); err != nil {
			return nil, err
		}
	}
	moved, err := table.movedOnto(ctx, j.view, winners, r.rewriter, track)
	if err != nil {
		return nil, err
	}
	moved.origin = j.base
	moved.view, err = j.view.With(moved.transaction.Actions)
	return moved, err
}

// mayMove fails if something else should come before the search for a table's rows in others' files.
func (own *member) mayMove(table *staged, winners []delta.Winner) error {
	switch conflict := table.transaction.Check(table.base, winners); {
	case conflict == nil:
	case own.spent >= slowWork && own.losses < lossesBeforeClaim:
		return errNeedsClaim
	case own.spent < slowWork && own.lone && own.again != nil:
		// Running it again costs no more.
		return conflict
	}
	return nil
}

// joined returns the joint's changes followed by those of a table that is based on its view.
func (j *joint) joined(other *staged) (*staged, error) {
	if !j.written {
		first := *other
		first.base = j.base
		first.transaction = other.essential()
		return &first, nil
	}
	next := *j.staged
	next.view = other.view
	next.transaction.Actions = j.transaction.Actions.Then(other.transaction.Actions)
	next.identities = j.identities.withAll(other.identities)
	next.unwritten = j.after(other.undescribed)
	next.transaction.Operation = combine(j.transaction.Operation, other.transaction.Operation)
	next.transaction.Reads = j.transaction.Reads.Union(other.essential().Reads)
	next.transaction.Serializable = j.transaction.Serializable || other.transaction.Serializable
	next.transaction.ReadVersion = nil
	next.transaction.Shared = true
	for _, batch := range other.pending.batches() {
		next.pending = next.pending.with(&Rows{Batch: batch})
	}
	return &next, nil
}

// verify runs a member's checks against what is ahead of it. Joined has the tables that it writes, with its changes.
func (r *round) verify(ctx context.Context, own *member, joined map[objectstore.Location]*staged) error {
	// A run of statements has many checks for one snapshot.
	known := map[*delta.Snapshot]*Others{}
	for _, check := range own.checks {
		j, err := r.open(ctx, check.Table, check.since)
		if err != nil {
			return err
		}
		if j.isCurrent(check.since) {
			continue
		}
		others, found := known[check.since]
		if !found {
			winners, err := j.ahead(ctx, check.since)
			if err != nil {
				return err
			}
			result := joined[check.root()]
			if result == nil {
				result = j.staged
			}
			if others, err = r.othersOf(check.since, j.base, winners, j.pending.batches(), result, &r.files); err != nil {
				return err
			}
			known[check.since] = others
		}
		if others != nil {
			if err := check.Verify(ctx, *others); err != nil {
				return err
			}
		}
	}
	return nil
}
