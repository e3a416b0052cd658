package txn_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltasql/deltasql/engine"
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

// elsewhere connects to another engine on the same warehouse, whose requests meet no fault.
func (c *client) elsewhere() *client {
	e, err := engine.Open(engine.Config{Warehouse: "memory://", WrapStore: func(objectstore.Store) objectstore.Store { return c.store.Store }})
	if err != nil {
		c.t.Fatal(err)
	}
	return client{t: c.t, engine: e}.another()
}

// beforeFirst runs a script on another engine just before the first request of a kind.
func (c *client) beforeFirst(kind func(storetest.Request) bool, script string) {
	var raced atomic.Bool
	other := c.elsewhere()
	c.store.Inject(func(r storetest.Request) storetest.Fault {
		if kind(r) && !raced.Swap(true) {
			other.run(script)
		}
		return storetest.None
	})
}

func TestWriterWithdrawsFromADroppedTable(t *testing.T) {
	writer := newClient(t)
	writer.run(`CREATE TABLE t AS SELECT 1 AS id`)
	writer.beforeFirst(isCommitOfT, `DROP TABLE t PURGE`)
	if _, err := writer.try(`INSERT INTO t VALUES (2)`); !sqlerr.Is(err, sqlerr.UndefinedTable) {
		t.Errorf("the write ended with %v", err)
	}
	writer.expectNoLog("t")
}

func TestDroppedTableKeepsACommitThatCameBeforeItsSeal(t *testing.T) {
	dropper := newClient(t)
	writer := dropper.another()
	dropper.run(`CREATE TABLE t AS SELECT 1 AS id`)
	writer.run(`BEGIN; INSERT INTO t VALUES (2)`)
	var puts atomic.Int32
	var committing sync.WaitGroup
	sent := make(chan struct{})
	sealing := make(chan struct{})
	dropper.store.Inject(func(r storetest.Request) storetest.Fault {
		if !isCommitOfT(r) {
			return storetest.None
		}
		switch puts.Add(1) {
		case 1:
			close(sent)
			<-sealing
		case 2:
			close(sealing)
			committing.Wait()
		}
		return storetest.None
	})
	committing.Go(func() {
		if _, err := writer.try(`COMMIT`); err != nil {
			t.Error(err)
		}
	})
	<-sent
	dropper.run(`DROP TABLE t`)
	if got := dropper.run(`UNDROP TABLE t; SELECT sum(id)::text FROM t`); got != "3" {
		t.Errorf("the sum is %s", got)
	}
}

func TestLateCommitStaysOutOfTheNextTable(t *testing.T) {
	for _, writerDies := range []bool{false, true} {
		for commits := range 4 {
			writer := newClient(t)
			c := writer.elsewhere()
			c.run(`CREATE TABLE t AS SELECT 1 AS id; COMMIT; INSERT INTO t VALUES (2); COMMIT; INSERT INTO t VALUES (3)`)
			writer.run(`BEGIN; INSERT INTO t VALUES (4)`)
			var raced, landed atomic.Bool
			writer.store.Inject(func(r storetest.Request) storetest.Fault {
				switch {
				case landed.Load() && writerDies:
					return storetest.Fail
				case isCommitOfT(r) && !raced.Swap(true):
					c.run(`DROP TABLE t; CREATE TABLE t AS SELECT 10 AS id; COMMIT;` + strings.Repeat(`INSERT INTO t VALUES (10); COMMIT;`, commits))
					landed.Store(true)
				}
				return storetest.None
			})
			if _, err := writer.try(`COMMIT`); !writerDies && !sqlerr.Is(err, sqlerr.SerializationFailure) {
				t.Errorf("after %d commits the late one ended with %v", commits, err)
			}
			c.run(`INSERT INTO t VALUES (10)`)
			if got, want := c.run("SELECT sum(id)::text FROM delta.`memory:///t`"), fmt.Sprint(20+10*commits); got != want {
				t.Errorf("after %d commits the sum is %s, want %s", commits, got, want)
			}
		}
	}
}

func TestFilesOfADroppedTableGoAfterADay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t)
		c.run(`CREATE TABLE t AS SELECT 1 AS id; COMMIT; CREATE TABLE u AS SELECT 1 AS id; COMMIT; DROP TABLE t, u; CREATE TABLE u AS SELECT 2 AS id`)
		time.Sleep(23 * time.Hour)
		c.run(`UNDROP TABLE t; DROP TABLE t`)
		time.Sleep(25 * time.Hour)
		if _, err := c.try(`UNDROP TABLE t`); !sqlerr.Is(err, sqlerr.UndefinedTable) {
			t.Errorf("UNDROP ended with %v", err)
		}
		if err := c.engine.Tidy(t.Context()); err != nil {
			t.Fatal(err)
		}
		c.expectNoLog("t")
		if got := c.run(`SELECT sum(id)::text FROM read_parquet('memory:///u/*.parquet')`); got != "2" {
			t.Errorf("the files in the folder of u add up to %s", got)
		}
	})
}

func TestDamagedTableCanBePurged(t *testing.T) {
	c := newClient(t)
	if err := c.store.PutIfAbsent(t.Context(), c.engine.Warehouse().Join("t", "_delta_log", "00000000000000000000.json"), []byte("{}")); err != nil {
		t.Fatal(err)
	}
	c.run(`DROP TABLE t PURGE`)
	c.expectNoLog("t")
}

func TestRestoredTableKeepsTheTimesOfItsCommits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t)
		for _, script := range []string{
			`CREATE TABLE t AS SELECT 1 AS id`, `INSERT INTO t VALUES (2)`, `DROP TABLE t`, `UNDROP TABLE t`, `INSERT INTO t VALUES (3)`,
			`DROP TABLE t`, `CREATE TABLE t (id int)`, `ALTER TABLE t RENAME TO u`, `UNDROP TABLE t`,
		} {
			c.run(script)
			time.Sleep(time.Hour)
		}
		if got := c.run(`SELECT string_agg(to_char("timestamp", 'HH24'), ' ' ORDER BY version) FROM (DESCRIBE HISTORY t) h`); got != "00 01 04" {
			t.Errorf("the commits are from the hours %s", got)
		}
		if got := c.run(`SELECT sum(id)::text FROM t TIMESTAMP AS OF '2000-01-01 02:00Z'`); got != "3" {
			t.Errorf("the sum was %s", got)
		}
	})
}

func TestNoWriteIsLostToARebuildUnderALock(t *testing.T) {
	for _, vacate := range []string{`DROP TABLE t`, `DROP TABLE t PURGE`, `ALTER TABLE t RENAME TO old`} {
		rebuild := `BEGIN; LOCK t; CREATE TABLE n AS SELECT * FROM t; ` + vacate + `; ALTER TABLE n RENAME TO t; COMMIT`
		writer := newClient(t)
		writer.run(`CREATE TABLE t AS SELECT 1 AS id`)
		writer.beforeFirst(isCommitOfT, rebuild)
		writer.run(`INSERT INTO t VALUES (2)`)
		if got := writer.run(`SELECT sum(id)::text FROM t`); got != "3" {
			t.Errorf("%s: the sum is %s", vacate, got)
		}
	}
}
