package txn

import (
	"context"
	"errors"
	"slices"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
)

// Table is a table that a statement is about to change.
type Table struct {
	*catalog.Relation
	// Snapshot includes the transaction's own changes.
	Snapshot *delta.Snapshot
}

// ReadVersion opens a committed version of a table, even if the table has been dropped since the statement began.
func (s *Session) ReadVersion(ctx context.Context, who Principal, relation *catalog.Relation, read catalog.Read) (*delta.Snapshot, error) {
	if IsTemporary(relation) {
		return read(ctx, s.temporary.table(relation.Location))
	}
	asClient := func(ctx context.Context, log *delta.Table) (*delta.Snapshot, error) {
		return read(ctx, s.asClient(log))
	}
	if s.IsUncommitted(relation.Location) {
		return nil, sqlerr.New(sqlerr.ActiveSQLTransaction, "table %q has no versions until the transaction that creates it commits", relation.Name.Name)
	}
	if IsPath(relation) {
		return asClient(ctx, s.Catalog().Log(who.Store, relation.Location))
	}
	state, err := s.State(ctx)
	if err != nil {
		return nil, err
	}
	return s.Catalog().Open(ctx, who.Store, state, relation, asClient)
}

func (s *Session) asClient(log *delta.Table) *delta.Table {
	log.Client = delta.Client{Zone: s.statement.Zone, Warn: s.statement.Notice}
	return log
}

// NewTable returns a table that does not exist yet.
func (s *Session) NewTable(relation *catalog.Relation) *Table {
	if IsTemporary(relation) {
		return &Table{relation, s.temporary.table(relation.Location).Empty()}
	}
	return &Table{relation, s.asClient(s.Catalog().Log(s.Principal().Store, relation.Location)).Empty()}
}

// Read returns a resolved table as a query sees it.
func (s *Session) Read(ctx context.Context, who Principal, relation *catalog.Relation) (*delta.Snapshot, error) {
	if err := checkIsTable(relation); err != nil {
		return nil, err
	}
	if !s.statement.AsOf.IsZero() && !IsTemporary(relation) {
		return s.ReadVersion(ctx, who, relation, func(ctx context.Context, log *delta.Table) (*delta.Snapshot, error) {
			return log.AtOrBefore(ctx, s.statement.AsOf)
		})
	}
	s.read[relation.Location] = true
	return s.current(ctx, who, relation, true)
}

func checkIsTable(relation *catalog.Relation) error {
	if relation.View != nil {
		return sqlerr.New(sqlerr.WrongObjectType, "%q is not a table", relation.Name.Name)
	}
	return nil
}

// ForWrite resolves a table that the statement changes. Before writing to it, call BeginWrite.
func (s *Session) ForWrite(ctx context.Context, name sql.TableName) (*Table, error) {
	return s.resolveTarget(ctx, name, true)
}

// ForAppend is ForWrite for a statement that looks at the table's definition but not at its files.
func (s *Session) ForAppend(ctx context.Context, name sql.TableName) (*Table, error) {
	return s.resolveTarget(ctx, name, false)
}

func (s *Session) resolveTarget(ctx context.Context, name sql.TableName, withRows bool) (*Table, error) {
	relation := s.recallTarget(name)
	if relation == nil {
		var err error
		if relation, err = s.Resolve(ctx, s.Principal(), name); err != nil {
			return nil, err
		}
		name.Pos = 0
		s.work.target = namedTarget{name, s.statement.SearchPath, len(s.work.changes), relation}
	}
	table, err := s.open(ctx, relation, withRows)
	if err != nil {
		return nil, err
	}
	return table, table.Snapshot.CheckWritable()
}

// namedTarget is the table that a name was last resolved to for writing, and what that depended on.
type namedTarget struct {
	name           sql.TableName
	searchPath     []string
	catalogChanges int
	relation       *catalog.Relation
}

// recallTarget spares a run of writes to one table a look at the catalog for each. As under
// PostgreSQL's lock, what others do to the name does not count once the table is written to.
func (s *Session) recallTarget(name sql.TableName) *catalog.Relation {
	name.Pos = 0
	last := s.work.target
	_, shadowed := s.work.temporary[name.Name]
	if last.relation == nil || last.name != name || shadowed || IsTemporary(last.relation) || !s.HasStaged(last.relation.Location) ||
		last.catalogChanges != len(s.work.changes) || !slices.Equal(last.searchPath, s.statement.SearchPath) {
		return nil
	}
	return last.relation
}

// ForCreate returns a table that may not exist yet, in which case its snapshot is empty.
func (s *Session) ForCreate(ctx context.Context, relation *catalog.Relation) (*Table, error) {
	table, err := s.open(ctx, relation, true)
	if errors.Is(err, delta.ErrNoTable) {
		return s.NewTable(relation), nil
	}
	return table, err
}

func (s *Session) open(ctx context.Context, relation *catalog.Relation, withRows bool) (*Table, error) {
	if err := checkIsTable(relation); err != nil {
		return nil, err
	}
	if err := s.CheckMayChange(ctx, relation); err != nil {
		return nil, err
	}
	if err := s.awaitTurn(ctx, relation.Location); err != nil {
		return nil, err
	}
	first := !s.HasStaged(relation.Location)
	if first && !IsPath(relation) {
		if err := s.Settle(ctx, relation); err != nil {
			return nil, err
		}
	}
	snapshot, err := s.current(ctx, s.Principal(), relation, withRows)
	switch {
	case err != nil:
	case !snapshot.Table.InPlace() || snapshot.Table.Root != relation.Location:
		err = lostName(relation)
	case first && withRows:
		err = s.checkStillNamed(ctx, relation)
	}
	return &Table{relation, snapshot}, err
}

// Definition returns a table for the sake of its metadata: the snapshot may lack staged rows.
func (s *Session) Definition(ctx context.Context, relation *catalog.Relation) (*delta.Snapshot, error) {
	if table := s.stagedAt(relation.Location); table != nil {
		return table.view, nil
	}
	return s.committed(ctx, s.Principal(), relation)
}

func (s *Session) current(ctx context.Context, who Principal, relation *catalog.Relation, withRows bool) (*delta.Snapshot, error) {
	if !withRows {
		return s.Definition(ctx, relation)
	}
	table := s.stagedAt(relation.Location)
	if table == nil {
		return s.committed(ctx, who, relation)
	}
	if table.appendsOnly() {
		latest, err := s.committed(ctx, who, relation)
		if err != nil {
			return nil, err
		}
		if table, err = table.rebased(latest); err != nil {
			return nil, err
		}
	}
	if table.pending == nil {
		s.put(table)
	} else if err := s.perform(ctx, func(ctx context.Context) error { return s.flush(ctx, table) }); err != nil {
		return nil, err
	}
	return s.stagedAt(relation.Location).view, nil
}

func (s *Session) flush(ctx context.Context, table *staged) error {
	table, err := table.flushed(ctx, s.files.tracker(table.base))
	if err == nil {
		s.put(table)
	}
	return err
}

func (s *Session) committed(ctx context.Context, who Principal, relation *catalog.Relation) (*delta.Snapshot, error) {
	if snapshot := s.opened[relation.Location]; snapshot != nil {
		return snapshot, nil
	}
	snapshot, err := s.ReadVersion(ctx, who, relation, catalog.Latest)
	if err == nil {
		s.opened[relation.Location] = snapshot
	}
	return snapshot, err
}
