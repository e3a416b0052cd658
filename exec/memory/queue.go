package memory

import (
	"context"
	"math"
	"slices"
	"sort"
	"sync/atomic"
	"time"
)

// A query is large once it expects to read, or holds, more than a small part of
// the limit. It then needs a seat, because its workers have buffers that no
// reservation counts, and because too many queries would each spill in crumbs.
const (
	// bytesPerWorker is how much of the limit each worker of a seated query stands for.
	bytesPerWorker = 128 << 20
	// largeDivisor gives the part of the limit that a query may read or hold without a seat.
	largeDivisor = 32
	// alwaysSmall is what it may hold however many queries there are.
	alwaysSmall = 256 << 10
	// A query that is smaller than all seated ones by passingFactor may take one of as many seats again.
	passingFactor = 16
	// A query is queued as if it had come later by queueDelayPerMB for each megabyte of its size.
	queueDelayPerMB = 100 * time.Millisecond
	// idleClient is how long a query keeps its seat while its client takes no rows.
	idleClient = time.Second
)

// turn is a query's place in its pool's queue.
type turn struct {
	ctx      context.Context
	weight   int64
	expected atomic.Int64
	seated   atomic.Bool
	// delivering is since when the query has waited for its client, or 0.
	delivering atomic.Int64
	// unseated says that it lost its seat meanwhile.
	unseated atomic.Bool

	// These are under the pool's lock.
	due    time.Time
	called chan struct{} // closed when the query is seated; nil unless it waits
}

// NewQuery opens the account of a query, also on a nil pool. It waits in the
// queue when it turns out to be large, until it is seated or ctx ends.
func (p *Pool) NewQuery(ctx context.Context, workers int) *Account {
	if p == nil {
		return p.NewAccount()
	}
	p.queries.Add(1)
	return &Account{pool: p, turn: &turn{ctx: ctx, weight: min(int64(workers)*bytesPerWorker, p.limit)}}
}

// Queued returns how many queries wait for a seat.
func (p *Pool) Queued() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.waiting)
}

// Expect announces stored bytes that the query is about to read.
func (a *Account) Expect(bytes int64) error {
	if a.turn == nil || a.turn.expected.Add(bytes) <= max(a.pool.limit/largeDivisor, alwaysSmall) {
		return nil
	}
	return a.sit()
}

// admit seats a query that is large with so many more bytes. Together, the others hold an eighth of the pool at most.
func (a *Account) admit(bytes int64) error {
	if a.turn == nil || a.held.Load()+bytes <= max(a.pool.limit/max(largeDivisor, 8*a.pool.queries.Load()), alwaysSmall) {
		return nil
	}
	return a.sit()
}

// Deliver calls a function that hands rows to the client. If the client is idle,
// as that of an open cursor may be for ever, the query loses its seat and queues again.
func (a *Account) Deliver(send func() error) error {
	if a.turn == nil {
		return send()
	}
	a.turn.delivering.Store(time.Now().UnixNano())
	err := send()
	a.turn.delivering.Store(0)
	if err != nil || !a.turn.unseated.Swap(false) {
		return err
	}
	return a.sit()
}

func (a *Account) size() int64 { return max(a.turn.expected.Load(), a.held.Load(), alwaysSmall) }

func (a *Account) sit() error {
	if a.turn.seated.Load() {
		return nil
	}
	for called := a.enqueue(); called != nil; {
		select {
		case <-called:
			return nil
		case <-time.After(idleClient):
			a.pool.unseatIdle()
		case <-a.turn.ctx.Done():
			return context.Cause(a.turn.ctx)
		}
	}
	return nil
}

func (p *Pool) unseatIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	seats := len(p.seated)
	deadline := time.Now().Add(-idleClient).UnixNano()
	p.seated = slices.DeleteFunc(p.seated, func(a *Account) bool {
		if since := a.turn.delivering.Load(); since == 0 || since > deadline {
			return false
		}
		a.turn.seated.Store(false)
		a.turn.unseated.Store(true)
		return true
	})
	if len(p.seated) < seats {
		p.callNext()
	}
}

// enqueue returns what to wait for, or nil if the query is seated.
func (a *Account) enqueue() <-chan struct{} {
	p, t := a.pool, a.turn
	p.mu.Lock()
	defer p.mu.Unlock()
	if !t.seated.Load() && t.called == nil {
		t.due = time.Now().Add(time.Duration(a.size()>>20) * queueDelayPerMB)
		t.called = make(chan struct{})
		place := sort.Search(len(p.waiting), func(i int) bool { return p.waiting[i].turn.due.After(t.due) })
		p.waiting = slices.Insert(p.waiting, place, a)
		p.callNext()
	}
	return t.called
}

// leave gives up the query's seat, or its place in the queue.
func (a *Account) leave() {
	p := a.pool
	isOwn := func(other *Account) bool { return other == a }
	p.mu.Lock()
	defer p.mu.Unlock()
	if a.turn.seated.Swap(false) || a.turn.called != nil {
		p.seated = slices.DeleteFunc(p.seated, isOwn)
		p.waiting = slices.DeleteFunc(p.waiting, isOwn)
		p.callNext()
	}
}

// callNext seats the queries at the head of the queue that fit, and those that may pass.
func (p *Pool) callNext() {
	taken, smallest := int64(0), int64(math.MaxInt64)
	for _, a := range p.seated {
		taken += a.turn.weight
		smallest = min(smallest, a.size())
	}
	atHead := true
	p.waiting = slices.DeleteFunc(p.waiting, func(a *Account) bool {
		t := a.turn
		atHead = atHead && taken+t.weight <= p.limit
		if passes := a.size() <= smallest/passingFactor && taken+t.weight <= 2*p.limit; !atHead && !passes {
			return false
		}
		taken += t.weight
		smallest = min(smallest, a.size())
		p.seated = append(p.seated, a)
		t.seated.Store(true)
		close(t.called)
		t.called = nil
		return true
	})
	p.seats.Store(int64(len(p.seated)))
}
