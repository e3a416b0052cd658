package txn_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAMigrationGetsThroughBesideSteadyInserts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t)
		c.run(`CREATE TABLE t AS SELECT 1 AS id`)
		other := c.elsewhere()
		var done atomic.Bool
		var inserting sync.WaitGroup
		inserting.Go(func() {
			for !done.Load() {
				if _, err := other.try(`INSERT INTO t (id) VALUES (2)`); err != nil {
					t.Error(err)
				}
				time.Sleep(2 * time.Millisecond)
			}
		})
		c.store.Delay(time.Millisecond)
		_, err := c.try(`ALTER TABLE t ADD CHECK (id > 0); ALTER TABLE t ADD CHECK (id < 9); ALTER TABLE t ALTER id SET NOT NULL`)
		done.Store(true)
		inserting.Wait()
		if err != nil {
			t.Fatal(err)
		}
		c.expect(`SELECT count(*)::text FROM pg_constraint WHERE contype = 'c'`, "2")
	})
}
