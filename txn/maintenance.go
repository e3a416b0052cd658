package txn

import (
	"context"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Maintenance is work on a table that changes none of its rows. It commits by itself,
// since one Delta commit cannot both move rows and change them and stay true to its readers.
type Maintenance struct {
	// Snapshot is the table's latest version.
	Snapshot *delta.Snapshot

	session *Session
	table   *catalog.Relation
	files   fileList
}

// BeginMaintenance commits an implicit transaction's earlier statements, and refuses a table
// that an explicit one has changed. Call End when done, whatever happened.
func (s *Session) BeginMaintenance(ctx context.Context, table *Table, verb string) (*Maintenance, error) {
	if s.stagedAt(table.Location) != nil {
		if s.explicit {
			return nil, sqlerr.New(sqlerr.ActiveSQLTransaction, "%s cannot run in a transaction that has changed table %q", verb, table.Name.Name).
				WithHint("Commit first.")
		}
		if err := s.commitWork(ctx); err != nil {
			return nil, err
		}
	}
	m := &Maintenance{session: s, table: table.Relation, Snapshot: table.Snapshot}
	return m, m.Refresh(ctx)
}

// Refresh moves Snapshot to the latest version.
func (m *Maintenance) Refresh(ctx context.Context) error {
	latest, err := m.Snapshot.Table.Latest(ctx)
	if err != nil {
		return err
	}
	if latest.Metadata.ID != m.Snapshot.Metadata.ID {
		return lostName(m.table)
	}
	m.Snapshot = latest
	return latest.CheckWritable()
}

// Tracker returns the tracker for the files that the work writes.
func (m *Maintenance) Tracker() Tracker { return m.files.tracker(m.Snapshot) }

// Commit makes a change that was computed from Snapshot the table's next version.
func (m *Maintenance) Commit(ctx context.Context, change delta.Transaction) error {
	s, root := m.session, m.Snapshot.Table.Root
	change.Operation.User = s.statement.User
	change.Operation.UserMetadata = s.statement.UserMetadata
	committed, err := m.Snapshot.Commit(ctx, change)
	if mayBeCommitted(err) {
		m.files.keep(root, change.Actions)
	}
	if err != nil {
		s.retry.lostAt(root)
		return err
	}
	if !s.explicit {
		delete(s.opened, root)
	}
	s.noteCommitted(m.table.Name.Name, IsTemporary(m.table), committed)
	return nil
}

// End deletes the files that were written but not committed.
func (m *Maintenance) End(ctx context.Context) { m.files.discardFrom(ctx, 0) }
