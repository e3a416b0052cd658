package maintain_test

import (
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

const (
	countFiles  = `SELECT count(*) FROM table_files('t')`
	lastVersion = `SELECT version FROM (DESCRIBE HISTORY t LIMIT 1) h`
)

// expectSettled runs a statement again, which must make no commit.
func expectSettled(c *sqltest.Conn, statement string) {
	version := c.Rows(lastVersion)
	c.Expect(statement, "0|0|0|0|0|0")
	c.Expect(lastVersion, version)
}

func appendRanges(c *sqltest.Conn, values string, files, rows int) {
	for file := range files {
		c.Exec(fmt.Sprintf(`INSERT INTO t SELECT %s FROM generate_series(%d, %d) g(i)`, values, file*rows+1, (file+1)*rows))
	}
}

func TestOptimizeMergesEachSelectedPartition(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int, p int) PARTITIONED BY (p) TBLPROPERTIES ('delta.appendOnly' = 'true', 'delta.enableChangeDataFeed' = 'true')`)
	expectSettled(c, `OPTIMIZE t`)
	appendRanges(c, `i, nullif(i % 3, 0)`, 4, 30)
	c.Exec(`OPTIMIZE t WHERE p > 1 OR p IS NULL`)
	c.Expect(countFiles, "6")
	c.Expect(`SELECT operation, operationParameters['predicate'], operationMetrics['numRemovedFiles'], operationMetrics['numAddedFiles'], isolationLevel
		FROM (DESCRIBE HISTORY t LIMIT 1) h`, `OPTIMIZE|["p > 1 OR p IS NULL"]|8|2|SnapshotIsolation`)
	c.Exec(`OPTIMIZE t`)
	c.Expect(countFiles, "3")
	c.Expect(`SELECT p, count(*), sum(id) FROM t GROUP BY p ORDER BY p`, "1|40|2380; 2|40|2420; NULL|40|2460")
	c.Expect(`SELECT count(*) FROM table_changes('t', 5)`, "0")
	expectSettled(c, `OPTIMIZE t`)
}

func TestOptimizeRefusesWhatItCannotDo(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int, list int[], p int) PARTITIONED BY (p)`, `CREATE TABLE clustered (id int) CLUSTER BY (id)`)
	c.Refuses(`OPTIMIZE t WHERE id = 1`, "42P10", "only partition columns")
	c.Refuses(`OPTIMIZE t WHERE p IN (SELECT 1)`, "42P10", "only partition columns")
	c.Refuses(`OPTIMIZE t ZORDER BY (p)`, "42P10", "partition column")
	c.Refuses(`OPTIMIZE t ZORDER BY (nothing)`, "42703", "does not exist")
	c.Refuses(`OPTIMIZE t ZORDER BY (list)`, "42804", "of type array")
	c.Refuses(`OPTIMIZE t ZORDER BY (id, ID)`, "42701", "more than once")
	c.Refuses(`OPTIMIZE t FULL`, "42809", "clustering columns")
	c.Refuses(`OPTIMIZE clustered ZORDER BY (id)`, "42809", "clustered table")
	c.Exec(`BEGIN`, `INSERT INTO t (id) VALUES (1)`)
	c.Refuses(`OPTIMIZE t`, "25001", "has changed")
}

func TestOptimizeSeesEarlierStatementsOfItsMessage(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id`, `INSERT INTO t VALUES (2); OPTIMIZE t; INSERT INTO t VALUES (3)`)
	c.Expect(`SELECT rows FROM table_files('t') ORDER BY rows`, "1; 2")
	c.Expect(`SELECT sum(id) FROM t`, "6")
}

func TestOptimizeHonoursTheTargetSize(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int, noise text)`)
	appendRanges(c, `i, md5(i::text)`, 30, 500)
	c.Exec(`ALTER TABLE t SET TBLPROPERTIES ('delta.targetFileSize' = '128kb')`, `OPTIMIZE t`)
	c.Expect(`SELECT count(*) BETWEEN 3 AND 7, max(size) < 200000, sum(rows) FROM table_files('t')`, "true|true|15000")
	expectSettled(c, `OPTIMIZE t`)
}

func TestOptimizeAndReorgPurge(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int, secret text) TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.columnMapping.mode' = 'name')`)
	appendRanges(c, `i, 'x'`, 3, 10)
	c.Exec(`DELETE FROM t WHERE id = 5`, `REORG TABLE t APPLY (PURGE)`)
	c.Expect(`SELECT rows, deleted_rows FROM table_files('t') ORDER BY rows`, "9|0; 10|0; 10|0")
	expectSettled(c, `REORG TABLE t APPLY (PURGE)`)

	c.Exec(`ALTER TABLE t DROP COLUMN secret`, `REORG TABLE t APPLY (PURGE)`)
	c.Expect(`SELECT count(*) FROM (DESCRIBE SELECT * FROM read_parquet('`+c.Warehouse+`/t/`+c.Rows(`SELECT path FROM table_files('t')`)+`')) d`, "1")

	c.Exec(`DELETE FROM t WHERE id = 6`, `OPTIMIZE t`)
	c.Expect(`SELECT operationMetrics['numDeletionVectorsRemoved'] FROM (DESCRIBE HISTORY t LIMIT 1) h`, "1")
	c.Expect(`SELECT rows, deleted_rows FROM table_files('t')`, "28|0")
}

func TestZOrderLetsEveryKeySkipFiles(t *testing.T) {
	for name, y := range map[string]string{
		"uniform": `(i * 7919 % 20011)::int`,
		"skewed":  `exp(i * 7919 % 20011 / 100.0::float8)`,
		"text":    `'https://' || md5(i::text)`,
	} {
		t.Run(name, func(t *testing.T) {
			c := sqltest.Open(t)
			c.Exec(`CREATE TABLE t AS SELECT i, named_struct('x', i * 104729 % 20021) AS s, ` + y + ` AS y FROM generate_series(1::bigint, 20000) g(i)`)
			before := c.Rows(`SELECT md5(string_agg(i || ' ' || (s).x || ' ' || y, ',' ORDER BY i)) FROM t`)
			target := c.Rows(`SELECT sizeInBytes / 70 + 1 FROM (DESCRIBE DETAIL t) d`)
			c.Exec(`ALTER TABLE t SET TBLPROPERTIES ('delta.targetFileSize' = '`+target+`')`, `OPTIMIZE t ZORDER BY (s.x, y)`)
			c.Expect(countFiles, "70")
			c.Expect(`SELECT count(*) FILTER (WHERE (s).x BETWEEN ((min_values).s).x AND ((max_values).s).x) <= count(*) / 4,
					count(*) FILTER (WHERE y BETWEEN (min_values).y AND (max_values).y) <= count(*) / 4
				FROM t, table_files('t') WHERE i <= 100`, "true|true")
			c.Expect(`SELECT md5(string_agg(i || ' ' || (s).x || ' ' || y, ',' ORDER BY i)) FROM t`, before)
			expectSettled(c, `OPTIMIZE t ZORDER BY (s.x, y)`)
		})
	}
}

func TestZOrderTakesNullsAndAnyScalarType(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (a boolean, b numeric(30,2), c bytea, d date, e int, p int) PARTITIONED BY (p)`)
	appendRanges(c, `i % 2 = 0, nullif(i % 5, 0), 'x', DATE '2024-01-01' + i, NULL, i % 2`, 2, 50)
	c.Exec(`OPTIMIZE t ZORDER BY (a, b, c, d, e)`)
	c.Expect(`SELECT count(*), count(b), count(DISTINCT d) FROM t`, "100|80|100")
	c.Expect(countFiles, "2")
}

func TestClusteringIsIncremental(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int, noise text) CLUSTER BY (noise) TBLPROPERTIES ('delta.targetFileSize' = '32kb')`)
	appendRanges(c, `i, md5(i::text)`, 2, 2000)
	c.Exec(`OPTIMIZE t`)
	c.Expect(`SELECT count(*) FROM table_files('t') WHERE md5('7') BETWEEN (min_values).noise AND (max_values).noise`, "1")
	expectSettled(c, `OPTIMIZE t`)

	const removed = `SELECT operationMetrics['numRemovedFiles'], operationParameters['clusterBy'] FROM (DESCRIBE HISTORY t LIMIT 1) h`
	c.Exec(`INSERT INTO t VALUES (0, 'a')`, `OPTIMIZE t`)
	c.Expect(removed, `1|["noise"]`)
	c.Exec(`INSERT INTO t VALUES (0, 'b')`, `OPTIMIZE t`)
	c.Expect(removed, `2|["noise"]`)

	files := c.Rows(countFiles)
	c.Exec(`ALTER TABLE t CLUSTER BY (id)`, `OPTIMIZE t FULL`)
	c.Expect(removed, files+`|["id"]`)
	c.Expect(`SELECT count(*) FROM t`, "4002")
}

func TestOptimizeBesideWritersLosesNothing(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 0 AS id, 0 AS n`)
	var writers errgroup.Group
	for _, statement := range []string{`INSERT INTO t VALUES (1, 1)`, `UPDATE t SET n = n + 1 WHERE id = 0`, `OPTIMIZE t`, `OPTIMIZE t ZORDER BY (id)`} {
		conn := c.Another()
		writers.Go(func() (err error) {
			for i := 0; i < 15 && err == nil; i++ {
				err = conn.Try(statement)
			}
			return err
		})
	}
	if err := writers.Wait(); err != nil {
		t.Fatal(err)
	}
	c.Expect(`SELECT id, count(*), sum(n) FROM t GROUP BY id ORDER BY id`, "0|1|15; 1|15|15")
}
