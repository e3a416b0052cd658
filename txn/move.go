package txn

import (
	"context"
	"errors"
	"slices"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/tabledef"
)

// sameState reports whether two snapshots of a table are one, whoever holds them.
func sameState(a, b *delta.Snapshot) bool {
	return a.Version == b.Version && a.Files == b.Files && a.Metadata == b.Metadata
}

// essential is the transaction with only those reads that its isolation level protects.
func (t *staged) essential() delta.Transaction {
	transaction := t.transaction
	if !transaction.IsSerializable(t.base.Properties()) {
		transaction.Reads = t.jointReads
	}
	return transaction
}

// goesRowByRow reports whether only a change of the very rows that it removes can conflict with it.
func (t *staged) goesRowByRow() bool {
	reads := t.essential().Reads
	return !reads.WholeTable && len(reads.Files)+len(reads.Predicates) == 0
}

// movedOnto returns the table's changes as they apply after those of others, which lead to a snapshot.
// Its held rows must be flushed, unless it goes row by row. The view is left to the caller.
func (t *staged) movedOnto(ctx context.Context, onto *delta.Snapshot, winners []delta.Winner, rewriter Rewriter, track Tracker) (*staged, error) {
	next := *t
	next.base = onto
	err := t.essential().Check(t.base, winners)
	if errors.Is(err, delta.ConcurrentDeleteDelete) && t.transaction.Actions.Metadata == nil {
		next.transaction.Actions, err = rewriter.Rebase(ctx, t.base, onto, t.transaction.Actions, netOf(winners), track)
		if err == nil && track != nil && t.infersChanges() {
			// The files that it removes may have come to hold other rows too.
			next.undescribed = action.Actions{}
			next.transaction.Actions.CDC, err = rewriter.Describe(ctx, t.base, t.transaction.Actions, track)
		}
	}
	if err != nil {
		return nil, err
	}
	next.jointReads.Files = followed(t.jointReads.Files, winners)
	next.transaction.Reads.Files = followed(t.transaction.Reads.Files, winners)
	return &next, nil
}

// infersChanges reports whether readers of the change feed would take all rows of the files as inserted or deleted.
func (t *staged) infersChanges() bool {
	return t.base.ChangeDataFeed() && len(t.transaction.Actions.CDC) == 0 && t.transaction.Actions.ChangesData()
}

// keepsOldRowsValid reports whether the table's new definition suits any file that was written for its base.
func (t *staged) keepsOldRowsValid() bool {
	actions := t.transaction.Actions
	redefined, err := t.base.With(action.Actions{Metadata: actions.Metadata})
	return err == nil && actions.Protocol == nil && redefined.TakesRowsOf(t.base) &&
		redefined.Properties().Bool(tabledef.PropRowTracking) == t.base.Properties().Bool(tabledef.PropRowTracking)
}

// movedUnderItsDefinition is movedOnto as if the change of definition had come before the winners, which must have none.
func (t *staged) movedUnderItsDefinition(ctx context.Context, onto *delta.Snapshot, winners []delta.Winner, rewriter Rewriter, track Tracker) (*staged, error) {
	definition := action.Actions{Metadata: t.transaction.Actions.Metadata}
	redefined, err := onto.With(definition)
	if err != nil {
		return nil, err
	}
	rows := *t
	rows.transaction.Actions.Metadata = nil
	if rows.base, err = t.base.With(definition); err != nil {
		return nil, err
	}
	moved, err := rows.movedOnto(ctx, redefined, winners, rewriter, track)
	if err != nil {
		return nil, err
	}
	moved.base = onto
	moved.transaction.Actions.Metadata = definition.Metadata
	return moved, nil
}

// followed adds to the files that were read those that their rows may have been moved to.
func followed(read []*action.Add, winners []delta.Winner) []*action.Add {
	for _, winner := range winners {
		if len(read) > 0 && len(winner.Removes) > 0 && !winner.ChangesData() {
			read = slices.Concat(read, winner.Adds)
		}
	}
	return read
}

// netOf sums up what some commits did to the files.
func netOf(winners []delta.Winner) action.Actions {
	if len(winners) == 1 {
		return action.Actions{Adds: winners[0].Adds, Removes: winners[0].Removes}
	}
	if len(winners) == 0 {
		return action.Actions{}
	}
	// Halving keeps thousands of commits from costing their square.
	half := len(winners) / 2
	return netOf(winners[:half]).Then(netOf(winners[half:]))
}

// follow moves what is staged for a table onto the version that the statement sees, so that
// under READ COMMITTED a table shows the commits of others also after it was written to.
func (r *Reader) follow(ctx context.Context, who Principal, table *staged) (*staged, error) {
	if !table.shared() {
		return table, nil
	}
	latest, err := r.committed(ctx, who, table.relation)
	if err != nil || latest.Version < table.base.Version {
		return table, err
	}
	if latest.Version == table.base.Version && latest.IsOverlaid() == table.base.IsOverlaid() {
		return table, nil
	}
	move := func(ctx context.Context) error { return r.move(ctx, table, latest) }
	if table.appendsOnly() {
		err = move(ctx)
	} else {
		err = r.perform(ctx, move)
	}
	return r.stagedAt(table.root()), err
}

func (r *Reader) move(ctx context.Context, table *staged, latest *delta.Snapshot) error {
	winners, err := latest.Since(ctx, table.base)
	if err != nil {
		return err
	}
	rewriter := r.manager.rewriter
	track := r.files.tracker(table.base)
	if !table.appendsOnly() {
		if table, err = table.flushed(ctx, rewriter, track); err != nil {
			return err
		}
	}
	if table, err = table.movedOnto(ctx, latest, winners, rewriter, track); err != nil {
		return err
	}
	if table.view, err = latest.With(table.transaction.Actions); err != nil {
		return err
	}
	r.put(table)
	return nil
}
