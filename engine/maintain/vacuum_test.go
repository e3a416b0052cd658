package maintain_test

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

const uncheck = `SET deltasql.retention_check = off`

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// filesUnder lists a folder of the warehouse, at any depth, by ending.
func filesUnder(t *testing.T, c *sqltest.Conn, folder, ending string) (paths []string) {
	check(t, filepath.WalkDir(filepath.Join(c.Warehouse, folder), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(path, ending) && !strings.Contains(path, ".checkpoint.") {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func expectStored(t *testing.T, c *sqltest.Conn, ending string, want int) {
	t.Helper()
	if got := filesUnder(t, c, "t", ending); len(got) != want {
		t.Errorf("want %d files, got %q", want, got)
	}
}

func age(t *testing.T, days int, paths ...string) {
	then := time.Now().AddDate(0, 0, -days)
	for _, path := range paths {
		check(t, os.Chtimes(path, then, then))
	}
}

func plant(t *testing.T, c *sqltest.Conn, days int, names ...string) {
	for _, name := range names {
		path := filepath.Join(c.Warehouse, "t", name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o755))
		check(t, os.WriteFile(path, []byte("x"), 0o644))
		age(t, days, path)
	}
}

func TestVacuumKeepsLiveFilesOfOddPartitions(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int, _p text) PARTITIONED BY (_p)`)
	for i := range 3 {
		c.Exec(fmt.Sprintf(`MERGE INTO t USING (SELECT %d AS id, unnest(ARRAY['a b', 'a/b', '100%%', 'a+b', 'case', 'CASE']) AS _p) s ON t._p = s._p
			WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`, i))
	}
	c.Refuses(`VACUUM t RETAIN 0 HOURS`, "22023", "shorter than")
	c.Exec(uncheck)
	if listed := strings.Split(c.Rows(`VACUUM t RETAIN 0 HOURS DRY RUN`), "; "); len(listed) != 12 {
		t.Errorf("a dry run listed %q", listed)
	}
	expectStored(t, c, ".parquet", 18)
	c.Exec(`VACUUM t RETAIN 0 HOURS`)
	expectStored(t, c, ".parquet", 6)
	c.Expect(`SELECT count(*), sum(id) FROM t`, "6|12")
	c.Expect(`SELECT operation, coalesce(operationMetrics['numDeletedFiles'], operationMetrics['numFilesToDelete']) FROM (DESCRIBE HISTORY t LIMIT 2) h`,
		"VACUUM END|12; VACUUM START|12")
	c.Refuses(`SELECT sum(id) FROM t VERSION AS OF 1`, "58P01", "does not exist")
	c.Refuses(`RESTORE t TO VERSION AS OF 1`, "58P01", "cannot restore version 1")
	c.Exec(`BEGIN`)
	c.Refuses(`VACUUM t`, "25001", "transaction block")
}

func TestVacuumDeletesOnlyOldVisibleStrays(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id`, `UPDATE t SET id = 2`)
	age(t, 30, filesUnder(t, c, "t", ".parquet")...)
	plant(t, c, 8, "old.gone", "deep/old.gone", "_change_data/old.gone", "_hidden/a.kept", ".kept", "other/a.kept", "other/_delta_log/0.kept")
	plant(t, c, 6, "recent.kept")
	outside := filepath.Join(c.Warehouse, "outside")
	plant(t, c, 8, "../outside/a.kept")
	check(t, os.Symlink(outside, filepath.Join(c.Warehouse, "t", "link")))
	c.Exec(`VACUUM t`)
	expectStored(t, c, ".gone", 0)
	expectStored(t, c, ".kept", 5)
	if len(filesUnder(t, c, "outside", ".kept")) != 1 {
		t.Error("VACUUM left the table's root")
	}
	c.Expect(`SELECT id FROM t VERSION AS OF 0`, "1")
}

func TestVacuumDeletesOldScratchFiles(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id`)
	scratch := "." + rand.Text() + ".tmp"
	plant(t, c, 8, scratch, "p=1/"+scratch, "_delta_log/"+scratch, "_hidden/"+scratch, ".foreign.tmp")
	plant(t, c, 6, "recent/"+scratch)
	c.Exec(`VACUUM t`)
	root := filepath.Join(c.Warehouse, "t")
	want := []string{filepath.Join(root, ".foreign.tmp"), filepath.Join(root, "_hidden", scratch), filepath.Join(root, "recent", scratch)}
	if got := filesUnder(t, c, "t", ".tmp"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	c.Expect(`TABLE t`, "1")
}

func TestVacuumKeepsDeletionVectorsAndClonedFiles(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t TBLPROPERTIES ('delta.enableDeletionVectors' = 'true') AS SELECT generate_series(1, 10) AS id`,
		`DELETE FROM t WHERE id = 5`, `DELETE FROM t WHERE id = 9`, uncheck, `VACUUM t RETAIN 0 HOURS`)
	expectStored(t, c, ".bin", 1)
	c.Expect(`SELECT sum(id) FROM t`, "41")
	c.Exec(`CREATE TABLE copy SHALLOW CLONE t`, `TRUNCATE t`, `VACUUM t RETAIN 0 HOURS`, `UPDATE copy SET id = 0 WHERE id = 1`, `VACUUM copy RETAIN 0 HOURS`)
	c.Expect(`SELECT sum(id) FROM copy`, "40")
}

func TestLongerRetentionOutlastsDroppedTombstones(t *testing.T) {
	for _, logRetention := range []string{"30 days", "0 seconds"} {
		c := sqltest.Open(t)
		c.Exec(`CREATE TABLE t TBLPROPERTIES ('delta.deletedFileRetentionDuration' = '0 seconds', 'delta.checkpointInterval' = '1',
			'delta.logRetentionDuration' = '`+logRetention+`') AS SELECT 1 AS id`, `UPDATE t SET id = 2`)
		time.Sleep(2 * time.Millisecond)
		c.Exec(`INSERT INTO t VALUES (3)`)
		age(t, 30, filesUnder(t, c, "t", ".parquet")...)
		// Under another name the table is not cached, and so is read from its checkpoint.
		link := filepath.Join(t.TempDir(), "link")
		check(t, os.Symlink(filepath.Join(c.Warehouse, "t"), link))
		c.Exec(`VACUUM delta."` + link + `" RETAIN 24 HOURS`)
		expectStored(t, c, ".parquet", 3)
		c.Exec(`VACUUM t`)
		expectStored(t, c, ".parquet", 2)
	}
}
