package reading_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/tests/testkit"
)

type expectation struct {
	Error    string
	Versions []struct {
		Version  int
		Columns  []string
		RowCount int    `json:"row_count"`
		RowsFile string `json:"rows_file"`
	}
}

func TestCorpusTables(t *testing.T) {
	folders, err := filepath.Glob(filepath.Join(testkit.Corpus(t, "delta"), "*", "table"))
	d := open(t)
	d.check(err)
	for _, folder := range folders {
		t.Run(filepath.Base(filepath.Dir(folder)), func(t *testing.T) { d.in(t).checkCorpusTable(folder) })
	}
}

func (d database) checkCorpusTable(folder string) {
	text, err := os.ReadFile(filepath.Join(folder, "..", "expected.json"))
	d.check(err)
	var expected expectation
	d.check(json.Unmarshal(text, &expected))
	table := "delta." + sql.QuoteIdent(folder)
	if _, err := d.try("SELECT * FROM " + table); (err != nil) != (expected.Error != "") {
		d.Fatalf("got the error %v, want %q", err, expected.Error)
	}
	for _, v := range expected.Versions {
		source := fmt.Sprintf("%s VERSION AS OF %d", table, v.Version)
		d.expect("SELECT count(*) FROM "+source, fmt.Sprint(v.RowCount))
		names, comparable, scalars := d.describe(source)
		if !slices.Equal(names, v.Columns) {
			d.Errorf("version %d has the columns %q, want %q", v.Version, names, v.Columns)
		}
		list := strings.Join(comparable, ", ")
		got := d.rows("SELECT " + list + " FROM " + source)
		want := d.rows("SELECT " + list + " FROM read_parquet(" + sql.QuoteString(filepath.Join(folder, "..", v.RowsFile)) + ")")
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			d.Errorf("version %d has the rows\n%.2000s\nwant\n%.2000s", v.Version, fmt.Sprint(got), fmt.Sprint(want))
		}
		if strings.Contains(folder, "parsed-stats") {
			continue // Its log gives bounds for a column that its files do not have.
		}
		for _, column := range scalars {
			d.checkStatistics(source, column)
		}
	}
}

// describe leaves variants out of the comparable columns, since the corpus holds them as bytes.
func (d database) describe(source string) (names, comparable, scalars []string) {
	for _, line := range d.rows("DESCRIBE SELECT * FROM " + source) {
		parts := strings.Split(line, "|")
		names = append(names, parts[0])
		if !strings.Contains(parts[1], "variant") {
			comparable = append(comparable, sql.QuoteIdent(parts[0]))
		}
		if !strings.ContainsAny(parts[1], "[<") && !slices.Contains([]string{"variant", "unknown", "void"}, parts[1]) {
			scalars = append(scalars, sql.QuoteIdent(parts[0]))
		}
	}
	return names, comparable, scalars
}

// checkStatistics holds other writers' bounds and counts against the rows, where they are most likely to be off.
func (d database) checkStatistics(source, column string) {
	fill := strings.NewReplacer("$t", source, "$c", column).Replace
	d.expect(fill("SELECT min($c), max($c), count($c) FROM $t"),
		d.rows(fill("SELECT min($c) FILTER (WHERE random() < 2), max($c), count($c) FROM $t"))...)
	for _, end := range []string{"min", "max"} {
		d.expect(fill("SELECT count(*) > 0 FROM $t WHERE $c = (SELECT "+end+"($c) FILTER (WHERE random() < 2) FROM $t)"),
			d.rows(fill("SELECT count($c) > 0 FROM $t"))...)
	}
	d.expect(fill("SELECT count(*) FROM $t WHERE $c IS NULL"), d.rows(fill("SELECT count(*) FILTER (WHERE $c IS NULL) FROM $t"))...)
}

func TestBloomFilters(t *testing.T) {
	d := open(t)
	for _, name := range []string{"data_index_bloom_encoding_stats.parquet", "data_index_bloom_encoding_with_length.parquet"} {
		query := `SELECT * FROM read_parquet(` + sql.QuoteString(testkit.Corpus(t, "parquet", name)) + `) WHERE "String" IN `
		d.expect(query+"('Hello', 'absent')", "Hello")
		d.expectCounter("row groups read", query+"('absent', 'missing')", 0)
	}
}
