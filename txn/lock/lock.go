// Package lock makes the transactions of one engine take turns at rows and tables.
//
// These locks serve fairness alone. They spare a transaction a conflict that waiting avoids, and
// whether it may commit is decided without them. So a wait ends when it stops being worth while:
// when the holder's client is idle, since it may be the waiter's client too; at a deadlock; and
// after a time. The waiter then holds the lock beside the others.
//
// Rows use the modes of tables. A statement that is a transaction of its own takes its rows as
// RowExclusive, which lets such statements share a commit, and keeps transactions out.
package lock

import (
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/sql"
)

const (
	// idleGrace is how long a holder may be idle before its locks stop anybody who could wait.
	idleGrace = time.Second
	// patience bounds a statement's wait for busy holders.
	patience = 10 * time.Second
	// Row locks past these bounds are respected, but not kept.
	maxHeldByOwner = 20_000
	maxTargets     = 200_000
	// changesRemembered is the least number of changed rows that are remembered.
	changesRemembered = 8192
)

// Target is a row of a table, or the table if Row is 0.
type Target struct {
	Table objectstore.Location
	Row   uint64
}

// Request asks for a lock.
type Request struct {
	Target
	Mode sql.LockMode
	Wait sql.LockWait
	// Name is the table's, for errors.
	Name string
}

// conflicts is PostgreSQL's table, with a bit for each mode.
var conflicts = [...]uint8{
	sql.AccessShare:          0b10000000,
	sql.RowShare:             0b11000000,
	sql.RowExclusive:         0b11110000,
	sql.ShareUpdateExclusive: 0b11111000,
	sql.Share:                0b11101100,
	sql.ShareRowExclusive:    0b11111100,
	sql.Exclusive:            0b11111110,
	sql.AccessExclusive:      0b11111111,
}

func conflict(a, b sql.LockMode) bool { return conflicts[a]&(1<<b) != 0 }

// Moment counts the times that locks have been given up.
type Moment uint64

// Manager holds the locks of one engine.
type Manager struct {
	mu     sync.Mutex
	queues map[Target]*queue
	// now is a Moment, which every statement reads.
	now atomic.Uint64
	// changed says when rows were last committed by their holders. It replaces changedEarlier when it is full.
	changed, changedEarlier map[Target]Moment
}

// NewManager returns a manager without locks.
func NewManager() *Manager {
	return &Manager{queues: map[Target]*queue{}, changed: map[Target]Moment{}}
}

// queue has the holders of a target, and those who wait for it in order of arrival.
type queue struct {
	holders []claim
	waiters []*waiter
}

type claim struct {
	owner *Owner
	mode  sql.LockMode
}

type waiter struct {
	claim
	target Target
	// passesIdle says that idle holders do not count.
	passesIdle bool
	granted    chan struct{}
}

// blockers lists the owners that keep a waiter, who need not be in the queue yet, from its lock.
func (q *queue) blockers(w *waiter) (owners []*Owner) {
	if q == nil {
		return nil
	}
	upgrades := false
	for _, holder := range q.holders {
		switch {
		case holder == w.claim:
			return nil
		case holder.owner == w.owner:
			upgrades = true
		case conflict(holder.mode, w.mode) && (!w.passesIdle || !holder.owner.isIdle()):
			owners = append(owners, holder.owner)
		}
	}
	for _, earlier := range q.waiters {
		if earlier == w || upgrades {
			break
		}
		if conflict(earlier.mode, w.mode) {
			owners = append(owners, earlier.owner)
		}
	}
	return owners
}

// grant reports whether the lock is new to its owner.
func (m *Manager) grant(target Target, c claim) bool {
	q := m.queues[target]
	if q != nil && slices.Contains(q.holders, c) || target.Row != 0 && (len(c.owner.held) >= maxHeldByOwner || len(m.queues) >= maxTargets) {
		return false
	}
	if q == nil {
		q = &queue{}
		m.queues[target] = q
	}
	q.holders = append(q.holders, c)
	c.owner.held = append(c.owner.held, held{target, c.mode})
	return true
}

// admit grants a target to the waiters that can have it, and forgets a queue that is empty.
func (m *Manager) admit(target Target) {
	q := m.queues[target]
	if q == nil {
		return
	}
	for _, w := range slices.Clone(q.waiters) {
		if len(q.blockers(w)) == 0 {
			m.grant(target, w.claim)
			q.dequeue(w)
			close(w.granted)
		}
	}
	if len(q.holders)+len(q.waiters) == 0 {
		delete(m.queues, target)
	}
}

func (q *queue) dequeue(w *waiter) {
	q.waiters = slices.DeleteFunc(q.waiters, func(other *waiter) bool { return other == w })
	w.owner.waiting = nil
}

// deadlocks reports whether a waiter would, through others, wait for its own owner.
func (m *Manager) deadlocks(w *waiter) bool {
	seen := map[*Owner]bool{}
	for pending := m.queues[w.target].blockers(w); len(pending) > 0; pending = pending[1:] {
		owner := pending[0]
		if owner == w.owner {
			return true
		}
		if !seen[owner] && owner.waiting != nil {
			pending = append(pending, m.queues[owner.waiting.target].blockers(owner.waiting)...)
		}
		seen[owner] = true
	}
	return false
}

func (m *Manager) noteChanged(target Target) {
	if len(m.changed) >= changesRemembered {
		m.changedEarlier = m.changed
		m.changed = map[Target]Moment{}
	}
	m.changed[target] = Moment(m.now.Load())
}

func (m *Manager) changedSince(target Target, since Moment) bool {
	return Moment(m.now.Load()) > since && max(m.changed[target], m.changedEarlier[target]) > since
}
