package modify_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

// editCommit makes a commit of table t look like another engine's.
func editCommit(t *testing.T, c *sqltest.Conn, version int, oldAndNew ...string) {
	path := filepath.Join(c.Warehouse, "t", "_delta_log", fmt.Sprintf("%020d.json", version))
	before, err := os.ReadFile(path)
	after := strings.NewReplacer(oldAndNew...).Replace(string(before))
	if err != nil || after == string(before) {
		t.Fatalf("nothing to replace in %s: %v", before, err)
	}
	if err := os.WriteFile(path, []byte(after), 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestRewriteKeepsAPartitionValueWithoutAZone(t *testing.T) {
	eachKind(t, func(c *sqltest.Conn, properties string) {
		c.Exec(`CREATE TABLE t (id int, v int, p timestamptz) PARTITIONED BY (p)`+properties,
			`INSERT INTO t SELECT i, 0, '2024-01-15 16:00Z' FROM generate_series(1, 4) i`)
		editCommit(t, c, 1, `"2024-01-15T16:00:00.000000Z"`, `"2024-01-15 16:00:00"`)
		c.Exec(`INSERT INTO t SELECT i, 0, '2024-01-15 16:00Z' FROM generate_series(5, 6) i`)
		c.Exec(`UPDATE t SET v = 1 WHERE id IN (1, 5)`, `DELETE FROM t WHERE id = 2`, `UPDATE t SET p = p + interval '1 hour' WHERE id = 3`,
			`OPTIMIZE t`, `OPTIMIZE t ZORDER BY (id)`, `SET TimeZone = 'America/Los_Angeles'`, `UPDATE t SET v = 2`)
		const hours = `SELECT id, extract(hour FROM p)::int FROM t ORDER BY id`
		c.Expect(hours, "1|16; 3|9; 4|16; 5|8; 6|8")
		c.Exec(`SET TimeZone = 'UTC'`)
		c.Expect(hours, "1|16; 3|17; 4|16; 5|16; 6|16")
	})
}

func TestIdleMergeIsNotInTheChangeFeed(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')`, `INSERT INTO t VALUES (1)`, `INSERT OVERWRITE t VALUES (1)`)
	c.Expect(`SELECT count(*) FROM table_changes('t', 2)`, "2")
	editCommit(t, c, 2, `"WRITE"`, `"MERGE"`,
		`"operationMetrics":{`, `"operationMetrics":{"numTargetRowsInserted":"0","numTargetRowsUpdated":"0","numTargetRowsDeleted":"0",`)
	c.Expect(`SELECT count(*) FROM table_changes('t', 2)`, "0")
}

func TestVoidMembersAreNotWritten(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (s struct<v: boolean, a: int>)`)
	editCommit(t, c, 0, "boolean", "void")
	c.Exec(`INSERT INTO t VALUES (ROW(NULL, 7)), (NULL)`)
	c.Expect(`SELECT (s).a, (s).v FROM t`, "7|NULL; NULL|NULL")
	c.Expect(fmt.Sprintf(`SELECT s FROM read_parquet('%s/t/*.parquet') WHERE (s).a = 7`, c.Warehouse), `{"a":7}`)
}

func TestTableWithAManifestIsNotWritten(t *testing.T) {
	const key = "delta.compatibility.symlinkFormatManifest.enabled"
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int) TBLPROPERTIES ('placeholder' = 'true')`)
	editCommit(t, c, 0, "placeholder", key)
	c.Refuses(`INSERT INTO t VALUES (1)`, "0A000", key)
	c.Exec(`ALTER TABLE t UNSET TBLPROPERTIES ('`+key+`')`, `INSERT INTO t VALUES (1)`)
}

func TestFileWithoutFieldIDsIsRefusedInIDMode(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 1 AS a`, `ALTER TABLE t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')`)
	editCommit(t, c, 1, `"delta.columnMapping.mode":"name"`, `"delta.columnMapping.mode":"id"`)
	c.Refuses(`SELECT a FROM t`, "XX001", "no field IDs")
}

func TestPropertyIsUnsetAsItIsSpelled(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (a int) TBLPROPERTIES ('delta.appendOnly' = 'true')`)
	editCommit(t, c, 0, "delta.appendOnly", "delta.appendonly")
	c.Exec(`ALTER TABLE t UNSET TBLPROPERTIES ('delta.appendonly')`)
	c.Expect(`SELECT count(*) FROM (SHOW TBLPROPERTIES t) p WHERE key ILIKE '%append%'`, "0")
}

func TestConstraintIsDroppedWhateverItsCase(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (a int CONSTRAINT positive CHECK (a > 0))`)
	editCommit(t, c, 0, "constraints.positive", "constraints.Positive")
	c.Exec(`ALTER TABLE t DROP CONSTRAINT positive`, `INSERT INTO t VALUES (0)`)
}

func TestChangeFeedKeepsAPartitionValueWithoutAZone(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int, p timestamptz) PARTITIONED BY (p) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true')`,
		`INSERT INTO t VALUES (1, '2024-01-15 16:00Z'), (2, '2024-01-15 16:00Z')`)
	editCommit(t, c, 1, `"2024-01-15T16:00:00.000000Z"`, `"2024-01-15 16:00:00"`)
	c.Exec(`BEGIN`, `UPDATE t SET id = 3 WHERE id = 1`, `TRUNCATE t`, `COMMIT`, `SET TimeZone = 'Asia/Tokyo'`)
	c.Expect(`SELECT extract(hour FROM p)::int, count(*) FROM table_changes('t', 2) GROUP BY 1`, "16|4")
}

func TestDamagedTableCanBeDropped(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int)`, `INSERT INTO t VALUES (1)`)
	if err := os.Truncate(filepath.Join(c.Warehouse, "t", "_delta_log", "00000000000000000001.json"), 0); err != nil {
		t.Fatal(err)
	}
	c.Refuses(`INSERT INTO t VALUES (2)`, "XX001", "it is empty")
	c.Exec(`DROP TABLE t`, `CREATE TABLE t AS SELECT 3 AS id`)
	c.Expect(`TABLE t`, "3")
}
