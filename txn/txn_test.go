package txn_test

import (
	"database/sql"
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
	other.Expect(lastVersion, "2")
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

func TestOneTableForEachTransaction(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int)`, `CREATE TABLE u (id int)`, `BEGIN`, `INSERT INTO t VALUES (1)`)
	c.Refuses(`INSERT INTO u VALUES (1)`, "0A000", `both "t" and "u"`)
	c.Exec(`ROLLBACK`)
	c.Refuses(`INSERT INTO t VALUES (2); INSERT INTO u VALUES (2); SELECT 1 / 0`, "22012", "division by zero")
	c.Expect(`SELECT id, (SELECT count(*) FROM u) FROM t`, "2|0")

	c.Exec(`SET deltasql.multi_table_commit = on`, `BEGIN`, `INSERT INTO t VALUES (3)`, `INSERT OVERWRITE u VALUES (3)`)
	c.Another().Exec(`INSERT INTO u VALUES (4)`)
	c.Refuses(`COMMIT`, "08007", "only in part, to t")
	c.Expect(ids, "2; 3")
}

func TestRepeatableReadPinsTables(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id`, `BEGIN ISOLATION LEVEL REPEATABLE READ`, ids)
	c.Another().Exec(`INSERT INTO t VALUES (2)`)
	c.Exec(`INSERT INTO t VALUES (3)`)
	c.Expect(ids, "1; 3")
	c.Exec(`COMMIT`, `BEGIN ISOLATION LEVEL SERIALIZABLE`, ids, `INSERT INTO t VALUES (4)`)
	c.Another().Exec(`INSERT INTO t VALUES (5)`)
	c.Refuses(`COMMIT`, "40001", "added files")
	c.Expect(ids, "1; 2; 3; 5")
}

func TestConflicts(t *testing.T) {
	const upsert = `INSERT INTO t VALUES (9, 9) ON CONFLICT (id) DO NOTHING`
	for _, test := range []struct{ ours, theirs, conflict string }{
		{`DELETE FROM t WHERE id = 1`, `DELETE FROM t WHERE id = 2`, "concurrent writer"},
		{`DELETE FROM t WHERE p = 1`, `INSERT INTO t VALUES (7, 1)`, "added files"},
		{`UPDATE t SET id = 0 WHERE p = 1`, `UPDATE t SET id = 0 WHERE p = 2`, ""},
		{`INSERT OVERWRITE t PARTITION (p) VALUES (0, 1)`, `INSERT INTO t VALUES (7, 2)`, ""},
		{`INSERT OVERWRITE t PARTITION (p) VALUES (0, 1)`, `INSERT INTO t VALUES (7, 1)`, "added files"},
		{`INSERT INTO t VALUES (7, 1)`, `TRUNCATE t`, ""},
		{`INSERT INTO t SELECT max(id) + 1, 1 FROM t`, `INSERT INTO t VALUES (4, 1)`, "added files"},
		{`INSERT INTO t VALUES (-1, 1)`, `ALTER TABLE t ADD CHECK (id > 0)`, "concurrent writer changed"},
		{`ALTER TABLE t ADD CHECK (id > 0)`, `INSERT INTO t VALUES (-1, 1)`, "added files"},
		{`INSERT INTO t VALUES (7, 1)`, `DROP TABLE t`, "dropped or replaced"},
		{upsert, upsert, "added files"},
		{`CREATE TABLE u AS SELECT 1 AS id`, `CREATE TABLE u (id int)`, "already exists"},
	} {
		c := sqltest.Open(t)
		c.Exec(`CREATE TABLE t (id int, p int) PARTITIONED BY (p)`, `INSERT INTO t VALUES (1, 1), (2, 1), (3, 2)`, `BEGIN`, test.ours)
		c.Another().Exec(test.theirs)
		if test.conflict == "" {
			c.Exec(`COMMIT`)
		} else {
			c.Refuses(`COMMIT`, "40001", test.conflict)
		}
		expectDataFiles(t, c, 0)
	}
}

// race runs statements from connections of two engines on one warehouse.
func race(t *testing.T, c *sqltest.Conn, writers, rounds int, statement func(writer, round int) string) {
	t.Helper()
	second, err := sql.Open("deltasql", c.Warehouse)
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	var group errgroup.Group
	for writer := range writers {
		run := c.Another().Try
		if writer%2 == 1 {
			run = func(statement string) error {
				_, err := second.ExecContext(t.Context(), statement)
				return err
			}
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
	expectDataFiles(t, c, 81)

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
