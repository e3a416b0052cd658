package modify_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func storedFiles(t *testing.T, c *sqltest.Conn) []string {
	return slices.Concat(filesUnder(t, c.Warehouse, ".parquet"), filesUnder(t, c.Warehouse, ".bin"))
}

func TestSmallChangesWriteNothingUntilTheCommit(t *testing.T) {
	eachKind(t, func(c *sqltest.Conn, properties string) {
		c.Exec(`CREATE TABLE t (id int, n int)`+properties, `INSERT INTO t SELECT i, i FROM generate_series(1, 6) i`)
		before := storedFiles(t, c)
		c.Exec(`BEGIN`, `UPDATE t SET n = 20 WHERE id = 2`, `INSERT INTO t VALUES (7, 7), (8, 8)`, `DELETE FROM t WHERE id IN (1, 8)`,
			`MERGE INTO t USING (VALUES (2, 21), (9, 9)) s(id, n) ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`,
			`SAVEPOINT s`, `DELETE FROM t WHERE id = 3`, `ROLLBACK TO s`, `INSERT INTO t VALUES (10, NULL)`)
		check := func() {
			c.Expect(allRows, "2|21; 3|3; 4|4; 5|5; 6|6; 7|7; 9|9; 10|NULL")
			c.Expect(`SELECT count(*) FROM t`, "8")
			c.Expect(`SELECT min(id), max(n), count(n) FROM t`, "2|21|7")
		}
		check()
		if after := storedFiles(t, c); !slices.Equal(before, after) {
			t.Errorf("the statements wrote files: %v", after)
		}
		c.Exec(`COMMIT`)
		check()
		if properties == "" {
			c.Expect(`SELECT count(*), sum(deleted_rows) FROM table_files('t')`, "1|0")
			c.Expect(metrics("numTargetFilesAdded", "numTargetFilesRemoved", "numTargetRowsCopied"), "TRANSACTION|1|1|4")
			return
		}
		c.Expect(`SELECT count(*), sum(deleted_rows) FROM table_files('t')`, "2|2")
		c.Expect(`SELECT _change_type, string_agg(id || ':' || coalesce(n, 0), ' ' ORDER BY id, n) FROM table_changes('t', 2) GROUP BY 1 ORDER BY 1`,
			"delete|1:1 8:8; insert|7:7 8:8 9:9 10:0; update_postimage|2:20 2:21; update_preimage|2:2 2:20")
		if added := len(storedFiles(t, c)) - len(before); added != 3 {
			t.Errorf("the commit wrote %d files, and not one each of rows, vectors and changes", added)
		}
	})
}

func TestStatementsThatLookAtFilesStoreTheDrafts(t *testing.T) {
	eachKind(t, func(c *sqltest.Conn, properties string) {
		c.Exec(`CREATE TABLE t (id int, n int)`+properties, `INSERT INTO t VALUES (1, 1), (2, 2)`, `BEGIN`, `UPDATE t SET n = 3 WHERE id = 1`)
		c.Expect(`FSCK REPAIR TABLE t`, "")
		c.Exec(`UPDATE t SET n = 4 WHERE id = 1`)
		stored := func(path string) bool {
			return slices.ContainsFunc(storedFiles(t, c), func(file string) bool { return strings.HasSuffix(file, path) })
		}
		for path := range strings.SplitSeq(c.Rows(`SELECT substring(path FROM 'part-.*') FROM table_files('t')`), "; ") {
			if !stored(path) {
				t.Errorf("table_files lists %s, which does not exist", path)
			}
		}
		c.Exec(`COMMIT`)
		c.Expect(allRows, "1|4; 2|2")
	})
}

func TestLongTransactionStoresItsDraftsOnTheWay(t *testing.T) {
	eachKind(t, func(c *sqltest.Conn, properties string) {
		c.Exec(`CREATE TABLE t (id int, n int)`+properties, `INSERT INTO t SELECT i, 0 FROM generate_series(1, 400) i`, `BEGIN`, `INSERT INTO t VALUES (0, 0)`)
		for id := range 300 {
			c.Exec(fmt.Sprintf(`UPDATE t SET n = n + 1 WHERE id = %d`, id))
		}
		if len(storedFiles(t, c)) == 1 {
			t.Error("all drafts are still in memory")
		}
		c.Exec(`COMMIT`)
		c.Expect(`SELECT count(*), count(DISTINCT id), sum(n) FROM t`, "401|401|300")
		if properties != "" {
			c.Expect(`SELECT _change_type, count(*) FROM table_changes('t', 2) GROUP BY 1 ORDER BY 1`, "insert|1; update_postimage|300; update_preimage|300")
		}
	})
}

func TestRewriteKeepsFilesApartAndRowsInOrder(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`SET deltasql.threads = 1`, `CREATE TABLE t (noise text, id int, n int)`)
	for _, from := range []int{1, 10_001} {
		c.Exec(fmt.Sprintf(`INSERT INTO t SELECT md5(i::text), i, 0 FROM generate_series(%d, %d) i`, from, from+9_999))
	}
	c.Exec(`BEGIN`)
	for _, id := range []int{1, 2048, 2049, 5000, 10_000, 10_001, 20_000, 5000} {
		c.Exec(fmt.Sprintf(`UPDATE t SET n = n + 1 WHERE id = %d`, id))
	}
	c.Exec(`COMMIT`)
	c.Expect(`SELECT count(*), sum(n) FROM t`, "20000|8")
	c.Expect(countFiles, "2")
	c.Expect(`SELECT count(*) <= 1 FROM (SELECT id - lag(id) OVER () AS step FROM t) s WHERE step <> 1`, "true")
	if plan := c.Rows(`EXPLAIN ANALYZE SELECT * FROM t WHERE id = 10000`); !strings.Contains(plan, "files read: 1 of 2") {
		t.Errorf("the files' bounds overlap: %s", plan)
	}
}

func TestRewriteKeepsOrderWhereItStartsAgain(t *testing.T) {
	c := sqltest.Open(t)
	const ids = `SELECT string_agg(id::text, ' ') FROM t`
	c.Exec(`SET deltasql.threads = 1`, `CREATE TABLE t (id int, n int)`, `INSERT INTO t SELECT (i + 3000) % 6000, 0 FROM generate_series(0, 5999) i`)
	before := c.Rows(ids)
	c.Exec(`UPDATE t SET n = 1 WHERE id IN (5998, 5999, 0, 1)`)
	c.Expect(`SELECT sum(n) FROM t`, "4")
	if c.Rows(ids) != before {
		t.Error("the rows have moved")
	}
}

func BenchmarkPointUpdates(b *testing.B) {
	const rows, clients = 100_000, 16
	c := sqltest.Open(b)
	c.Exec(`CREATE TABLE t (aid int PRIMARY KEY, bid int, abalance int, filler char(84))`,
		fmt.Sprintf(`INSERT INTO t SELECT i, 1, 0, '' FROM generate_series(1, %d) i`, rows))
	b.ReportAllocs()
	b.ResetTimer()
	var started atomic.Int64
	var running sync.WaitGroup
	for range clients {
		client := c.Another()
		running.Go(func() {
			for n := started.Add(1); n <= int64(b.N); n = started.Add(1) {
				if err := client.Try(fmt.Sprintf(`UPDATE t SET abalance = abalance + %d WHERE aid = %d`, n%9973, n*7919%rows+1)); err != nil {
					b.Error(err)
				}
			}
		})
	}
	running.Wait()
	commits, _ := strconv.ParseFloat(c.Rows(lastVersion), 64)
	b.ReportMetric(float64(b.N)/commits, "updates/commit")
}
