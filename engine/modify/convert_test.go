package modify_test

import (
	"slices"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func TestARewritingAlterKeepsRowIDs(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t` + tableProperties(withTracking) + ` AS SELECT id, 0 AS v FROM generate_series(10, 11) g(id)`)
	for _, step := range [][2]string{{`DROP v`, "10|0|0; 11|1|0"}, {`ALTER id TYPE int USING id * 2`, "20|0|NULL; 22|1|NULL"}} {
		before := filesUnder(t, c.Warehouse, ".parquet")
		c.Exec(`ALTER TABLE t ` + step[0])
		written := slices.DeleteFunc(filesUnder(t, c.Warehouse, ".parquet"), func(path string) bool { return slices.Contains(before, path) })
		c.Expect(`SELECT * FROM read_parquet('`+written[0]+`') ORDER BY 1`, step[1])
	}
}

func TestARewritingAlterKeepsAPartitionValueWithoutAZone(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int, p timestamptz) PARTITIONED BY (p)`, `INSERT INTO t VALUES (1, '2024-01-15 16:00Z')`)
	editCommit(t, c, 1, `"2024-01-15T16:00:00.000000Z"`, `"2024-01-15 16:00:00"`)
	c.Exec(`ALTER TABLE t RENAME p TO q`, `SET TimeZone = 'Asia/Tokyo'`)
	c.Expect(`SELECT q::text FROM t`, "2024-01-15 16:00:00+09")
}

// Either may be refused, but no row may keep the old columns.
func TestARewritingAlterLeavesNoConcurrentRowBehind(t *testing.T) {
	const alter, insert = `ALTER TABLE t RENAME a TO b`, `INSERT INTO t VALUES (2, 2)`
	for _, rows := range []string{"0", "1"} {
		for _, order := range [][2]string{{alter, insert}, {insert, alter}} {
			c := sqltest.Open(t)
			c.Exec(`CREATE TABLE t AS SELECT 1 AS id, 1 AS a LIMIT `+rows, `BEGIN`, order[0])
			c.Another().Exec(order[1])
			if c.Try(`COMMIT`) != nil {
				c.Exec(order[0])
			}
			c.Expect(`SELECT count(*) - `+rows+`, bool_and(id IS NOT DISTINCT FROM b) FROM t`, "1|true")
		}
	}
}
