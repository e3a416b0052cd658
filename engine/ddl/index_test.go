package ddl_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

const indexes = `SELECT indexname FROM pg_indexes ORDER BY 1`

func TestATableCopiedIntoTheWarehouseKeepsItsKeys(t *testing.T) {
	source := sqltest.Open(t)
	source.Exec(`CREATE TABLE t (a int PRIMARY KEY, b int)`, `INSERT INTO t VALUES (1, 1)`)
	c := sqltest.Open(t)
	if err := os.CopyFS(filepath.Join(c.Warehouse, "t"), os.DirFS(filepath.Join(source.Warehouse, "t"))); err != nil {
		t.Fatal(err)
	}
	c.Refuses(`INSERT INTO t VALUES (1, 2)`, "23505", "t_pkey")
	c.Expect(`SELECT conname FROM pg_constraint`, "t_pkey")
	c.Exec(`ALTER TABLE t VALIDATE CONSTRAINT t_pkey`)
	c.Expect(indexes, "t_pkey")
	c.Exec(`CREATE INDEX ON t (b)`)
	c.Expect(indexes, "t_b_idx; t_pkey")
	c.Refuses(`DROP TABLE t`, "55000", "was not created here")
}

func TestIndexesThatTwoServersAddAreBothKept(t *testing.T) {
	c := sqltest.Open(t)
	other := c.AnotherEngine()
	c.Exec(`CREATE TABLE t (a int, b int)`, `BEGIN`, `CREATE INDEX mine ON t (a)`)
	other.Exec(`CREATE INDEX theirs ON t (b)`)
	other.Expect(indexes, "theirs")
	c.Exec(`COMMIT`)
	other.Expect(indexes, "mine; theirs")
}

func TestTwoServersCannotGiveIndexesOneName(t *testing.T) {
	c := sqltest.Open(t)
	other := c.AnotherEngine()
	c.Exec(`CREATE TABLE t (a int)`, `CREATE TABLE u (a int)`, `BEGIN`, `CREATE INDEX same ON t (a)`)
	other.Exec(`CREATE INDEX same ON u (a)`)
	if err := c.Try(`COMMIT`); err == nil {
		t.Error("the second index was committed")
	}
	other.Expect(`SELECT tablename FROM pg_indexes`, "u")
}
