package commit

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

func versionFile(version int64) objectstore.Location {
	return objectstore.MemoryRoot().Join("log", fmt.Sprint(version))
}

func TestOutcomeAgreesWithTheStore(t *testing.T) {
	const (
		ok, fail               = storetest.None, storetest.Fail
		loseRequest, loseReply = storetest.LoseRequest, storetest.LoseReply
	)
	// The faults meet the requests in turn, and the last one meets all that follow.
	for name, c := range map[string]struct {
		before string
		faults []storetest.Fault
		want   Outcome
		after  string
	}{
		"free":                      {"", []storetest.Fault{ok}, Won, "ours"},
		"taken":                     {"theirs", []storetest.Fault{ok}, Lost, "theirs"},
		"taken by our own retry":    {"ours", []storetest.Fault{ok}, Won, "ours"},
		"refused":                   {"", []storetest.Fault{fail, ok}, Failed, ""},
		"reply lost":                {"", []storetest.Fault{loseReply, ok}, Won, "ours"},
		"request lost":              {"", []storetest.Fault{loseRequest, ok}, Won, "ours"},
		"request lost, taken":       {"theirs", []storetest.Fault{loseRequest, ok}, Lost, "theirs"},
		"reply lost, a read fails":  {"", []storetest.Fault{loseReply, fail, ok}, Won, "ours"},
		"request lost, reads fail":  {"", []storetest.Fault{loseRequest, fail, ok, fail}, Won, "ours"},
		"reply lost, store is down": {"", []storetest.Fault{loseReply, fail}, Unknown, "ours"},
		"request lost, then down":   {"", []storetest.Fault{loseRequest, fail}, Unknown, ""},
	} {
		t.Run(name, func(t *testing.T) {
			memory := objectstore.NewMemory()
			if c.before != "" {
				if err := memory.PutIfAbsent(t.Context(), versionFile(7), []byte(c.before)); err != nil {
					t.Fatal(err)
				}
			}
			store := storetest.Wrap(memory)
			requests := 0
			store.Inject(func(storetest.Request) storetest.Fault {
				requests++
				return c.faults[min(requests, len(c.faults))-1]
			})
			outcome, err := ByPut{store, versionFile}.Commit(t.Context(), 7, []byte("ours"))
			if outcome != c.want || (err != nil) != (c.want == Failed || c.want == Unknown) {
				t.Errorf("got outcome %d and error %v, want %d", outcome, err, c.want)
			}
			if stored, _ := objectstore.Get(t.Context(), memory, versionFile(7)); string(stored) != c.after {
				t.Errorf("the version is %q, want %q", stored, c.after)
			}
		})
	}
}

// silentStore answers no put before its context ends.
type silentStore struct{ objectstore.Store }

func (silentStore) PutIfAbsent(ctx context.Context, _ objectstore.Location, _ []byte) error {
	<-ctx.Done()
	return errors.Join(objectstore.ErrOutcomeUnknown, ctx.Err())
}

func TestSettlingOutlastsTheCallerButNotItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		start := time.Now()
		outcome, err := ByPut{silentStore{objectstore.NewMemory()}, versionFile}.Commit(ctx, 0, []byte("ours"))
		if outcome != Unknown || !errors.Is(err, context.DeadlineExceeded) || time.Since(start) != settleTimeout {
			t.Errorf("got outcome %d and error %v after %v", outcome, err, time.Since(start))
		}
	})
}
