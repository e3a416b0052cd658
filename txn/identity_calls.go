package txn

import (
	"context"
	"errors"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/commit"
	"github.com/deltasql/deltasql/delta/schema"
)

// Shared reports whether other transactions draw from a column as this one does.
func (i Identities) Shared(field schema.Field) bool {
	if i.base == nil {
		return false
	}
	series, _ := delta.SeriesOf(field, i.defined.Mapping)
	_, shared := i.base.Marks()[series]
	return shared
}

// Draw is for values of a Shared column that no row of the table may come to have: it first commits a mark over them.
// It takes at most so many, and none if there are no more.
func (i Identities) Draw(ctx context.Context, field schema.Field, count int64) (catalog.Run, error) {
	series, _ := delta.SeriesOf(field, i.defined.Mapping)
	floor := i.defined.Marks()[series]
	if floor <= i.base.Marks()[series] {
		floor = 0
	}
	for attempt := range maxAttempts {
		latest, err := i.session.manager.latest(ctx, i.base)
		if errors.Is(err, errLost) {
			continue
		}
		if err != nil {
			return catalog.Run{}, err
		}
		mark, continued := latest.Marks()[series]
		if !continued || latest.Metadata.ID != i.defined.Metadata.ID {
			break
		}
		q, err := i.session.manager.sequenceAt(ctx, sequenceKey{i.table.Location, latest.Metadata.ID, series}, latest)
		if err != nil {
			return catalog.Run{}, err
		}
		taken, err := i.takeForGood(ctx, q, uint64(count), floor)
		if err != nil || taken.len() > 0 || mark == series.Len() {
			return catalog.Run{First: series.Value(taken.from), Increment: series.Step, Count: int64(taken.len())}, err
		}
		if err := commit.BackOff(ctx, attempt); err != nil {
			return catalog.Run{}, err
		}
	}
	return catalog.Run{}, errOvertaken(i.table.Name.Name)
}

// takeForGood takes nothing if the commit that reserves the values loses.
func (i Identities) takeForGood(ctx context.Context, q *sequence, count, floor uint64) (span, error) {
	release, err := q.takeTurn(ctx)
	if err != nil {
		return span{}, err
	}
	defer release()
	if taken := q.takeConfirmed(count, floor); taken.len() > 0 {
		return taken, nil
	}
	if err := i.reserve(ctx, q, count+i.session.draws.ahead(count)); err != nil {
		return span{}, err
	}
	return q.takeConfirmed(count, floor), nil
}

// ahead is how many more values to reserve than are asked for. It grows with what the transaction has reserved.
func (d *draws) ahead(count uint64) (extra uint64) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.reserved >= drawnBeforeReserve {
		extra = min(d.reserved, maxReserve)
	}
	d.reserved += count + extra
	return extra
}

// Position returns how far a column has counted, with the values that this engine has handed out and not committed.
func (i Identities) Position(field schema.Field) catalog.Position {
	series, _ := delta.SeriesOf(field, i.defined.Mapping)
	used := series.Used(field)
	m := i.session.manager
	m.mu.Lock()
	q, known := m.sequences.Peek(sequenceKey{i.table.Location, i.defined.Metadata.ID, series})
	m.mu.Unlock()
	if known && i.Shared(field) {
		used = q.used(used)
	}
	if used == 0 {
		return catalog.Position{Last: series.Start}
	}
	return catalog.Position{Last: series.Value(used - 1), Called: true}
}

// KeepIdentities stages marks over the values that the statement has drawn from columns that are not Shared.
func (s *Session) KeepIdentities(ctx context.Context, table *Table) error {
	change := delta.Transaction{Actions: action.Actions{Metadata: table.Snapshot.Metadata}, Operation: delta.Operation{Name: "RESERVE IDENTITY"}}
	return s.Stage(ctx, table, change)
}

// MoveIdentity stages another position for an identity column. It conflicts with all who are drawing from the table.
func (s *Session) MoveIdentity(ctx context.Context, table *Table, column string, to catalog.Position) error {
	if err := s.BeginWrite(ctx, table); err != nil {
		return err
	}
	if err := s.ShowIdentities(table); err != nil {
		return err
	}
	fields := table.Snapshot.Schema.Clone()
	at := fields.Index(column)
	fields[at] = fields[at].WithIdentityAt(to.Last, to.Called)
	change := Change{RestartsIdentities: true}
	change.Operation = delta.Operation{Name: "RESTART IDENTITY", Parameters: map[string]string{"column": column}}
	if spelled := fields.JSON(); spelled != table.Snapshot.Schema.JSON() {
		change.Actions = action.Actions{Metadata: table.Snapshot.Metadata.Clone()}
		change.Actions.Metadata.SchemaString = spelled
	}
	return s.StageRows(ctx, table, change)
}
