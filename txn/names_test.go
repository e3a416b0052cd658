package txn_test

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func expectFolder(c *sqltest.Conn, table, folder string) {
	c.Expect(fmt.Sprintf(`SELECT location FROM (DESCRIBE DETAIL %s) d`, table), filepath.Join(c.Warehouse, folder))
}

func TestRacingCreatorsLoseNoRow(t *testing.T) {
	const connections, tables = 6, 20
	c := sqltest.Open(t)
	var creators sync.WaitGroup
	for w := range connections {
		own := c.Another()
		creators.Go(func() {
			for n := range tables {
				for _, statement := range []string{`CREATE TABLE IF NOT EXISTS t%d (w int) -- %d`, `INSERT INTO t%d VALUES (%d)`} {
					if err := own.Try(fmt.Sprintf(statement, n, w)); err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	creators.Wait()
	for n := range tables {
		c.Expect(fmt.Sprintf(`SELECT count(*), count(DISTINCT w) FROM t%d`, n), "6|6")
		expectFolder(c, fmt.Sprint("t", n), fmt.Sprint("t", n))
	}
}

func TestFolderWithoutVersionZeroIsNoTable(t *testing.T) {
	c := sqltest.Open(t)
	for _, file := range []string{"x/_delta_log/.A.tmp", "y/_delta_log/00000000000000000003.json"} {
		path := filepath.Join(c.Warehouse, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte("{}"), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	c.Expect(`SHOW TABLES`, "")
	c.Refuses(`SELECT * FROM x`, "42P01", "does not exist")
	c.Refuses(`DROP TABLE y`, "42P01", "does not exist")
	c.Exec(`CREATE TABLE x AS SELECT 1 AS n`, `CREATE TABLE y AS SELECT 2 AS n`)
	c.Expect(`SELECT * FROM x, y`, "1|2")
	expectFolder(c, "x", "x")
}

func TestReadersOfASwappedTableGetTheOldRowsOrTheNew(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE h AS SELECT 0 AS round FROM generate_series(1, 3)`)
	done := make(chan struct{})
	var readers sync.WaitGroup
	for range 2 {
		reader := c.Another()
		readers.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
				}
				if err := reader.Try(`SELECT 1 / (count(*) = 3 AND min(round) = max(round))::int FROM h`); err != nil {
					t.Error(err)
				}
			}
		})
	}
	for round := range 10 {
		c.Exec(fmt.Sprintf(`CREATE TABLE hn AS SELECT %d AS round FROM generate_series(1, 3)`, round),
			`BEGIN`, `DROP TABLE h`, `ALTER TABLE hn RENAME TO h`, `COMMIT`)
	}
	close(done)
	readers.Wait()
}

func TestRepeatableReadKeepsItsNames(t *testing.T) {
	c := sqltest.Open(t)
	other := c.Another()
	other.Exec(`CREATE TABLE r AS SELECT 1 AS n`, `CREATE TABLE s AS SELECT 2 AS n`, `CREATE TABLE later AS SELECT 3 AS n`)
	c.Exec(`BEGIN ISOLATION LEVEL REPEATABLE READ`)
	c.Expect(`SELECT n FROM r`, "1")
	other.Exec(`ALTER TABLE r RENAME TO old`, `ALTER TABLE s RENAME TO r`, `DROP TABLE later`,
		`CREATE TABLE later AS SELECT 4 AS n`, `CREATE TABLE added AS SELECT 5 AS n`)
	c.Expect(`SELECT * FROM r, s, later, later VERSION AS OF 0 first`, "1|2|3|3")
	c.Expect(`SHOW TABLES`, "public|later|false; public|r|false; public|s|false")
	c.Refuses(`DELETE FROM later`, "40001", "dropped or renamed")
	c.Exec(`ROLLBACK`)
	c.Expect(`SELECT * FROM r, later`, "2|4")
}

func TestDroppedTableLeavesItsFolderToTheNext(t *testing.T) {
	c := sqltest.Open(t)
	byPath := "SELECT * FROM delta.`" + filepath.Join(c.Warehouse, "t") + "`"
	c.Exec(`CREATE TABLE t AS SELECT 1 AS n`, `INSERT INTO t VALUES (2)`, `DROP TABLE t`)
	c.Refuses(byPath, "42P01", "no Delta table")
	c.Exec(`CREATE TABLE t AS SELECT 'second' AS s`)
	c.Expect(byPath, "second")
	c.Exec(`BEGIN`, `DROP TABLE t`, `CREATE TABLE t AS SELECT true AS b`, `COMMIT`)
	c.Expect(byPath, "true")
	c.Expect(`SELECT version FROM (DESCRIBE HISTORY t) h`, "0")
	c.Exec(`SET deltasql.retention_check = off`, `VACUUM t RETAIN 0 HOURS`)
	c.Refuses(`UNDROP TABLE t`, "42P07", "already exists")

	c.Exec(`DROP TABLE t PURGE`, `UNDROP TABLE t`)
	c.Expect(byPath, "second")
	c.Exec(`ALTER TABLE t RENAME TO second`, `UNDROP TABLE t`, `INSERT INTO t VALUES (3)`, `DROP TABLE second PURGE`)
	c.Expect(`SELECT sum(n), (SELECT n FROM t VERSION AS OF 0) FROM t`, "6|1")
	c.Refuses(`UNDROP TABLE second`, "42P01", "no dropped table")

	c.Exec(`DROP TABLE t PURGE`)
	c.Expect(`SHOW TABLES DROPPED`, "")
	if left, _ := filepath.Glob(filepath.Join(c.Warehouse, "t*")); len(left) > 0 {
		t.Errorf("%v is left", left)
	}
}

func TestUndropIsPartOfItsTransaction(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE SCHEMA s`, `CREATE TABLE s.t COMMENT 'kept' AS SELECT 1 AS n`, `DROP SCHEMA s CASCADE`)
	c.Expect(`SELECT "schemaName", "tableName", comment FROM (SHOW TABLES DROPPED IN s) d`, "s|t|kept")
	c.Refuses(`UNDROP TABLE s.t`, "3F000", "does not exist")
	c.Exec(`BEGIN`, `CREATE SCHEMA s`, `UNDROP TABLE s.t`)
	c.Expect(`SELECT * FROM s.t`, "1")
	c.Another().Refuses(`SELECT * FROM s.t`, "42P01", "does not exist")
	c.Refuses(`INSERT INTO s.t VALUES (2)`, "25001", "restores it")
	c.Exec(`ROLLBACK`, `CREATE SCHEMA s; UNDROP TABLE s.t; INSERT INTO s.t VALUES (2)`, `TRUNCATE s.t; DROP TABLE s.t`, `UNDROP TABLE s.t`)
	c.Expect(`SELECT sum(n) FROM s.t`, "3")
}

func TestCursorFinishesOnADroppedTable(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 1 AS n`, `DECLARE held CURSOR WITH HOLD FOR SELECT n FROM t`, `DROP TABLE t`)
	c.Expect(`FETCH ALL FROM held`, "1")
}

func TestCloneAtAPathKeepsItsSourcesFiles(t *testing.T) {
	c := sqltest.Open(t)
	clone := "delta.`" + t.TempDir() + "`"
	c.Exec(`CREATE TABLE t AS SELECT 1 AS n`, `CREATE TABLE `+clone+` SHALLOW CLONE t`, `CREATE TABLE named SHALLOW CLONE t`,
		`UPDATE t SET n = 2`, `DROP TABLE named`, `SET deltasql.retention_check = off`, `VACUUM t RETAIN 0 HOURS`)
	c.Expect(`SELECT n FROM `+clone, "1")
	c.Refuses(`DROP TABLE t`, "2BP01", "reads its files")
	c.Exec(`TRUNCATE `+clone, `VACUUM t RETAIN 0 HOURS`, `DROP TABLE t`)
	c.Refuses(`UNDROP TABLE named`, "55000", "dropped too")
	c.Exec(`UNDROP TABLE t`, `UNDROP TABLE named`)
	c.Expect(`SELECT n FROM named`, "1")
}

func TestANameStaysWithTheTableThatWasWrittenTo(t *testing.T) {
	for _, theirs := range []string{`ALTER TABLE t RENAME TO old`, `ALTER TABLE t RENAME TO old; CREATE TABLE t (id int)`} {
		c, other := twoTables(t)
		c.Exec(`BEGIN`, `INSERT INTO t VALUES (2)`)
		other.Exec(theirs)
		c.Expect(ids, "1; 2")
		c.Exec(`INSERT INTO u VALUES (2)`, `UPDATE t SET id = 3 WHERE id = 2`, `COMMIT`)
		other.Expect(`SELECT id FROM old ORDER BY id`, "1; 3")
	}
	c, _ := twoTables(t)
	c.Exec(`BEGIN`, `ALTER TABLE t RENAME TO a`, `INSERT INTO a VALUES (2)`, `ALTER TABLE a RENAME TO b`, `ALTER TABLE u RENAME TO a`)
	c.Expect(`SELECT (SELECT sum(id) FROM a), sum(id) FROM b`, "1|3")
}

func TestACommitNeedsTheNamesThatItOrTheirTakerLocked(t *testing.T) {
	const swap = `CREATE TABLE n AS SELECT id + 10 AS id FROM t; ALTER TABLE t RENAME TO old; ALTER TABLE n RENAME TO t`
	for _, test := range []struct{ ours, theirs string }{
		{`BEGIN; SELECT * FROM t FOR UPDATE`, swap},
		{`BEGIN; LOCK t; INSERT INTO u VALUES (2)`, swap},
		{`BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT * FROM t; UPDATE t SET id = 2`, swap},
		{`BEGIN; INSERT INTO t VALUES (2)`, `BEGIN; LOCK t; ` + swap + `; COMMIT`},
	} {
		c, other := twoTables(t)
		c.Exec(test.ours)
		other.Exec(test.theirs)
		c.Refuses(`COMMIT`, "40001", "")
		c.Expect(bothSums, "11|1")
	}
}

func TestATableThatWasDroppedUnderALockComesBack(t *testing.T) {
	c, other := twoTables(t)
	c.Exec(`BEGIN; LOCK t; DROP TABLE t; COMMIT`)
	other.Exec(`UNDROP TABLE t`)
	c.Expect(ids, "1")
}

func TestSerializableRestsOnTheViewsThatItRead(t *testing.T) {
	const replace = `CREATE OR REPLACE VIEW v AS SELECT 2 AS id`
	for _, test := range []struct {
		ours, theirs string
		commits      bool
	}{
		{`INSERT INTO u VALUES (2)`, replace, false},
		{`INSERT INTO u VALUES (2)`, `DROP VIEW v`, false},
		{`CREATE VIEW w AS SELECT 1`, replace, false},
		{`INSERT INTO u VALUES (2)`, `COMMENT ON VIEW v IS 'one'`, true},
		{`INSERT INTO u VALUES (2)`, `CREATE VIEW w AS SELECT 1`, true},
		{replace + `; INSERT INTO u TABLE v`, `INSERT INTO t VALUES (2)`, true},
		{`TABLE u`, replace, true},
	} {
		c, other := twoTables(t)
		c.Exec(`CREATE VIEW v AS SELECT 1 AS id`, `BEGIN ISOLATION LEVEL SERIALIZABLE; TABLE v`, test.ours)
		other.Exec(test.theirs)
		if test.commits {
			c.Exec(`COMMIT`)
			continue
		}
		c.Refuses(`COMMIT`, "40001", "")
		c.Expect(bothSums, "1|1")
	}
}
