package txn_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestSeveralStatementsGetThroughBesideSteadyWrites(t *testing.T) {
	for _, test := range []struct{ theirs, ours, query, want string }{
		{
			`INSERT INTO t VALUES (2, 0, 0)`,
			`ALTER TABLE t ADD CHECK (id > 0); ALTER TABLE t ADD CHECK (id < 9); ALTER TABLE t ALTER id SET NOT NULL`,
			`SELECT count(*)::text FROM pg_constraint WHERE contype = 'c'`, "2",
		},
		{
			`UPDATE t SET theirs = theirs + 1`,
			`UPDATE t SET ours = ours + 1; UPDATE t SET ours = ours + 1; UPDATE t SET ours = ours + 1`,
			`SELECT ours::text FROM t`, "3",
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := newClient(t)
			c.run(`CREATE TABLE t AS SELECT 1 AS id, 0 AS theirs, 0 AS ours`)
			other := c.elsewhere()
			var done atomic.Bool
			var writing sync.WaitGroup
			writing.Go(func() {
				for !done.Load() {
					if _, err := other.try(test.theirs); err != nil {
						t.Error(err)
					}
					time.Sleep(2 * time.Millisecond)
				}
			})
			c.store.Delay(time.Millisecond)
			_, err := c.try(test.ours)
			done.Store(true)
			writing.Wait()
			if err != nil {
				t.Fatalf("%s: %v", test.ours, err)
			}
			c.expect(test.query, test.want)
		})
	}
}
