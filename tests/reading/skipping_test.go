package reading_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// tenFiles has the ids 0 to 999, a hundred to a file, and columns that rise with them.
func tenFiles(t *testing.T) database {
	return open(t, `CREATE TABLE t (id int, s text, d date, ts timestamptz, n int, r struct<a:int>, f float8)`).appendEach(10, `
		INSERT INTO t SELECT i, 'k' || lpad(i::text, 3, '0'), date '2020-01-01' + i, timestamptz '2020-01-01' + i * interval '1 hour',
			CASE WHEN i <> 512 THEN i END, named_struct('a', i), i
		FROM generate_series(%[1]d * 100, %[1]d * 100 + 99) g(i)`)
}

func TestStatisticsSkipFiles(t *testing.T) {
	d := tenFiles(t)
	for predicate, files := range map[string]int{
		"id = 512": 1, "512 < id": 5, "id <= 100": 2, "id IN (5, 7, 950)": 2, "id BETWEEN 190 AND 210": 2, "id = 5000": 0,
		"s LIKE 'k51%'": 1, "n IS NULL": 1, "n IS NOT DISTINCT FROM 3": 1, "NOT (id >= 100 OR s > 'k2')": 1,
		"id < 100 OR id >= 900": 2, "id > 100 AND s < 'k300'": 2, "(r).a = 512": 1, "f > 950": 1,
		"id::bigint = 512": 1, "id::numeric > 899.5": 1, "id + 1 = 513": 1, "1000 - id < 50": 1,
		"ts::date = '2020-01-02'": 1, "extract(year FROM d) = 2022": 3, "date_trunc('month', ts) = '2020-02-01'": 3,
		"d >= timestamp '2022-09-01 12:00'": 1, "id % 2 = 0": 10,
	} {
		d.expectCounter("files read", "SELECT * FROM t WHERE "+predicate, files)
	}
	d.expectCounter("files removed by statistics", "SELECT * FROM t WHERE id = $1", 9, 512)
	d.expectCounter("files read", "SELECT * FROM t WHERE ts < $1", 1, time.Date(2020, 1, 2, 0, 0, 0, 0, time.UTC))
}

func TestJoinKeysSkipFiles(t *testing.T) {
	d := tenFiles(t)
	query := "SELECT s FROM t JOIN (VALUES (5), (950)) k(id) USING (id) ORDER BY 1"
	d.expect(query, "k005", "k950")
	d.expectCounter("files read", query, 2)
}

func TestScatteredRowsEarnAHint(t *testing.T) {
	d := open(t, "CREATE TABLE t (id int)").appendEach(3, "INSERT INTO t SELECT 3 * i + %d FROM generate_series(0, 99) g(i)")
	for predicate, want := range map[string]bool{"id = 50": true, "id > 50": false, "id % 100 = 0": false} {
		plan := strings.Join(d.rows("EXPLAIN ANALYZE SELECT * FROM t WHERE "+predicate), "\n")
		if strings.Contains(plan, "ZORDER BY (id)") != want {
			t.Errorf("%s:\n%s", predicate, plan)
		}
	}
}

func TestLimitsStopEarly(t *testing.T) {
	d := tenFiles(t)
	for query, files := range map[string]int{
		"SELECT * FROM t LIMIT 5": 1, "SELECT * FROM t LIMIT 50 OFFSET 100": 2,
		"SELECT * FROM t ORDER BY id DESC LIMIT 3": 1, "SELECT * FROM t ORDER BY s LIMIT 101": 2,
		"SELECT * FROM t ORDER BY n DESC LIMIT 3": 2,
	} {
		d.expectCounter("files read", query, files)
	}
	d.expect("SELECT n FROM t ORDER BY n DESC LIMIT 2", "NULL", "999")
	filtered := "SELECT id FROM t WHERE id % 7 = 0 ORDER BY id DESC LIMIT 2"
	d.expect(filtered, "994", "987")
}

func TestTheLogAloneAnswers(t *testing.T) {
	d := open(t, "CREATE TABLE t (p int, v int) PARTITIONED BY (p)", "INSERT INTO t VALUES (1, 5), (1, NULL), (2, -3), (NULL, 9)")
	d.expectCounter("files removed by partition pruning", "SELECT * FROM t WHERE p % 2 = 1", 2)
	files, err := filepath.Glob(filepath.Join(d.folder, "t", "p=*", "*.parquet"))
	d.check(err)
	for _, file := range files {
		d.check(os.Remove(file))
	}
	d.expect("SELECT count(*), count(v), min(v), max(v), max(p), count(p) FROM t", "4|3|-3|9|2|3")
	d.expect("SELECT count(*), max(v) FROM t WHERE p = 1", "2|5")
	d.expect("SELECT p, count(*) FROM t GROUP BY p ORDER BY p", "1|2", "2|1", "NULL|1")
	d.expectCounter("files read", "SELECT count(*) FROM t", 0)
	if _, err := d.try("SELECT sum(v) FROM t"); err == nil {
		t.Error("a missing data file went unnoticed")
	}
}

func TestPagesAreSkippedAndPositionsKept(t *testing.T) {
	d := open(t, "CREATE TABLE t (id int, l int[]) TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')",
		"INSERT INTO t SELECT i, array[i, -i] FROM generate_series(0, 99999) g(i) ORDER BY i",
		"DELETE FROM t WHERE id = 90001")
	query := "SELECT id, l[2] FROM t WHERE id BETWEEN 90000 AND 90002 ORDER BY id"
	d.expect(query, "90000|-90000", "90002|-90002")
	if skipped := d.counter("rows skipped by page index", query); skipped < 20_000 {
		t.Errorf("only %d rows were skipped", skipped)
	}
	d.expect("SELECT count(*), sum(id) FROM t", fmt.Sprintf("99999|%d", 99999*100000/2-90001))
}

func TestGeneratedPartitionColumnsSkipFiles(t *testing.T) {
	d := open(t, `CREATE TABLE t (ts timestamp, day date GENERATED ALWAYS AS (CAST(ts AS date))) PARTITIONED BY (day)
		TBLPROPERTIES ('delta.dataSkippingNumIndexedCols' = '0')`,
		"INSERT INTO t (ts) VALUES ('2024-01-01 23:59:59.999999'), ('2024-01-02'), ('2024-01-03 12:00'), (NULL)")
	d.expectCounter("files removed by partition pruning", "SELECT * FROM t WHERE ts >= '2024-01-02' AND ts < '2024-01-03'", 2)
	d.expect("SELECT count(ts) FROM t WHERE ts > '2024-01-01 23:59:59.999998'", "3")
}

func TestFailingFilterSparesRowsThatNeverReachIt(t *testing.T) {
	d := open(t, "CREATE TABLE t (p text, kind text, v text) PARTITIONED BY (p)",
		"INSERT INTO t SELECT w, CASE w WHEN 'x' THEN 'word' ELSE 'number' END, w FROM (VALUES ('x'), ('7')) v(w), generate_series(1, 50)",
		"CREATE TABLE u AS SELECT * FROM t")
	d.expect("SELECT count(*) FROM t WHERE kind = 'number' AND p::int = 7", "50")
	d.expect("SELECT count(*) FROM u WHERE kind = 'number' AND v::int = 7", "50")
}
