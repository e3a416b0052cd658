package txn_test

import (
	"fmt"
	"path/filepath"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

const (
	ids         = `SELECT id FROM t ORDER BY id`
	lastVersion = `SELECT version FROM (DESCRIBE HISTORY t LIMIT 1) h`
)

func expectDataFiles(t *testing.T, c *sqltest.Conn, want int) {
	t.Helper()
	if files, _ := filepath.Glob(c.Warehouse + "/*/*.parquet"); len(files) != want {
		t.Errorf("want %d data files, found %v", want, files)
	}
}

func TestStagedWorkIsPrivateUntilCommit(t *testing.T) {
	c := sqltest.Open(t)
	other := c.Another()
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id`, `BEGIN`, `INSERT INTO t VALUES (2)`)
	other.Exec(`INSERT INTO t VALUES (3)`)
	c.Expect(ids, "1; 2; 3")
	c.Exec(`DELETE FROM t WHERE id < 3`, `CREATE TABLE u AS SELECT * FROM t`, `INSERT INTO u VALUES (4)`)
	other.Expect(ids, "1; 3")
	other.Refuses(`SELECT * FROM u`, "42P01", "does not exist")
	c.Exec(`COMMIT`)
	other.Expect(`SELECT * FROM t UNION ALL SELECT * FROM u ORDER BY 1`, "3; 3; 4")
	other.Expect(lastVersion, "3")
	expectDataFiles(t, c, 4)
}

func TestRollbackDeletesFiles(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id`, `BEGIN`, `UPDATE t SET id = 2`, `DROP TABLE t`, `CREATE TABLE t AS SELECT 'x' AS id`, `ROLLBACK`)
	c.Expect(ids, "1")
	expectDataFiles(t, c, 1)
	c.Exec(`BEGIN`, `INSERT INTO t VALUES (2)`, `SAVEPOINT a`, `INSERT INTO t VALUES (3)`)
	c.Expect(ids, "1; 2; 3")
	c.Refuses(`INSERT INTO t VALUES (1 / 0)`, "22012", "division by zero")
	c.Exec(`ROLLBACK TO a`, `COMMIT`)
	c.Expect(ids, "1; 2")
	expectDataFiles(t, c, 2)
}

func TestRolledBackTableLeavesItsFolderFree(t *testing.T) {
	c := sqltest.Open(t)
	const create = `CREATE TABLE t PARTITIONED BY (p) AS SELECT 1 AS id, 2 AS p`
	c.Exec(`BEGIN`, create, `ROLLBACK`, create)
	c.Expect(`SELECT id FROM delta."`+c.Warehouse+`/t"`, "1")
}

func TestManyInsertsMakeOneCommitAndOneFile(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id serial, n int)`, `SET deltasql.user_metadata = 'load'`, `BEGIN`)
	for n := range 200 {
		c.Exec(fmt.Sprintf(`INSERT INTO t (n) VALUES (%d)`, n+1))
	}
	c.Exec(`COMMIT`)
	c.Expect(`SELECT version, operation, operationMetrics['numOutputRows'], operationMetrics['numFiles'], userMetadata FROM (DESCRIBE HISTORY t LIMIT 1) h`,
		"1|WRITE|200|1|load")
	c.Expect(`SELECT count(*) FROM t WHERE id = n`, "200")
}

func TestConflicts(t *testing.T) {
	const upsert = `INSERT INTO t VALUES (9, 9) ON CONFLICT (id) DO NOTHING`
	for _, test := range []struct{ ours, theirs, code, want string }{
		{`DELETE FROM t WHERE id = 1`, `DELETE FROM t WHERE id = 2`, "", "3"},
		{`DELETE FROM t WHERE id = 1`, `DELETE FROM t WHERE id = 1`, "40001", "2; 3"},
		{`DELETE FROM t WHERE p = 1`, `INSERT INTO t VALUES (7, 1)`, "", "3; 7"},
		{`UPDATE t SET id = id + 10 WHERE id = 1`, `OPTIMIZE t ZORDER BY (id)`, "", "2; 3; 11"},
		{`UPDATE t SET id = id + 10 WHERE p = 2`, `UPDATE t SET id = id * 2 WHERE p = 2`, "", "1; 2; 16"},
		{`UPDATE t SET id = id + 10 WHERE p = 2 RETURNING id`, `UPDATE t SET id = id * 2 WHERE p = 2`, "40001", "1; 2; 6"},
		{`INSERT OVERWRITE t PARTITION (p) VALUES (0, 1)`, `INSERT INTO t VALUES (7, 2)`, "", "0; 3; 7"},
		{`INSERT INTO t VALUES (7, 1)`, `TRUNCATE t`, "", "7"},
		{`INSERT INTO t SELECT max(id) + 1, 1 FROM t`, `INSERT INTO t SELECT max(id) + 1, 1 FROM t`, "", "1; 2; 3; 4; 5"},
		{`INSERT INTO t VALUES (-1, 1)`, `ALTER TABLE t ADD CHECK (id > 0)`, "23514", "1; 2; 3"},
		{`ALTER TABLE t ADD CHECK (id > 0)`, `INSERT INTO t VALUES (-1, 1)`, "23514", "-1; 1; 2; 3"},
		{`INSERT INTO t VALUES (7, 1)`, `DROP TABLE t; CREATE TABLE t AS SELECT 0 AS id, 0 AS p`, "40001", "0"},
		{upsert, upsert, "40001", "1; 2; 3; 9"},
		{`DELETE FROM t; CREATE TABLE u AS SELECT 1 AS id`, `CREATE TABLE u (id int)`, "40001", "1; 2; 3"},
		{`CREATE TABLE IF NOT EXISTS u (id int); INSERT INTO u VALUES (1); DELETE FROM t WHERE p = 1`, `CREATE TABLE u (id int)`, "", "3"},
	} {
		t.Run(test.ours+" after "+test.theirs, func(t *testing.T) {
			c := sqltest.Open(t)
			c.Exec(`CREATE TABLE t (id int, p int) PARTITIONED BY (p)`, `INSERT INTO t VALUES (1, 1), (2, 1), (3, 2)`, `BEGIN`, test.ours)
			c.AnotherEngine().Exec(test.theirs)
			if test.code == "" {
				c.Exec(`COMMIT`)
			} else {
				c.Refuses(`COMMIT`, test.code, "")
			}
			c.Expect(ids, test.want)
		})
	}
}

// race runs statements from connections of two engines on one warehouse.
func race(t *testing.T, c *sqltest.Conn, writers, rounds int, statement func(writer, round int) string) {
	t.Helper()
	second := c.AnotherEngine()
	var group errgroup.Group
	for writer := range writers {
		run := c.Another().Try
		if writer%2 == 1 {
			run = second.Another().Try
		}
		group.Go(func() (err error) {
			for round := 0; round < rounds && err == nil; round++ {
				err = run(statement(writer, round))
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestRacingStatementsAllSucceed(t *testing.T) {
	c := sqltest.Open(t)
	race(t, c, 8, 1, func(int, int) string { return `CREATE TABLE IF NOT EXISTS t AS SELECT 0 AS n` })
	if folders, _ := filepath.Glob(c.Warehouse + "/*/_delta_log/*.json"); len(folders) != 1 {
		t.Errorf("commits after racing to create: %v", folders)
	}
	race(t, c, 8, 10, func(int, int) string { return `UPDATE t SET n = n + 1` })
	c.Expect(`SELECT n FROM t`, "80")
	// Each version has one file, and the attempts that lost have left none.
	versions, _ := filepath.Glob(c.Warehouse + "/*/_delta_log/*.json")
	expectDataFiles(t, c, len(versions))

	c.Exec(`CREATE TABLE log (n int)`, `CREATE TABLE numbered (id serial, n int)`)
	race(t, c, 8, 25, func(writer, round int) string { return fmt.Sprintf(`INSERT INTO log VALUES (%d)`, writer*25+round) })
	c.Expect(`SELECT count(*), count(DISTINCT n) FROM log`, "200|200")
	race(t, c, 4, 5, func(int, int) string { return `INSERT INTO numbered (n) VALUES (0)` })
	c.Expect(`SELECT count(*), count(DISTINCT id) FROM numbered`, "20|20")
}

func TestApplicationVersionMakesALoadIdempotent(t *testing.T) {
	c := sqltest.Open(t)
	load := func(version, id string) {
		c.Exec(`SET deltasql.txn_version = `+version, `BEGIN`, `INSERT INTO t VALUES (`+id+`)`, `INSERT INTO t VALUES (-`+id+`)`, `COMMIT`)
	}
	c.Exec(`CREATE TABLE t (id int)`, `SET deltasql.txn_app_id = 'loader'`)
	load("1", "1")
	load("1", "2")
	load("0", "3")
	load("2", "4")
	c.Expect(`SHOW deltasql.txn_version`, "")
	c.Expect(ids, "-4; -1; 1; 4")
	c.Exec(`RESTORE t TO VERSION AS OF 1`)
	load("2", "4")
	c.Expect(ids, "-1; 1")
}
