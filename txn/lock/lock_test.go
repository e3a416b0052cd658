package lock

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltasql/deltasql/sql"
)

func row(n uint64, mode sql.LockMode) []Request {
	return []Request{{Target: Target{Row: n}, Mode: mode}}
}

func TestConflictsAreMutual(t *testing.T) {
	for a := range sql.AccessExclusive + 1 {
		for b := range a {
			if conflict(a, b) != conflict(b, a) {
				t.Errorf("%s and %s", a, b)
			}
		}
		if a.ExcludesWriters() != conflict(a, sql.RowExclusive) {
			t.Errorf("%s and a write", a)
		}
	}
}

func TestWaitersAreServedInTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewManager()
		holder := m.NewOwner()
		holder.Try(row(1, sql.Share), 0, 0)
		served := make(chan sql.LockMode, 2)
		for _, mode := range []sql.LockMode{sql.Exclusive, sql.Share} {
			go func() {
				waiter := m.NewOwner()
				if err := waiter.Await(t.Context(), row(1, mode), time.Hour); err != nil {
					t.Error(err)
				}
				served <- mode
				waiter.Committed()
			}()
			synctest.Wait()
		}
		holder.Release(0)
		if first, second := <-served, <-served; first != sql.Exclusive || second != sql.Share {
			t.Errorf("%s came before %s", first, second)
		}
		synctest.Wait()
		if len(m.queues) > 0 {
			t.Errorf("%d queues are left", len(m.queues))
		}
	})
}

func TestABusyHolderIsNotAwaitedForEver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := NewManager()
		m.NewOwner().Try(row(1, sql.Exclusive), 0, 0)
		waiter := m.NewOwner()
		if err := waiter.Await(t.Context(), row(1, sql.Exclusive), 0); err != nil || waiter.Count() != 1 {
			t.Errorf("got %v, and %d locks", err, waiter.Count())
		}
	})
}

func TestMemoryIsBounded(t *testing.T) {
	m := NewManager()
	owner := m.NewOwner()
	for n := range uint64(2 * maxHeldByOwner) {
		owner.Try(row(n+1, sql.Exclusive), 0, 0)
	}
	if owner.Count() != maxHeldByOwner {
		t.Errorf("%d locks are held", owner.Count())
	}
	owner.Committed()
	if remembered := len(m.changed) + len(m.changedEarlier); len(m.queues) > 0 || remembered > 2*changesRemembered {
		t.Errorf("%d queues and %d changes are left", len(m.queues), remembered)
	}
}
