package nested

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func TestReplacedFileIsReadAnewWhateverItsTime(t *testing.T) {
	c := sqltest.Open(t)
	file := filepath.Join(t.TempDir(), "one.parquet")
	write := func(query string) os.FileInfo {
		c.Exec("COPY (" + query + ") TO '" + file + "'")
		info, err := os.Stat(file)
		if err != nil {
			t.Fatal(err)
		}
		return info
	}
	first := write("SELECT 1 AS a")
	c.Expect("SELECT a FROM read_parquet('"+file+"') WHERE a = 1", "1")
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}
	if second := write("SELECT 2 AS b"); second.Size() != first.Size() {
		t.Fatalf("the files have %d and %d bytes", first.Size(), second.Size())
	}
	if err := os.Chtimes(file, first.ModTime(), first.ModTime()); err != nil {
		t.Fatal(err)
	}
	c.Expect("SELECT b FROM read_parquet('"+file+"') WHERE b = 2", "2")
}
