package reading_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
)

// restate replaces the statistics in a table's commit, and drops its tags, as if another engine had written it.
func (d database) restate(table string, version int, stats string) database {
	d.Helper()
	return d.rewriteCommit(table, version, `"stats":"(\\.|[^"\\])*"(,"tags":\{[^}]*\})?`, `"stats":`+strconv.Quote(stats))
}

func (d database) rewriteCommit(table string, version int, pattern, replacement string) database {
	d.Helper()
	path := filepath.Join(d.folder, table, "_delta_log", fmt.Sprintf("%020d.json", version))
	text, err := os.ReadFile(path)
	d.check(err)
	text = regexp.MustCompile(pattern).ReplaceAllLiteral(text, []byte(replacement))
	d.check(os.WriteFile(path, text, 0o600))
	return openAt(d.T, d.folder)
}

func TestLossyStatisticsLoseNoRow(t *testing.T) {
	for name, c := range map[string]struct{ columnType, values, low, high, predicate string }{
		"timestamp cut to milliseconds": {"timestamptz", "('2024-01-01 00:00:00.123456')", `"2024-01-01T00:00:00.123Z"`, `"2024-01-01T00:00:00.123Z"`, "c > '2024-01-01 00:00:00.1232'"},
		"NaN left out":                  {"float8", "(1), ('NaN')", "1.0", "1.0", "c > 5"},
		"infinity as null":              {"float8", "(1), ('Infinity')", "1.0", "null", "c > 5"},
		"decimal with an exponent":      {"numeric(20,16)", "(0)", "0E-16", "0E-16", "c = 0"},
		"rounded decimal":               {"numeric(18,2)", "(1234567890123456.77)", "1234567890123456.8", "1234567890123456.8", "c = 1234567890123456.77"},
		"string cut to a bare prefix":   {"text", "(repeat('a', 40))", strconv.Quote(strings.Repeat("a", 32)), strconv.Quote(strings.Repeat("a", 32)), "c = repeat('a', 40)"},
		"unparsable bounds":             {"int", "(7)", `"x"`, "[]", "c = 7"},
	} {
		t.Run(name, func(t *testing.T) {
			d := open(t, "CREATE TABLE t (c "+c.columnType+")", "INSERT INTO t VALUES "+c.values)
			want := d.rows("SELECT min(c), max(c) FROM t")
			d = d.restate("t", 1, fmt.Sprintf(`{"numRecords":%d,"minValues":{"c":%s},"maxValues":{"c":%s},"nullCount":{"c":0}}`,
				strings.Count(c.values, "), (")+1, c.low, c.high))
			d.expect("SELECT count(*) FROM t WHERE "+c.predicate, "1")
			d.expect("SELECT min(c), max(c) FROM t", want...)
		})
	}
}

func TestColumnsWithoutStatistics(t *testing.T) {
	var columns []string
	for i := range 33 {
		columns = append(columns, fmt.Sprintf("c%d int NOT NULL", i+1))
	}
	d := open(t, "CREATE TABLE t ("+strings.Join(columns, ", ")+")", "INSERT INTO t VALUES (1"+strings.Repeat(", 1", 32)+")")
	d.expect("SELECT c1 FROM t WHERE c33 = 1", "1")
	d.restate("t", 1, "").expect("SELECT count(*), max(c1) FROM t WHERE c1 = 1", "1|1")
}

func TestAddedColumnIsNullInOldRows(t *testing.T) {
	d := open(t, "CREATE TABLE t AS SELECT 1 AS a", "ALTER TABLE t ADD COLUMN b int", "INSERT INTO t VALUES (2, 2)")
	d.expect("SELECT a FROM t WHERE b IS NULL", "1")
	d.expect("SELECT count(b), min(b) FROM t", "1|2")
}

func TestEmptyPartitionIsNullAfterACheckpoint(t *testing.T) {
	d := open(t, "CREATE TABLE t (p text, v int) PARTITIONED BY (p) TBLPROPERTIES ('delta.checkpointInterval' = '2')", "INSERT INTO t VALUES (NULL, 1)")
	d.rewriteCommit("t", 1, `"p":null`, `"p":""`).run("INSERT INTO t VALUES ('a', 2)")
	openAt(t, d.folder).expect("SELECT v FROM t WHERE p IS NULL", "1")
}

func TestDeletedRowsStayDeleted(t *testing.T) {
	d := open(t, "CREATE TABLE t TBLPROPERTIES ('delta.enableDeletionVectors' = 'true', 'delta.checkpointInterval' = '1') AS SELECT i FROM generate_series(1, 10) g(i)")
	d.run("DELETE FROM t WHERE i = 5").expect("SELECT count(*) FROM t", "9")
	d.run("DELETE FROM t WHERE i = 10").expect("SELECT count(*), max(i) FROM t", "8|9")
	d.run("ALTER TABLE t SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'false')")
	openAt(t, d.folder).expect("SELECT sum(i) FROM t", "40")
	d.run("DELETE FROM t").expect("SELECT count(*) FROM t", "0")
}

func TestDamagedFileIsNamed(t *testing.T) {
	d := open(t, "CREATE TABLE t AS SELECT 1 AS a")
	files, err := filepath.Glob(filepath.Join(d.folder, "t", "*.parquet"))
	d.check(err)
	data, err := os.ReadFile(files[0])
	d.check(err)
	clear(data[4:20])
	d.check(os.WriteFile(files[0], data, 0o600))
	if _, err := d.try("SELECT a FROM t"); err == nil || !strings.Contains(err.Error(), files[0]) {
		t.Fatalf("got %v", err)
	}
}

func TestChangeFeed(t *testing.T) {
	for _, deletionVectors := range []string{"false", "true"} {
		d := open(t, "CREATE TABLE t (p int, v int) PARTITIONED BY (p) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true', 'delta.enableDeletionVectors' = '"+deletionVectors+"')",
			"INSERT INTO t VALUES (1, 1), (1, 2), (2, 3)", "UPDATE t SET v = 20 WHERE v = 2", "DELETE FROM t WHERE p = 2", "OPTIMIZE t", "DELETE FROM t WHERE v = 1")
		const columns = "SELECT p, v, _change_type FROM "
		d.expect(columns+"table_changes('t', 1, 1) ORDER BY v", "1|1|insert", "1|2|insert", "2|3|insert")
		d.expect(columns+"table_changes('t', 2) ORDER BY _commit_version, v", "1|2|update_preimage", "1|20|update_postimage", "2|3|delete", "1|1|delete")
	}
	if _, err := open(t, "CREATE TABLE t AS SELECT 1 AS a").try("SELECT * FROM table_changes('t', 0)"); err == nil || !strings.Contains(err.Error(), "not recorded") {
		t.Fatalf("got %v", err)
	}
}
