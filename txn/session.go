// Package txn is a connection's view of the warehouse, and the way that its changes become durable.
//
// Every name is resolved through a [Session], which lays its uncommitted work over
// the catalog and over each table's latest snapshot. Statements write data files
// as they run, but only stage their actions. Commit turns what was staged into one
// Delta commit for each table and then one catalog entry, which is the commit point of
// the tables that it creates; Rollback deletes the files.
//
// Staged work is immutable, so a savepoint is a copy of one struct. The rows of
// small inserts stay in memory until the table is read or committed. That lets a
// transaction of many inserts, and concurrent transactions of one insert each,
// share a file and a commit.
//
// Temporary tables are Delta tables in a memory store of the session's own.
package txn

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// Manager is what the sessions of one engine share.
type Manager struct {
	catalog *catalog.Catalog

	mu      sync.Mutex
	appends map[appendKey][]*sharedAppend
	turns   map[objectstore.Location]chan struct{}
}

// NewManager returns the manager of a warehouse.
func NewManager(warehouse *catalog.Catalog) *Manager {
	return &Manager{
		catalog: warehouse,
		appends: map[appendKey][]*sharedAppend{}, turns: map[objectstore.Location]chan struct{}{},
	}
}

// Principal is the user as whom names are resolved: the connection's, or a view's owner.
type Principal struct {
	User       string
	Store      objectstore.Store
	SearchPath []string
	// BeforeTemporary counts the schemas of SearchPath that are searched before the temporary one.
	BeforeTemporary int
	// InView says that the names are in a view's query, and not in the statement.
	InView bool
	// Authorize checks a right to a schema, where "" is any place outside all schemas. Nil allows everything.
	Authorize func(schema string, write bool) error
}

// Statement holds the settings under which one statement runs.
type Statement struct {
	Principal
	Isolation Isolation
	ReadOnly  bool
	// MultiTable lets an explicit transaction write to several tables, one commit each.
	MultiTable bool
	// AsOf, unless it is zero, is the instant at which tables are read.
	AsOf         time.Time
	UserMetadata string
	// LockTimeout, unless it is zero, bounds each wait for a table's turn.
	LockTimeout time.Duration
	// App, if set, skips the writes to a table that has recorded this version or a later one.
	App    *delta.AppTransaction
	Notice func(*sqlerr.Error)
	// Zone gives the connection's time zone.
	Zone func() *time.Location
}

// Isolation says which commits of others a statement sees.
type Isolation uint8

// The isolation levels.
const (
	// ReadCommitted shows each statement the latest version of a table.
	ReadCommitted Isolation = iota
	// RepeatableRead pins the catalog, and each table, at its first use.
	RepeatableRead
	// Serializable also fails a write if the table, having been read, was changed by others.
	Serializable
)

// Session is one connection's transactions, one after another. It is for one goroutine at a time.
type Session struct {
	manager   *Manager
	statement Statement
	// binding is set while a binder runs.
	binding *Binding
	// state is the catalog with the staged changes, loaded once for each statement.
	state *catalog.State
	// pinned is the committed catalog as a transaction above READ COMMITTED first saw it.
	pinned *catalog.State
	// opened are the committed snapshots that the statement, or the pinning transaction, uses.
	opened map[objectstore.Location]*delta.Snapshot
	// read are the tables whose rows the statement, or the serializable transaction, has seen.
	read map[objectstore.Location]bool

	// recordsApp says that the statement's next change records Statement.App.
	recordsApp bool
	// named are the relations that the statement has named, and resolved also those that its views have.
	named, resolved []*catalog.Relation

	explicit   bool
	work       work
	savepoints []savepoint
	files      fileList
	outcome    Outcome
	retry      *retry

	temporary temporarySchema
}

// work is what a transaction has staged. Nothing that it points to is changed in place.
type work struct {
	changes   []catalog.Change
	tables    []*staged
	temporary map[string]temporaryRelation
	target    namedTarget
	// restored are the roots of the tables that UNDROP brings back.
	restored []objectstore.Location
	// usedApp says that a write has consulted Statement.App, and skipped that it was left out.
	usedApp, skipped bool
}

type savepoint struct {
	name  string
	work  work
	files int
}

// NewSession returns a session that is between transactions.
func (m *Manager) NewSession() *Session {
	return &Session{manager: m, opened: map[objectstore.Location]*delta.Snapshot{}, read: map[objectstore.Location]bool{}}
}

// StartStatement must precede the binding of each statement. It makes the commits of others visible.
func (s *Session) StartStatement(statement Statement) {
	s.statement = statement
	s.state = nil
	s.named = nil
	s.resolved = nil
	s.recordsApp = false
	if statement.Isolation == ReadCommitted {
		clear(s.opened)
	}
	if statement.Isolation != Serializable {
		clear(s.read)
	}
}

// Principal is the user of the current statement.
func (s *Session) Principal() Principal { return s.statement.Principal }

// Notify sends the client a notice or a warning.
func (s *Session) Notify(notice *sqlerr.Error) {
	if s.statement.Notice != nil {
		s.statement.Notice(notice)
	}
}

// Begin makes the current transaction explicit, so that it no longer commits early.
func (s *Session) Begin() { s.explicit = true }

// Explicit reports whether Begin was called since the last Commit or Rollback.
func (s *Session) Explicit() bool { return s.explicit }

// Changed reports whether the transaction has staged anything for the warehouse.
func (s *Session) Changed() bool { return len(s.work.changes)+len(s.work.tables) > 0 }

// Rollback discards the transaction and deletes the files that it wrote.
func (s *Session) Rollback(ctx context.Context) {
	s.files.discardFrom(ctx, 0)
	s.end()
}

func (s *Session) end() {
	s.explicit, s.savepoints, s.outcome = false, nil, Outcome{}
	s.resetWork()
	clear(s.opened)
	clear(s.read)
}

func (s *Session) resetWork() {
	s.work = work{temporary: s.temporary.committed}
	s.state, s.pinned = nil, nil
}

// Savepoint marks the work so far.
func (s *Session) Savepoint(name string) {
	s.savepoints = append(s.savepoints, savepoint{name, s.work, s.files.count()})
}

// RollbackTo discards the work since a savepoint, which remains.
func (s *Session) RollbackTo(ctx context.Context, name string) error {
	i, err := s.findSavepoint(name)
	if err != nil {
		return err
	}
	s.savepoints = s.savepoints[:i+1]
	s.work, s.state = s.savepoints[i].work, nil
	s.files.discardFrom(ctx, s.savepoints[i].files)
	return nil
}

// Release forgets a savepoint and those after it.
func (s *Session) Release(name string) error {
	i, err := s.findSavepoint(name)
	if err == nil {
		s.savepoints = s.savepoints[:i]
	}
	return err
}

func (s *Session) findSavepoint(name string) (int, error) {
	for i, point := range slices.Backward(s.savepoints) {
		if point.name == name {
			return i, nil
		}
	}
	return 0, sqlerr.New(sqlerr.InvalidSavepoint, "savepoint %q does not exist", name)
}
