package memory

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

func TestSpillingOperatorsLeaveRoomForOthers(t *testing.T) {
	pool := NewPool(960)
	long, short := pool.NewAccount().Reserve("a sort"), pool.NewAccount().Reserve("a join")
	if !long.TryGrow(640) || long.TryGrow(1) {
		t.Fatal("a large reservation must get two thirds and no more")
	}
	if !short.TryGrow(60) || short.TryGrow(1) {
		t.Fatal("a small reservation must get a sixteenth beyond that")
	}
	if err := short.Grow(t.Context(), 260); err != nil || pool.Used() != 960 {
		t.Fatalf("Grow gave %v with %d bytes used", err, pool.Used())
	}
}

func TestGrowWaitsForOtherQueries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pool := NewPool(100)
		holder := pool.NewAccount()
		waiter := pool.NewAccount().Reserve("a join")
		if err := holder.Reserve("a sort").Grow(t.Context(), 90); err != nil {
			t.Fatal(err)
		}
		if err := waiter.Grow(t.Context(), 50); !sqlerr.Is(err, sqlerr.OutOfMemory) {
			t.Fatalf("got %v while nothing was released, want 53200", err)
		}
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		if err := waiter.Grow(cancelled, 50); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, want the cancellation", err)
		}
		result := make(chan error)
		go func() { result <- waiter.Grow(t.Context(), 50) }()
		synctest.Wait()
		holder.Close()
		if err := <-result; err != nil || pool.Used() != 50 {
			t.Fatalf("Grow gave %v with %d bytes used", err, pool.Used())
		}
	})
}
