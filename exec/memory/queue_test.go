package memory

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// twoSeats is the limit under which two queries of one worker run at a time.
const twoSeats = 2 * bytesPerWorker

// arrival is a query that has announced a scan.
type arrival struct {
	*Account
	outcome chan error
}

func arrive(ctx context.Context, pool *Pool, bytes int64) arrival {
	a := arrival{pool.NewQuery(ctx, 1), make(chan error, 1)}
	go func() { a.outcome <- a.Expect(bytes) }()
	synctest.Wait()
	return a
}

func (a arrival) runs() bool {
	synctest.Wait()
	return len(a.outcome) > 0
}

func TestLargeQueriesQueueAndShortOnesPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(twoSeats)
		ctx := t.Context()
		first, second := arrive(ctx, pool, 1<<30), arrive(ctx, pool, 1<<30)
		longer, shorter := arrive(ctx, pool, 1<<30), arrive(ctx, pool, 1<<29)
		if !first.runs() || !second.runs() || pool.Queued() != 2 {
			t.Fatalf("%d queries wait, want the last two", pool.Queued())
		}
		small, medium := arrive(ctx, pool, 1<<20), arrive(ctx, pool, 1<<25)
		if !small.runs() || !medium.runs() {
			t.Fatal("a short query waits behind long ones")
		}
		medium.Close()
		first.Close()
		if !shorter.runs() || longer.runs() {
			t.Fatal("the free seat must go to the shorter query")
		}
		time.Sleep(time.Hour)
		late := arrive(ctx, pool, 1<<28)
		second.Close()
		if !longer.runs() || late.runs() {
			t.Fatal("a query that has waited long must not be overtaken")
		}
	})
}

func TestQueryThatGrowsLargeQueuesUntilCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(bytesPerWorker)
		arrive(t.Context(), pool, 1<<23)
		ctx, cancel := context.WithCancel(t.Context())
		query := pool.NewQuery(ctx, 1)
		growing := query.Reserve("a sort")
		if !growing.TryGrow(1 << 20) {
			t.Fatal("a small query was refused")
		}
		time.AfterFunc(time.Hour, cancel)
		if err := growing.Grow(ctx, 1<<24); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, want to wait until the cancellation", err)
		}
		query.Close()
		if pool.Queued() != 0 || pool.Used() != 0 {
			t.Fatalf("%d queries wait and %d bytes are used", pool.Queued(), pool.Used())
		}
	})
}

func TestIdleClientGivesUpItsSeat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(bytesPerWorker)
		cursor, next := arrive(t.Context(), pool, 1<<30), arrive(t.Context(), pool, 1<<30)
		fetched, delivered := make(chan error), make(chan error, 1)
		go func() { delivered <- cursor.Deliver(func() error { return <-fetched }) }()
		if err := <-next.outcome; err != nil {
			t.Fatal(err)
		}
		fetched <- nil
		synctest.Wait()
		if pool.Queued() != 1 {
			t.Fatal("the cursor must queue again")
		}
		next.Close()
		if err := <-delivered; err != nil {
			t.Fatal(err)
		}
	})
}

func TestSeatedQueriesShareThePool(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(twoSeats)
		first := arrive(t.Context(), pool, 1<<30).Reserve("a sort")
		second := arrive(t.Context(), pool, 1<<30).Reserve("a sort")
		const third = twoSeats / 6 * 2
		if !first.TryGrow(third) || first.TryGrow(1<<20) || !second.TryGrow(third) {
			t.Fatal("each of two queries must get a third")
		}
	})
}

func TestOneOfTwoThatWaitForEachOtherFails(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(twoSeats)
		outcomes := make(chan error)
		for _, query := range []arrival{arrive(t.Context(), pool, 1<<30), arrive(t.Context(), pool, 1<<30)} {
			window := query.Reserve("a window")
			if err := window.Grow(t.Context(), twoSeats/2); err != nil {
				t.Fatal(err)
			}
			time.AfterFunc(time.Second, func() {
				err := window.Grow(t.Context(), twoSeats/4)
				query.Close()
				outcomes <- err
			})
		}
		if a, b := <-outcomes, <-outcomes; !sqlerr.Is(errors.Join(a, b), sqlerr.OutOfMemory) || a != nil && b != nil {
			t.Fatalf("got %v and %v, want one 53200", a, b)
		}
	})
}
