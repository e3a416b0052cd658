package maintain_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

// lose deletes the one file of table t that matches a pattern, and returns its path in the table.
func lose(t *testing.T, c *sqltest.Conn, pattern string) string {
	root := filepath.Join(c.Warehouse, "t")
	files, err := filepath.Glob(filepath.Join(root, pattern))
	if err != nil || len(files) != 1 {
		t.Fatalf("%s matches %v: %v", pattern, files, err)
	}
	if err := os.Remove(files[0]); err != nil {
		t.Fatal(err)
	}
	return files[0][len(root)+1:]
}

func TestRepairRemovesOnlyMissingFiles(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int, p text) PARTITIONED BY (p)`, `INSERT INTO t VALUES (1, 'a b'), (2, '100%'), (3, 'kept/too')`,
		`CREATE TABLE copy SHALLOW CLONE t`)
	c.Expect(`FSCK REPAIR TABLE t`, "")
	c.Expect(`FSCK REPAIR TABLE copy`, "")
	c.Expect(`SELECT sum(id) FROM t`, "6")
	report := lose(t, c, "p=a b/*") + "|true|NULL|false"

	c.Exec(`SET default_transaction_read_only = on`)
	c.Expect(`FSCK REPAIR TABLE t DRY RUN`, report)
	c.Refuses(`FSCK REPAIR TABLE t`, "25006", "read-only")
	c.Exec(`SET default_transaction_read_only = off`, `BEGIN`, `FSCK REPAIR TABLE t`, `ROLLBACK`)
	c.Refuses(`SELECT sum(id) FROM t`, "58P01", "does not exist")

	c.Expect(`FSCK REPAIR TABLE t`, report)
	c.Exec(`FSCK REPAIR TABLE copy`)
	c.Expect(`SELECT id FROM t UNION ALL SELECT id FROM copy ORDER BY id`, "2; 2; 3; 3")
	c.Expect(`SELECT version, operation FROM (DESCRIBE HISTORY t LIMIT 1) h`, "2|FSCK")
}

func TestRepairBringsNoDeletedRowBack(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int) TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')`,
		`INSERT INTO t VALUES (1), (2)`, `INSERT INTO t VALUES (3)`, `DELETE FROM t WHERE id = 1`)
	data := c.Rows(`SELECT path FROM table_files('t') WHERE deleted_rows = 1`)
	c.Expect(`FSCK REPAIR TABLE t`, data+"|false|"+lose(t, c, "deletion_vector_*")+"|true")
	c.Expect(`SELECT id FROM t`, "3")
}

func TestRepairTakesNoStoreErrorForAMissingFile(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id`)
	file := filepath.Join(c.Warehouse, "t", lose(t, c, "*.parquet"))
	if err := os.Symlink(file, file); err != nil {
		t.Fatal(err)
	}
	if c.Try(`FSCK REPAIR TABLE t`) == nil {
		t.Error("a file that cannot be looked at was given up")
	}
	c.Expect(`SELECT count(*) FROM table_files('t')`, "1")
}
