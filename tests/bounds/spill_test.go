package bounds

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

const (
	tight = 1 << 20
	ample = 1 << 30
)

// openFiles lists the process's files in a folder, which have no names there.
func openFiles(t *testing.T, dir string) (files []os.FileInfo) {
	if runtime.GOOS != "linux" {
		t.Skip("files without names are found through /proc")
	}
	links, _ := filepath.Glob("/proc/self/fd/*")
	for _, link := range links {
		target, _ := os.Readlink(link)
		if info, err := os.Stat(link); err == nil && strings.HasPrefix(target, dir+"/") {
			files = append(files, info)
		}
	}
	return files
}

func TestTemporaryTablesSpillAndLeaveNothing(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first, plain := sqltest.OpenLimited(t, 2*tight, dir), sqltest.OpenLimited(t, ample, t.TempDir())
	const create = `CREATE TEMP TABLE t AS SELECT i, nullif(md5(i::text), md5('7')) AS h FROM generate_series(1, 20000) i`
	const totals = `SELECT count(h), sum(i), min(h), max(h), sum(ascii(h) * i) FROM t`
	for _, ending := range []string{"DROP TABLE t", "DISCARD TEMP", "ROLLBACK", ""} {
		c := first.Another()
		if ending == "ROLLBACK" {
			c.Exec("BEGIN")
		}
		plain.Exec("DISCARD TEMP")
		for _, statement := range []string{create, `UPDATE t SET i = -i WHERE i % 3 = 0`} {
			c.Exec(statement)
			plain.Exec(statement)
			c.Expect(totals, plain.Rows(totals))
		}
		named, _ := os.ReadDir(dir)
		if files := openFiles(t, dir); len(files) != 1 || files[0].Mode().Perm() != 0o600 || len(named) > 0 {
			t.Fatalf("want one private file without a name, got %v and %v", files, named)
		}
		if ending == "" {
			c.Close()
		} else {
			c.Exec(ending)
		}
		if files := openFiles(t, dir); len(files) > 0 {
			t.Fatalf("%q left %v", ending, files)
		}
	}
}

func TestTemporaryTableWithoutDiskFailsAlone(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c := sqltest.OpenLimited(t, tight, dir)
	if err := os.Remove(dir); err != nil {
		t.Fatal(err)
	}
	c.Exec(`CREATE TEMP TABLE t AS SELECT 'kept' AS h`)
	if err := c.Try(`INSERT INTO t SELECT md5(i::text) FROM generate_series(1, 50000) i`); err == nil || !strings.Contains(err.Error(), "temporary file") {
		t.Errorf("got %v", err)
	}
	c.Expect(`SELECT * FROM t`, "kept")
}

func TestReturningSpills(t *testing.T) {
	t.Parallel()
	const insert = `INSERT INTO t SELECT i FROM generate_series(1, 5000) i RETURNING i, nullif(repeat('x', i % 500), ''), ARRAY[i, NULL]`
	plain := sqltest.OpenLimited(t, ample, t.TempDir())
	plain.Exec(`CREATE TABLE t (i int)`)
	want := plain.Rows(insert)
	dir := t.TempDir()
	c := sqltest.OpenLimited(t, tight, dir)
	c.Exec(`CREATE TABLE t (i int)`)
	if c.Rows(insert) != want || len(openFiles(t, dir)) > 0 {
		t.Error("the rows differ, or a file is left")
	}
	if err := os.Remove(dir); err != nil {
		t.Fatal(err)
	}
	if err := c.Try(insert); err == nil || !strings.Contains(err.Error(), "temporary file") {
		t.Errorf("without a place to spill to, got %v", err)
	}
	c.Expect(`SELECT count(*) FROM t`, "5000")
}

// spills runs a write, and reports whether a stage of the write itself spilled.
func spills(c *sqltest.Conn, statement string) bool {
	_, stage, _ := strings.Cut(c.Rows("EXPLAIN ANALYZE "+statement), " Rows  (")
	stage, _, _ = strings.Cut(stage, "->")
	return strings.Contains(stage, "bytes spilled")
}

func TestConflictKeysSpill(t *testing.T) {
	t.Parallel()
	for seed, limit := range []int64{tight, 2 * tight, 3 * tight} {
		rows := fmt.Sprintf(`SELECT nullif(i * i %% %d, 4), nullif('k' || i * 7919 %% %d, 'k9'), i FROM generate_series(1, 12000) i`, 9001+seed, 10007+3000*seed)
		var answers [2]string
		for i, limit := range []int64{ample, limit} {
			c := sqltest.OpenLimited(t, limit, t.TempDir())
			c.Exec(`SET deltasql.threads = 1`, fmt.Sprint(`SET deltasql.batch_size = `, 16<<(3*seed)), `CREATE TABLE t (a bigint UNIQUE, b text UNIQUE, i int)`)
			if spills(c, `INSERT INTO t `+rows+` ON CONFLICT DO NOTHING`) != (i == 1) {
				t.Errorf("under %d bytes, want spilling to be %t", limit, i == 1)
			}
			answers[i] = c.Rows(`SELECT count(*), count(a), count(b), sum(i * i::bigint) FROM t`)
			if seed == 0 {
				c.Refuses(`INSERT INTO t (a) SELECT -1 - i % 20000 FROM generate_series(0, 20000) i ON CONFLICT (a) DO UPDATE SET i = 0`, "21000", "(a)=(-1)")
			}
		}
		if answers[0] != answers[1] {
			t.Errorf("seed %d: got %s, want %s", seed, answers[1], answers[0])
		}
	}
}

func TestMarksSpill(t *testing.T) {
	t.Parallel()
	const totals = `SELECT count(*), sum(i) FROM t`
	for _, vectors := range []bool{false, true} {
		c := sqltest.OpenLimited(t, tight, t.TempDir())
		c.Exec(fmt.Sprintf(`CREATE TABLE t (i int) TBLPROPERTIES ('delta.enableDeletionVectors' = '%t')`, vectors), `INSERT INTO t SELECT generate_series(1, 1000000)`)
		if !spills(c, `DELETE FROM t WHERE i % 1000 = 3`) {
			t.Error("the marks did not spill")
		}
		c.Refuses(`WITH a AS (DELETE FROM t WHERE i % 1000 = 4) DELETE FROM t WHERE i = 999004`, "21000", "a second time")
		c.Exec(`WITH a AS (DELETE FROM t WHERE i % 1000 = 4) DELETE FROM t WHERE i % 1000 = 5`)
		c.Expect(totals, fmt.Sprint(997000, "|", 500000500000-3*499500000-12000))
	}
}
