package lock

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/sql"
)

// idleCheckInterval is how often a waiter looks whether the holders have become idle.
const idleCheckInterval = idleGrace / 10

// Owner is one connection's locks.
type Owner struct {
	manager *Manager
	// held, oldest first, and waiting are guarded by the manager.
	held    []held
	waiting *waiter
	// idleSince is in nanoseconds of Unix time, and 0 while a statement runs.
	idleSince atomic.Int64
}

type held struct {
	target Target
	mode   sql.LockMode
}

// NewOwner returns an owner of no locks.
func (m *Manager) NewOwner() *Owner { return &Owner{manager: m} }

// Busy says that the owner runs a statement.
func (o *Owner) Busy() { o.idleSince.Store(0) }

// Idle says since when the owner has waited for its client.
func (o *Owner) Idle(since time.Time) { o.idleSince.Store(since.UnixNano()) }

func (o *Owner) isIdle() bool {
	since := o.idleSince.Load()
	return since != 0 && time.Since(time.Unix(0, since)) >= idleGrace
}

// Now is to be called before a statement takes its snapshots.
func (o *Owner) Now() Moment { return Moment(o.manager.now.Load()) }

// IsInUse reports whether others hold a lock on a table.
func (o *Owner) IsInUse(table objectstore.Location) bool {
	o.manager.mu.Lock()
	defer o.manager.mu.Unlock()
	q := o.manager.queues[Target{Table: table}]
	return q != nil && slices.ContainsFunc(q.holders, func(holder claim) bool { return holder.owner != o })
}

// Available reports whether a row can be locked at once, and is as it was at a moment. Any goroutine may call it.
func (o *Owner) Available(r Request, since Moment) bool {
	m := o.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.queues[r.Target].blockers(o.waiterFor(r, 0))) == 0 && !m.changedSince(r.Target, since)
}

// Attempt is the outcome of Try.
type Attempt struct {
	// Blocked, if set, is a request that cannot be granted yet, so that none was.
	Blocked *Request
	// Stale says that what was read at the moment may have changed before it was locked.
	Stale bool
}

// Try takes all the locks or none, for a statement that has read its tables as they were at a moment.
// The timeout is that with which it would wait.
func (o *Owner) Try(requests []Request, since Moment, timeout time.Duration) (attempt Attempt) {
	m := o.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, r := range requests {
		if len(m.queues[r.Target].blockers(o.waiterFor(r, timeout))) > 0 {
			return Attempt{Blocked: &requests[i]}
		}
	}
	for _, r := range requests {
		isNew := m.grant(r.Target, claim{o, r.Mode})
		attempt.Stale = attempt.Stale || m.changedSince(r.Target, since) || isNew && r.Row == 0 && r.Mode.ExcludesWriters()
	}
	return attempt
}

// Await takes the locks as they come free, but none that is to be skipped. With
// a timeout it fails when that is up, and otherwise it never waits in vain.
func (o *Owner) Await(ctx context.Context, requests []Request, timeout time.Duration) error {
	// One order keeps single statements from deadlocking.
	requests = slices.SortedFunc(slices.Values(requests), func(a, b Request) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Row, b.Row))
	})
	limited, cancel := context.WithTimeout(ctx, cmp.Or(timeout, patience))
	defer cancel()
	for _, r := range requests {
		w, err := o.enqueue(r, timeout)
		if err != nil {
			return err
		}
		if w == nil || o.wait(limited, w) {
			continue
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if timeout > 0 {
			return sqlerr.New(sqlerr.LockNotAvailable, "canceling statement due to lock timeout")
		}
		o.manager.mu.Lock()
		o.manager.grant(r.Target, w.claim)
		o.manager.mu.Unlock()
	}
	return nil
}

func (o *Owner) waiterFor(r Request, timeout time.Duration) *waiter {
	return &waiter{claim: claim{o, r.Mode}, target: r.Target, passesIdle: timeout == 0 && r.Wait == sql.Wait}
}

// enqueue returns nil if there is nothing to wait for.
func (o *Owner) enqueue(r Request, timeout time.Duration) (*waiter, error) {
	m := o.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	w := o.waiterFor(r, timeout)
	q := m.queues[r.Target]
	switch {
	case len(q.blockers(w)) == 0, r.Wait == sql.Wait && m.deadlocks(w):
		m.grant(r.Target, w.claim)
		return nil, nil
	case r.Wait == sql.SkipLocked:
		return nil, nil
	case r.Wait == sql.NoWait && r.Row == 0:
		return nil, sqlerr.New(sqlerr.LockNotAvailable, "could not obtain lock on relation %q", r.Name)
	case r.Wait == sql.NoWait:
		return nil, sqlerr.New(sqlerr.LockNotAvailable, "could not obtain lock on row in relation %q", r.Name)
	}
	w.granted = make(chan struct{})
	q.waiters = append(q.waiters, w)
	o.waiting = w
	return w, nil
}

// wait reports whether the lock was granted before the context ended. Either way the waiter has left its queue.
func (o *Owner) wait(ctx context.Context, w *waiter) bool {
	m := o.manager
	ticker := time.NewTicker(idleCheckInterval)
	defer ticker.Stop()
	for {
		select {
		case <-w.granted:
			return true
		case <-ticker.C:
			m.mu.Lock()
			m.admit(w.target)
			m.mu.Unlock()
		case <-ctx.Done():
			return !o.giveUp(w)
		}
	}
}

// giveUp reports false if the lock has been granted meanwhile.
func (o *Owner) giveUp(w *waiter) bool {
	m := o.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	if o.waiting != w {
		return false
	}
	m.queues[w.target].dequeue(w)
	m.admit(w.target)
	return true
}

// Count is the number of locks held, to which Release can return.
func (o *Owner) Count() int {
	o.manager.mu.Lock()
	defer o.manager.mu.Unlock()
	return len(o.held)
}

// Release gives up all but the oldest locks, with their rows unchanged.
func (o *Owner) Release(keep int) { o.release(keep, false) }

// Committed gives up all locks, once the transaction's changes can be seen.
func (o *Owner) Committed() { o.release(0, true) }

func (o *Owner) release(keep int, changed bool) {
	m := o.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	if keep >= len(o.held) {
		return
	}
	m.now.Add(1)
	for _, h := range o.held[keep:] {
		if changed && h.target.Row != 0 && h.mode != sql.Share {
			m.noteChanged(h.target)
		}
		q := m.queues[h.target]
		q.holders = slices.DeleteFunc(q.holders, func(holder claim) bool { return holder == claim{o, h.mode} })
		m.admit(h.target)
	}
	o.held = slices.Clone(o.held[:keep])
}
