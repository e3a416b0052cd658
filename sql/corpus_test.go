package sql_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/tests/testkit"
)

func TestBenchmarkQueriesParse(t *testing.T) {
	for suite, want := range map[string]int{"tpch": 22, "tpcds": 99} {
		paths, err := filepath.Glob(filepath.Join(testkit.Corpus(t, suite), "queries", "*.sql"))
		if err != nil || len(paths) != want {
			t.Fatalf("%s: found %d queries, want %d (%v)", suite, len(paths), want, err)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := sql.Parse(string(text)); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

func TestSQLLogicRecordsParse(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(testkit.Corpus(t, "sqllogictest"), "*.test.gz"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("found no files (%v)", err)
	}
	for _, path := range paths {
		for record := range strings.SplitSeq(gunzip(t, path), "\n\n") {
			if text, ok := postgresSQL(record); ok {
				if _, err := sql.Parse(text); err != nil {
					t.Fatalf("%s: %s: %v", path, text, err)
				}
			}
		}
	}
}

func gunzip(t *testing.T, path string) string {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader, err := gzip.NewReader(file)
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(reader)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

// postgresSQL returns the SQL of a record that PostgreSQL must accept.
func postgresSQL(record string) (string, bool) {
	for record != "" {
		var line string
		line, record, _ = strings.Cut(record, "\n")
		switch {
		case strings.HasPrefix(line, "skipif postgresql"),
			strings.HasPrefix(line, "onlyif") && !strings.HasPrefix(line, "onlyif postgresql"):
			return "", false
		case strings.HasPrefix(line, "query"), strings.HasPrefix(line, "statement ok"):
			text, _, _ := strings.Cut(record, "\n----")
			return text, true
		}
	}
	return "", false
}
