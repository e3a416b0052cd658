package txn_test

import (
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func isCommitOfCatalog(r storetest.Request) bool {
	return r.Op == storetest.PutIfAbsent && r.Location.Parent() == objectstore.MemoryRoot().Join(catalog.LogFolder)
}

func TestCommentIsNeverCommittedInPart(t *testing.T) {
	const comments = `SELECT coalesce(string_agg(relname || ' ' || obj_description(oid, 'pg_class'), ''), '') FROM pg_class WHERE relname IN ('t', 'u')`
	for _, ours := range []string{`COMMENT ON TABLE t IS 'ours'`, `CREATE OR REPLACE TABLE t (id int) COMMENT 'ours'`} {
		for theirs, want := range map[string]string{
			`COMMENT ON TABLE t IS 'theirs'`:        "t theirs",
			`COMMENT ON TABLE t IS 'first'`:         "t first",
			`ALTER TABLE t RENAME TO u`:             "u ours",
			`DROP TABLE t`:                          "",
			`DROP TABLE t; CREATE TABLE t (id int)`: "",
		} {
			c := newClient(t)
			c.run(`CREATE TABLE t (id int) COMMENT 'first'`)
			c.beforeFirst(isCommitOfCatalog, theirs)
			c.run(ours)
			if got := c.run(comments); got != want {
				t.Errorf("%s, and then %s, left %q, want %q", ours, theirs, got, want)
			}
		}
	}
}

func TestDropSchemaCascadesToATableThatOvertookIt(t *testing.T) {
	c := newClient(t)
	c.run(`CREATE SCHEMA s`)
	c.beforeFirst(isCommitOfCatalog, `CREATE TABLE s.t (id int)`)
	c.run(`DROP SCHEMA s CASCADE`)
	if got := c.run(`SELECT "tableName" FROM (SHOW TABLES DROPPED) d`); got != "t" {
		t.Errorf("%q was dropped", got)
	}
}

func TestViewAndDropOfItsTableConflict(t *testing.T) {
	const view, drop = `CREATE VIEW v AS SELECT * FROM t`, `DROP TABLE t`
	for ours, theirs := range map[string]string{view: drop, drop: view} {
		c := sqltest.Open(t)
		c.Exec(`CREATE TABLE t (id int)`, `BEGIN`, ours)
		c.Another().Exec(theirs)
		c.Refuses(`COMMIT`, "40001", "concurrent transaction")
	}
}

func TestUncommittedTableHasNoPast(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id`, `BEGIN`, `DROP TABLE t`, `CREATE TABLE t AS SELECT 2 AS id`)
	c.Expect(`SELECT count(*) FROM (DESCRIBE HISTORY t) h`, "0")
	c.Refuses(`SELECT * FROM t VERSION AS OF 0`, "25001", "no versions")
}

// A renamed table keeps its folder, so two names can be on their way to one.
func TestNewTableLosesItsFolderToAnUndrop(t *testing.T) {
	for _, last := range []string{`COMMIT`, `SELECT n::text FROM c`} {
		for range 8 {
			creator := newClient(t)
			creator.run(`CREATE TABLE a AS SELECT 1 AS n; COMMIT; ALTER TABLE a RENAME TO c; COMMIT; DROP TABLE c`)
			creator.run(`BEGIN; CREATE TABLE a AS SELECT 2 AS n`)
			restorer := creator.another()
			var raced atomic.Bool
			creator.store.Inject(func(r storetest.Request) storetest.Fault {
				if r.Op != storetest.PutIfAbsent || r.Location.Parent().Name() != delta.LogFolder || raced.Swap(true) {
					return storetest.None
				}
				if _, err := creator.try(last); err != nil {
					t.Errorf("%s ended with %v", last, err)
				}
				return storetest.None
			})
			if got := restorer.run(`UNDROP TABLE c; COMMIT; SELECT n::text FROM c`); got != "1" || !raced.Load() {
				t.Errorf("the restored table has %s", got)
			}
			if got := creator.run(`COMMIT; SELECT n::text FROM a`); got != "2" {
				t.Errorf("the new table has %s", got)
			}
		}
	}
}

func TestTwoNamesForOneNewLocationConflict(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for range 8 {
			c := newClient(t)
			c.run(`BEGIN; CREATE TABLE a (n int) LOCATION 'memory:///deep/x'`)
			var raced atomic.Bool
			c.store.Inject(func(r storetest.Request) storetest.Fault {
				if r.Op == storetest.PutIfAbsent && r.Location.Parent().Name() == delta.LogFolder && !raced.Swap(true) {
					if _, err := c.try(`COMMIT`); !sqlerr.Is(err, sqlerr.SerializationFailure) {
						t.Errorf("COMMIT ended with %v", err)
					}
				}
				return storetest.None
			})
			c.another().run(`CREATE TABLE b (m int) LOCATION 'memory:///deep/x'; COMMIT; INSERT INTO b (m) VALUES (1)`)
		}
	})
}

func TestSlowMoverOutlastsItsTable(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := newClient(t)
		other := slow.elsewhere()
		first := objectstore.MemoryRoot().Join("t", delta.LogFolder, "00000000000000000000.json")
		var requests atomic.Int32
		slow.store.Inject(func(r storetest.Request) storetest.Fault {
			if r.Location != first {
				return storetest.None
			}
			switch requests.Add(1) {
			case 1:
				other.run(`INSERT INTO t VALUES (1)`)
			case 2:
				other.run(`DROP TABLE t PURGE`)
			}
			return storetest.None
		})
		slow.run(`CREATE TABLE t (id int)`)
		if notices := slow.session.TakeNotices(); len(notices) > 0 || requests.Load() < 2 {
			t.Errorf("after %d requests the mover says %v", requests.Load(), notices)
		}
		slow.expectNoLog("t")
	})
}

func TestPreparingAWriteOutlastsASwap(t *testing.T) {
	c := newClient(t)
	c.run(`CREATE TABLE t (id int); CREATE TABLE next (id int)`)
	c.beforeFirst(func(r storetest.Request) bool {
		return objectstore.MemoryRoot().Join("t").Contains(r.Location)
	}, `BEGIN; DROP TABLE t; ALTER TABLE next RENAME TO t; COMMIT`)
	if _, err := c.session.Prepare(t.Context(), `UPDATE t SET id = $1`, nil); err != nil {
		t.Error(err)
	}
}
