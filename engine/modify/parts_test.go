package modify_test

import (
	"fmt"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func TestDraftsAreNotStoredBetweenThePartsOfAStatement(t *testing.T) {
	eachKind(t, func(c *sqltest.Conn, properties string) {
		c.Exec(`CREATE TABLE t (id int, n int)`+properties, `BEGIN`, `INSERT INTO t VALUES (0, 0)`)
		for id := range 140 {
			c.Exec(fmt.Sprintf(`WITH a AS (INSERT INTO t VALUES (%[1]d + 1, 0) ON CONFLICT (id) DO NOTHING),
				b AS (INSERT INTO t VALUES (-1 - %[1]d, 0) ON CONFLICT (id) DO NOTHING) UPDATE t SET n = n + 1 WHERE id = %[1]d`, id))
		}
		if len(storedFiles(t, c)) == 0 {
			t.Error("all drafts are still in memory")
		}
		c.Exec(`COMMIT`)
		c.Expect(`SELECT count(*), count(DISTINCT id), sum(n) FROM t`, "281|281|140")
	})
}

func TestAWriteMayLookAtItsTablesFiles(t *testing.T) {
	eachKind(t, func(c *sqltest.Conn, properties string) {
		c.Exec(`CREATE TABLE t (id int, n int)`+properties, `INSERT INTO t VALUES (1, 1), (2, 2)`, `BEGIN`, `UPDATE t SET n = 3 WHERE id = 1`)
		c.Exec(`UPDATE t SET n = n + 10 WHERE EXISTS (SELECT FROM table_files('t'))`, `COMMIT`)
		c.Expect(allRows, "1|13; 2|12")
	})
}
