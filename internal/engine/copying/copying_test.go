package copying_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/testkit"
	"github.com/deltasql/deltasql/internal/testkit/sqltest"
	"github.com/deltasql/deltasql/sql"
)

// write makes a file in a folder, and returns its path as a SQL string.
func write(t *testing.T, folder, name, content string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return sql.QuoteString(path)
}

func TestCopyFromIsOneCommitOrNothing(t *testing.T) {
	c, folder := sqltest.Open(t), t.TempDir()
	c.Exec("CREATE TABLE t (id int NOT NULL, name varchar(3), kind text DEFAULT 'plain')")
	write(t, folder, "a.csv", "name,id\nAda,1\n")
	write(t, folder, "b.csv", "ID\n2\n3\n")
	load := "COPY t FROM " + sql.QuoteString(folder)
	c.Exec(load + " WHERE id <> 3")
	c.Expect("SELECT * FROM t ORDER BY id", "1|Ada|plain; 2|NULL|plain")

	write(t, folder, "c.csv", "id,name\n4,Bob\n5,Carol\n")
	c.Refuses(load, "22001", `c.csv, line 3, column 2 ("name")`)
	write(t, folder, "c.csv", "id,name\n,Bob\n")
	c.Refuses(load, "23502", "id")
	c.Expect("SELECT max(version) FROM (DESCRIBE HISTORY t) h", "1")
	c.Refuses("COPY t (id, nope) FROM "+sql.QuoteString(folder), "42703", "nope")
}

func TestEveryFormatReadsBack(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT * FROM (VALUES (1, 'Çğış', 1.50::numeric(3,2), DATE '2024-01-31', 'a/b'), (2, '', NULL, NULL, NULL))
		v (id, "Ad Soyad", price, day, k)`)
	want := c.Rows("SELECT * FROM t ORDER BY id")
	for _, format := range []string{"csv", "json", "parquet"} {
		folder := sql.QuoteString(t.TempDir() + "/")
		export := fmt.Sprintf("COPY t TO %s (FORMAT %s, PARTITION_BY (k), COMPRESSION zstd, OVERWRITE%s)", folder, format,
			map[string]string{"csv": ", HEADER"}[format])
		c.Exec(export, export, "CREATE OR REPLACE TABLE u AS SELECT * FROM t LIMIT 0", "COPY u FROM "+folder)
		c.Expect("SELECT * FROM u ORDER BY id", want)
		c.Expect(fmt.Sprintf("SELECT * FROM read_%s(%s) ORDER BY id", format, folder), want)
	}
}

func TestCopyToStaysClearOfTables(t *testing.T) {
	c, elsewhere := sqltest.Open(t), t.TempDir()
	c.Exec("CREATE TABLE t AS SELECT 1 AS n", "CREATE TABLE delta."+sql.QuoteIdent(elsewhere+"/u")+" AS TABLE t")
	for _, path := range []string{c.Warehouse + "/t/", c.Warehouse + "/t/x.csv", c.Warehouse + "/", elsewhere + "/", elsewhere + "/u/_delta_log/x.json"} {
		c.Refuses("COPY t TO "+sql.QuoteString(path)+" (OVERWRITE)", "42P17", "cannot use location")
	}
	c.Expect("TABLE t", "1")
}

func TestLateTextDoesNotFailATable(t *testing.T) {
	c := sqltest.Open(t)
	file := write(t, t.TempDir(), "late.csv", "code\n"+strings.Repeat("12\n", 899_998)+"n/a\n")
	c.Exec("CREATE TABLE t AS SELECT * FROM read_csv(" + file + ")")
	c.Expect("SELECT count(*), min(code), max(code) FROM t", "899999|12|n/a")
}

func TestCorpusFiles(t *testing.T) {
	c, folder := sqltest.Open(t), testkit.Corpus(t, "csv")
	read := func(name string) string { return "read_csv(" + sql.QuoteString(filepath.Join(folder, name)) + ")" }
	c.Expect(`SELECT count(*), count(DISTINCT "GROUP"), count(*) FILTER (WHERE "GROUP" = 'Herbs and Spices') FROM `+read("food.csv"), "907|24|108")
	c.Expect("SELECT count(*), sum(LocationID) FROM "+read("nyc_taxi_zone.csv"), "265|35245")
}
