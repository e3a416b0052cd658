package engine

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/engine/settings"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
	"github.com/deltasql/deltasql/txn/lock"
)

// maxLockedRows is how many rows of one table a statement locks in memory. A write of more locks none.
const maxLockedRows = 10_000

// errOvertaken ends an attempt at a statement that read what another transaction has locked, or has just changed.
var errOvertaken = errors.New("the statement is to run again")

// statementLocks is what a statement turns out to lock, which is known only when it has run.
//
// A lock has two parts. The promise is that the transaction cannot commit if what it locked has changed:
// that is made part of the statement's answer, and a change to its tables leads to a replay. The
// other part is the lock in memory, which keeps this engine's other transactions from making that change.
type statementLocks struct {
	tables []lock.Request
	rows   []*lockedRows
	// promised says that the commit depends on what digest stands for.
	promised bool
	digest   uint64
}

// lockedRows are those of one table.
type lockedRows struct {
	relation *catalog.Relation
	// request lacks only the row.
	request lock.Request
	// explicit says that a locking clause asked for them, and not a write.
	explicit bool

	mu      sync.Mutex
	rows    []planner.LockedRow
	tooMany bool
}

func (e *entry) ownLocks() *statementLocks {
	if e.locks == nil {
		e.locks = &statementLocks{}
	}
	return e.locks
}

// locksRows judges a statement that has been bound. Its entry is nil if it is only being described.
func (e *entry) locksRows() bool { return e != nil && e.locks != nil }

func (l *statementLocks) addRows(relation *catalog.Relation, mode sql.LockMode, wait sql.LockWait) *lockedRows {
	rows := &lockedRows{relation: relation, request: requestFor(relation, mode, wait)}
	l.rows = append(l.rows, rows)
	return rows
}

func (l *statementLocks) promise(digest uint64) {
	l.promised = true
	l.digest += digest
}

// add reports whether there is room for more. Workers call it.
func (r *lockedRows) add(row planner.LockedRow) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.tooMany = len(r.rows) == maxCheckedRows || len(r.rows) == maxLockedRows && !r.explicit
	if !r.tooMany {
		r.rows = append(r.rows, row)
	}
	return !r.tooMany
}

func rowRequest(request lock.Request, row planner.LockedRow) lock.Request {
	request.Row = row.Key | 1 // 0 is the table
	return request
}

func (l *statementLocks) requests() []lock.Request {
	requests := l.tables
	for _, table := range l.rows {
		if table.tooMany && !table.explicit {
			continue
		}
		for _, row := range table.rows[:min(len(table.rows), maxLockedRows)] {
			requests = append(requests, rowRequest(table.request, row))
		}
	}
	return requests
}

// settleLocks follows a statement's run, and precedes its answer.
func (s *Session) settleLocks(ctx context.Context, b *bound, e *entry) error {
	locks := e.ownLocks()
	e.locks = nil
	if !s.replaying {
		if !b.unrepeatable {
			s.lockWritten(locks)
		}
		if err := s.acquire(ctx, e, locks.requests(), !b.unrepeatable); err != nil {
			return err
		}
	}
	e.noteLocked(locks)
	if !locks.promised || s.transaction.alone && !s.txn.Changed() {
		return nil
	}
	s.txn.ValidateReads()
	if e.autocommit {
		return nil
	}
	return s.requireLocked(ctx, locks, b.env.Exec)
}

// lockWritten asks for the lock that every write takes on its table, so that writes and LOCK TABLE wait for each other.
func (s *Session) lockWritten(locks *statementLocks) {
	for _, relation := range s.txn.Resolved() {
		if relation.View == nil && s.txn.HasStaged(relation.Location) && !txn.IsTemporary(relation) {
			locks.tables = append(locks.tables, requestFor(relation, sql.RowExclusive, sql.Wait))
		}
	}
}

// noteLocked makes what a statement has locked a part of its answer.
func (e *entry) noteLocked(locks *statementLocks) {
	var contents []uint64
	for _, table := range locks.rows {
		if !table.explicit {
			continue
		}
		for _, row := range table.rows {
			contents = append(contents, row.Content)
			locks.promise(row.Content)
		}
		if table.tooMany {
			e.journal.lose()
		}
	}
	e.answer.locked += locks.digest
	if contents != nil && e.journal.spend(len(contents)*fingerprintBytes, 0) {
		slices.Sort(contents)
		e.locked = contents
	}
}

// acquire takes a statement's locks. If it cannot have them at once, and running it again would
// do any good, it returns errOvertaken and leaves the waiting to [Session.catchUp].
func (s *Session) acquire(ctx context.Context, e *entry, requests []lock.Request, repeatable bool) error {
	if len(requests) == 0 {
		return nil
	}
	timeout := s.settings.Duration(settings.LockTimeout)
	attempt := s.locks.Try(requests, s.bound.moment, timeout)
	// An autocommit runs again by itself if its rows have changed.
	if attempt.Blocked == nil && (!attempt.Stale || e.autocommit) {
		return nil
	}
	skips := attempt.Blocked != nil && attempt.Blocked.Wait == sql.SkipLocked
	if e.mayRerun && repeatable && !e.sent && (skips || s.maySeeNewer()) {
		e.overtaken = true
		if !skips {
			e.awaited = requests
		}
		return errOvertaken
	}
	if e.autocommit {
		return nil // It may be running in the turn for which the holder's commit waits.
	}
	return s.locks.Await(ctx, requests, timeout)
}

// maySeeNewer reports whether the next statement may see the commits that have come since the last.
func (s *Session) maySeeNewer() bool {
	return s.isolation() == txn.ReadCommitted || !s.transaction.hasSeen && s.transaction.journal.canReplay()
}

func (s *Session) isolation() txn.Isolation {
	return isolationLevels[s.settings.Text(settings.Isolation)]
}

// catchUp waits for the locks of a statement that was overtaken, so that it can run again on what their holders left.
func (s *Session) catchUp(ctx context.Context, e *entry) error {
	s.bound.prepared = nil
	if err := s.locks.Await(ctx, e.awaited, s.settings.Duration(settings.LockTimeout)); err != nil {
		return err
	}
	if e.autocommit || s.isolation() == txn.ReadCommitted || !s.maySeeNewer() {
		return nil
	}
	return s.redo(ctx, sqlerr.New(sqlerr.SerializationFailure, "could not serialize access due to concurrent update"))
}
