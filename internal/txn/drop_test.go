package txn_test

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

func (c *client) expectNoLog(table string) {
	c.t.Helper()
	left, err := objectstore.ListAll(c.t.Context(), c.store, c.engine.Warehouse().Join(table), objectstore.ListOptions{Recursive: true})
	if err != nil || len(left) > 0 {
		c.t.Errorf("%v is left of the table (%v)", left, err)
	}
}

func isCommitOfT(r storetest.Request) bool {
	return r.Op == storetest.PutIfAbsent && strings.Contains(r.Location.String(), "/t/_delta_log/")
}

func TestWriterWithdrawsFromADroppedTable(t *testing.T) {
	writer := newClient(t)
	dropper := writer.another()
	writer.run(`CREATE TABLE t AS SELECT 1 AS id`)
	var raced atomic.Bool
	writer.store.Inject(func(r storetest.Request) storetest.Fault {
		if isCommitOfT(r) && !raced.Swap(true) {
			dropper.run(`DROP TABLE t`)
		}
		return storetest.None
	})
	if _, err := writer.try(`INSERT INTO t VALUES (2)`); !sqlerr.Is(err, sqlerr.UndefinedTable) && !sqlerr.Is(err, sqlerr.SerializationFailure) {
		t.Errorf("the write ended with %v", err)
	}
	writer.expectNoLog("t")
}

func TestDropTakesACommitThatItDidNotList(t *testing.T) {
	dropper := newClient(t)
	writer := dropper.another()
	dropper.run(`CREATE TABLE t AS SELECT 1 AS id`)
	writer.run(`BEGIN; INSERT INTO t VALUES (2)`)
	var raced atomic.Bool
	dropper.store.Inject(func(r storetest.Request) storetest.Fault {
		if r.Op == storetest.Delete && !raced.Swap(true) {
			writer.run(`COMMIT`)
		}
		return storetest.None
	})
	dropper.run(`DROP TABLE t`)
	dropper.expectNoLog("t")
}

func TestDamagedTableCanBePurged(t *testing.T) {
	c := newClient(t)
	if err := c.store.PutIfAbsent(t.Context(), c.engine.Warehouse().Join("t", "_delta_log", "00000000000000000001.json"), []byte("{}")); err != nil {
		t.Fatal(err)
	}
	c.run(`DROP TABLE t PURGE`)
	c.expectNoLog("t")
}
