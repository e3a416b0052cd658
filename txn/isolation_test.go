package txn_test

import (
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func twoTables(t *testing.T) (c, other *sqltest.Conn) {
	c = sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id`, `CREATE TABLE u AS SELECT 1 AS id`)
	return c, c.AnotherEngine()
}

const bothSums = `SELECT (SELECT sum(id) FROM t), (SELECT sum(id) FROM u)`

func TestOneMessageIsOneTransaction(t *testing.T) {
	c, other := twoTables(t)
	c.Refuses(`INSERT INTO t VALUES (2); INSERT INTO u VALUES (2); SELECT 1 / 0`, "22012", "division by zero")
	other.Expect(bothSums, "1|1")
	c.Exec(`INSERT INTO t VALUES (2); ALTER TABLE u ADD COLUMN n int; INSERT INTO u VALUES (3, 3); CREATE VIEW v AS SELECT n FROM u`)
	other.Expect(bothSums, "3|4")
	other.Expect(`SELECT sum(n) FROM v`, "3")
}

func TestTablesAreCreatedByPathTogether(t *testing.T) {
	c := sqltest.Open(t)
	a := `delta."` + c.Warehouse + `/deep/er/a"`
	b := `delta."` + c.Warehouse + `/deep/er/b"`
	c.Exec(`BEGIN`, `CREATE TABLE `+a+` AS SELECT 1 AS id`, `CREATE TABLE `+b+` AS SELECT 2 AS id`)
	c.Another().Exec(`CREATE TABLE ` + b + ` AS SELECT 3 AS id`)
	c.Refuses(`COMMIT`, "40001", "")
	c.Refuses(`SELECT * FROM `+a, "42P01", "")
	c.Exec(`CREATE TABLE ` + a + ` AS SELECT 1 AS id; INSERT INTO ` + b + ` VALUES (4)`)
	c.AnotherEngine().Expect(`SELECT (SELECT sum(id) FROM `+a+`), sum(id) FROM `+b, "1|7")
}

func TestASecondTableCanBeRefused(t *testing.T) {
	c, _ := twoTables(t)
	c.Exec(`SET deltasql.multi_table_commit = off`)
	c.Refuses(`INSERT INTO t VALUES (2); INSERT INTO u VALUES (2)`, "0A000", `both "t" and "u"`)
	c.Expect(bothSums, "1|1")
}

func TestReadCommittedShowsOthersInATableThatItHasChanged(t *testing.T) {
	c, other := twoTables(t)
	c.Exec(`INSERT INTO t VALUES (2)`, `OPTIMIZE t`, `BEGIN`, `UPDATE t SET id = 10 WHERE id = 1`)
	other.Exec(`UPDATE t SET id = 20 WHERE id = 2; UPDATE u SET id = 20`)
	c.Expect(bothSums, "30|20")
	c.Exec(`COMMIT`)
	other.Expect(ids, "10; 20")
}

func TestRepeatableReadIsOneSnapshotOfAllTables(t *testing.T) {
	for _, writes := range [][]string{
		{`UPDATE t SET id = 2; UPDATE u SET id = 2`},
		{`INSERT INTO t VALUES (1)`, `INSERT INTO u VALUES (1)`, `DELETE FROM u`, `INSERT INTO u VALUES (5)`},
	} {
		c, other := twoTables(t)
		c.Exec(`BEGIN ISOLATION LEVEL REPEATABLE READ`, `SELECT 1`)
		other.Exec(writes...)
		c.Expect(ids, "1")
		c.Exec(`INSERT INTO t VALUES (3)`)
		c.Expect(bothSums, "4|1")
		c.Exec(`COMMIT`)
	}
}

func TestOnlySerializableRefusesWriteSkew(t *testing.T) {
	for level, want := range map[string]string{"REPEATABLE READ": "0|0", "SERIALIZABLE": "1|0"} {
		c, other := twoTables(t)
		c.Exec(`BEGIN ISOLATION LEVEL `+level, bothSums, `UPDATE t SET id = 0`)
		other.Exec(`BEGIN ISOLATION LEVEL `+level, bothSums, `UPDATE u SET id = 0`, `COMMIT`)
		if level == "SERIALIZABLE" {
			c.Refuses(`COMMIT`, "40001", "could not serialize")
		} else {
			c.Exec(`COMMIT`)
		}
		c.Expect(bothSums, want)
	}
}

func TestASerializableReportCommitsBesideWriters(t *testing.T) {
	c, other := twoTables(t)
	c.Exec(`BEGIN ISOLATION LEVEL SERIALIZABLE`, ids)
	other.Exec(`BEGIN ISOLATION LEVEL SERIALIZABLE; UPDATE t SET id = 0; UPDATE u SET id = 2; COMMIT`)
	c.Expect(bothSums, "1|1")
	c.Exec(`COMMIT`)
}

func TestATablesPropertyCanMakeAppendsConflict(t *testing.T) {
	c, other := twoTables(t)
	c.Exec(`ALTER TABLE t SET TBLPROPERTIES ('delta.isolationLevel' = 'Serializable')`, `BEGIN`, `DELETE FROM t WHERE id > 0`)
	other.Exec(`INSERT INTO t VALUES (2)`)
	c.Refuses(`COMMIT`, "40001", "could not serialize")
}

func TestACopyOfATableIsAnotherTable(t *testing.T) {
	c, _ := twoTables(t)
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(c.Warehouse+"/t")); err != nil {
		t.Fatal(err)
	}
	c.Exec(`UPDATE delta."`+folder+`" SET id = 5; UPDATE t SET id = 2`, `DROP TABLE t`, `UPDATE delta."`+folder+`" SET id = id + 1`)
	c.Expect(`SELECT id FROM delta."`+folder+`"`, "6")
}

func TestTablesThatAreLaterThanTheirCatalogShowAllRows(t *testing.T) {
	c, _ := twoTables(t)
	backup := t.TempDir()
	if err := os.CopyFS(backup, os.DirFS(c.Warehouse+"/_deltasql")); err != nil {
		t.Fatal(err)
	}
	for range 5 {
		c.Exec(`UPDATE t SET id = id + 1; UPDATE u SET id = id + 1`)
	}
	if err := errors.Join(os.RemoveAll(c.Warehouse+"/_deltasql"), os.CopyFS(c.Warehouse+"/_deltasql", os.DirFS(backup))); err != nil {
		t.Fatal(err)
	}
	restored := c.AnotherEngine()
	restored.Expect(bothSums, "6|6")
	restored.Exec(`BEGIN ISOLATION LEVEL REPEATABLE READ`)
	restored.Expect(bothSums, "6|6")
	restored.Exec(`UPDATE t SET id = 0; UPDATE u SET id = 1`, `COMMIT`)
	restored.Expect(bothSums, "0|1")
}

func TestAReplayLoadsNoOtherFileThanItsStatementDid(t *testing.T) {
	for _, load := range []string{`COPY t FROM '%s' (FORMAT csv)`, `INSERT INTO t SELECT * FROM read_csv('%s', header => false)`} {
		c, other := twoTables(t)
		file := c.Warehouse + "/load.csv"
		for _, meanwhile := range []func() error{
			func() error { return os.WriteFile(file, []byte("800\n"), 0o600) },
			func() error { return os.Remove(file) },
			nil,
		} {
			if err := os.WriteFile(file, []byte("70\n"), 0o600); err != nil {
				t.Fatal(err)
			}
			c.Exec(`BEGIN`, fmt.Sprintf(load, file), `UPDATE u SET id = id + 1`)
			other.Exec(`UPDATE u SET id = id + 1`)
			if meanwhile == nil {
				c.Exec(`COMMIT`)
			} else if err := meanwhile(); err != nil {
				t.Fatal(err)
			} else {
				c.Refuses(`COMMIT`, "40001", "")
			}
		}
		c.Expect(bothSums, "71|5")
	}
}

func TestOneTableIsNotWrittenByTwoPaths(t *testing.T) {
	c, _ := twoTables(t)
	if err := os.Symlink(c.Warehouse+"/t", c.Warehouse+"/link"); err != nil {
		t.Skip(err)
	}
	link := `delta."` + c.Warehouse + `/link"`
	c.Refuses(`INSERT INTO t VALUES (2); INSERT INTO `+link+` VALUES (3)`, "0A000", "one table")
	c.Exec(`BEGIN ISOLATION LEVEL SERIALIZABLE`, `INSERT INTO t SELECT id + 3 FROM `+link, `COMMIT`)
	c.Expect(ids, "1; 4")
}

func TestAKeyThatWasLostIsNotSeenTwice(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int PRIMARY KEY)`, `BEGIN`, `INSERT INTO t VALUES (1)`)
	c.AnotherEngine().Exec(`INSERT INTO t VALUES (1)`)
	c.Refuses(ids, "23505", "t_pkey")
}
