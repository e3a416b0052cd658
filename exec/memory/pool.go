// Package memory shares one budget of bytes among all running queries.
//
// An operator holds a Reservation and asks it before it grows. One that can
// spill asks with TryGrow, which refuses once two thirds of the pool are taken;
// the remaining third is kept for Grow, the request of an operator that has no
// other way forward. So long queries that spill cannot starve a short one, and
// there is always room to read spilled data back.
//
// Only a few large queries run at a time, and the others queue: see queue.go.
//
// The package is not a supported API.
package memory

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// patience is how long Grow waits while no other query runs or releases memory.
const patience = 2 * time.Second

// Pool is a budget of bytes. A nil *Pool has no limit.
type Pool struct {
	limit int64

	mu       sync.Mutex
	used     int64
	released chan struct{} // closed at the next release; nil while nobody waits
	// seated are the large queries that may run, and waiting those that may not yet, in order.
	seated, waiting []*Account

	// queries counts the open accounts of queries, and seats is the length of seated.
	queries, seats atomic.Int64
}

// NewPool returns a pool of limit bytes.
func NewPool(limit int64) *Pool { return &Pool{limit: limit} }

// Limit returns the size of the pool, or 0 if it has none.
func (p *Pool) Limit() int64 {
	if p == nil {
		return 0
	}
	return p.limit
}

// Used returns the bytes reserved by all queries.
func (p *Pool) Used() int64 {
	if p == nil {
		return 0
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.used
}

// take reserves bytes unless that passes ceiling. On refusal it returns a
// channel that is closed when trying again makes sense.
func (p *Pool) take(bytes, ceiling int64) (retry <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.used+bytes <= ceiling {
		p.used += bytes
		return nil
	}
	if p.released == nil {
		p.released = make(chan struct{})
	}
	return p.released
}

func (p *Pool) give(bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.used -= bytes
	if p.released != nil {
		close(p.released)
		p.released = nil
	}
}

// Account is one query's share of a pool. Closing it returns whatever its
// reservations still hold, so a failed query leaks nothing.
type Account struct {
	pool *Pool
	held atomic.Int64
	// turn is nil for an account that never queues.
	turn *turn
	// starved counts the workers that wait in Grow.
	starved atomic.Int32
	failed  bool // under the pool's lock
}

// NewAccount opens an account that never queues, also on a nil pool. It is for
// work that a running query feeds, and that must not wait for that query.
func (p *Pool) NewAccount() *Account { return &Account{pool: p} }

// Limit returns the size of the account's pool, or 0 if it has none.
func (a *Account) Limit() int64 { return a.pool.Limit() }

// Share is the limit divided among the large queries that are running, or 0 if there is no limit.
func (a *Account) Share() int64 {
	if a.pool == nil {
		return 0
	}
	return a.pool.limit / max(a.pool.seats.Load(), 1)
}

// Close returns everything. The account's reservations must not be used afterwards.
func (a *Account) Close() {
	if held := a.held.Swap(0); held != 0 {
		a.pool.give(held)
	}
	if a.turn != nil {
		a.leave()
		a.pool.queries.Add(-1)
	}
}

// Reserve starts an empty reservation. Errors name the purpose, such as "a sort".
func (a *Account) Reserve(purpose string) *Reservation {
	return &Reservation{account: a, purpose: purpose}
}

// Reservation counts the bytes of one data structure. It is safe for concurrent use.
type Reservation struct {
	account *Account
	purpose string
	size    atomic.Int64
}

// Size returns the bytes held.
func (r *Reservation) Size() int64 { return r.size.Load() }

// TryGrow adds bytes if memory is plentiful. When it refuses, the caller spills.
// It waits in the queue if the bytes make its query a large one.
func (r *Reservation) TryGrow(bytes int64) bool {
	if pool := r.account.pool; pool != nil && (r.account.admit(bytes) != nil || pool.take(bytes, r.ceiling(bytes)) != nil) {
		return false
	}
	r.record(bytes)
	return true
}

// ceiling is how full the pool may be after bytes that could be spilled instead.
func (r *Reservation) ceiling(bytes int64) int64 {
	limit := r.account.Limit()
	share := r.account.Share()
	switch {
	case r.Size()+bytes <= share/16:
		// Spilling a small structure would cost much and free little.
		return limit / 8 * 7
	case r.account.held.Load()+bytes <= share/3*2:
		return limit / 3 * 2
	}
	return limit / 3
}

// Grow adds bytes that the caller cannot do without. It waits while other queries
// are running or giving memory back, and otherwise fails with SQLSTATE 53200.
func (r *Reservation) Grow(ctx context.Context, bytes int64) error {
	if r.account.pool != nil {
		if err := r.account.admit(bytes); err != nil {
			return err
		}
		if err := r.await(ctx, bytes); err != nil {
			return err
		}
	}
	r.record(bytes)
	return nil
}

func (r *Reservation) await(ctx context.Context, bytes int64) error {
	a := r.account
	retry := a.pool.take(bytes, a.pool.limit)
	if retry == nil {
		return nil
	}
	a.starved.Add(1)
	defer a.starved.Add(-1)
	for ; retry != nil; retry = a.pool.take(bytes, a.pool.limit) {
		if a.held.Load()+bytes > a.pool.limit {
			return r.exhausted(bytes)
		}
		select {
		case <-retry:
		case <-time.After(patience):
			if a.givesUp(retry) {
				return r.exhausted(bytes)
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// givesUp reports whether nothing was released, and no large query is on its way to that.
// One that gives up is, so of several that wait for each other only the first fails.
func (a *Account) givesUp(retry <-chan struct{}) bool {
	if a.turn == nil {
		return true // The query that seems to run may be the one that waits here.
	}
	a.pool.unseatIdle()
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	a.failed = a.pool.released == retry && !slices.ContainsFunc(a.pool.seated, func(other *Account) bool {
		return other != a && (other.failed || other.starved.Load() == 0)
	})
	return a.failed
}

// GrowTo is Grow for a structure that knows its total size and has one owner.
func (r *Reservation) GrowTo(ctx context.Context, total int64) error {
	if missing := total - r.Size(); missing > 0 {
		return r.Grow(ctx, missing)
	}
	return nil
}

// Shrink gives bytes back.
func (r *Reservation) Shrink(bytes int64) {
	r.record(-bytes)
	if pool := r.account.pool; pool != nil && bytes != 0 {
		pool.give(bytes)
	}
}

// Release gives everything back. The reservation may grow again.
func (r *Reservation) Release() { r.Shrink(r.Size()) }

func (r *Reservation) record(bytes int64) {
	r.size.Add(bytes)
	if r.account.pool != nil {
		r.account.held.Add(bytes)
	}
}

func (r *Reservation) exhausted(bytes int64) error {
	return sqlerr.New(sqlerr.OutOfMemory, "out of memory: %s needs %d bytes, which the limit of %d bytes has no room for",
		r.purpose, r.Size()+bytes, r.account.Limit()).WithHint("Raise --memory-limit, or run fewer queries at once.")
}
