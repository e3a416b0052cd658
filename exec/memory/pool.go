// Package memory shares one budget of bytes among all running queries.
//
// An operator holds a Reservation and asks it before it grows. One that can
// spill asks with TryGrow, which refuses once two thirds of the pool are taken;
// the remaining third is kept for Grow, the request of an operator that has no
// other way forward. So long queries that spill cannot starve a short one, and
// there is always room to read spilled data back.
//
// The package is not a supported API.
package memory

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// patience is how long Grow waits without any query releasing memory.
const patience = 2 * time.Second

// Pool is a budget of bytes. A nil *Pool has no limit.
type Pool struct {
	limit int64

	mu       sync.Mutex
	used     int64
	released chan struct{} // closed at the next release; nil while nobody waits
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
}

// NewAccount opens an account, also on a nil pool.
func (p *Pool) NewAccount() *Account { return &Account{pool: p} }

// Limit returns the size of the account's pool, or 0 if it has none.
func (a *Account) Limit() int64 { return a.pool.Limit() }

// Close returns everything. The account's reservations must not be used afterwards.
func (a *Account) Close() {
	if held := a.held.Swap(0); held != 0 {
		a.pool.give(held)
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
func (r *Reservation) TryGrow(bytes int64) bool {
	if pool := r.account.pool; pool != nil {
		ceiling := pool.limit / 3 * 2
		if r.Size()+bytes <= pool.limit/16 {
			// Spilling a small structure would cost much and free little.
			ceiling = pool.limit / 8 * 7
		}
		if pool.take(bytes, ceiling) != nil {
			return false
		}
	}
	r.record(bytes)
	return true
}

// Grow adds bytes that the caller cannot do without. It waits while other
// queries are giving memory back, and otherwise fails with SQLSTATE 53200.
func (r *Reservation) Grow(ctx context.Context, bytes int64) error {
	for pool := r.account.pool; pool != nil; {
		retry := pool.take(bytes, pool.limit)
		if retry == nil {
			break
		}
		if r.account.held.Load()+bytes > pool.limit {
			return r.exhausted(bytes)
		}
		select {
		case <-retry:
		case <-time.After(patience):
			return r.exhausted(bytes)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	r.record(bytes)
	return nil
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
