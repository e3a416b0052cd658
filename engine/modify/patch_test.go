package modify_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

// A table with row tracking is never patched, so it shows what the other must hold.
func TestPatchedTableAgreesWithARewrittenOne(t *testing.T) {
	for _, key := range []string{"PRIMARY KEY", ""} {
		c := sqltest.Open(t)
		r := rand.New(rand.NewPCG(1, uint64(len(key))))
		both := func(statement string) {
			c.Exec(fmt.Sprintf(statement, "t"), fmt.Sprintf(statement, "woven"))
		}
		definition := `(id int ` + key + `, n int, noise text, f float8, u uuid, tags int[], part int) PARTITIONED BY (part)`
		c.Exec(`SET deltasql.threads = 1`, `CREATE TABLE t `+definition, `CREATE TABLE woven `+definition+` TBLPROPERTIES ('delta.enableRowTracking' = 'true')`)
		both(`INSERT INTO %s SELECT i, 0, md5(i::text) || md5((-i)::text), i, NULL, ARRAY[i], i / 6000 FROM generate_series(0, 11999) i`)
		for _, change := range []string{
			`n = n + 1`, `noise = NULL, f = 'NaN'`, `u = md5(id::text)::uuid, tags = NULL`, `n = n`, `id = id + 50000`, `part = 1 - part`, `n = -id`,
		} {
			ids := fmt.Sprintf(`id IN (%d, %d, %d)`, r.IntN(3000), 3000+r.IntN(3000), 6000+r.IntN(6000))
			both(`UPDATE %s SET ` + change + ` WHERE ` + ids)
			for _, query := range []string{`SELECT * FROM %s WHERE ` + ids + ` ORDER BY id`, `SELECT count(*), min(n), max(n), max(id), min(f), max(f), count(noise), count(u) FROM %s`} {
				c.Expect(fmt.Sprintf(query, "t"), c.Rows(fmt.Sprintf(query, "woven")))
			}
		}
		// One file can be patched, and the other cannot.
		c.Exec(`BEGIN`)
		both(`DELETE FROM %s WHERE id = 7`)
		both(`INSERT INTO %s (id, part) VALUES (-1, 0)`)
		both(`UPDATE %s SET n = 9 WHERE id = 9000`)
		c.Exec(`COMMIT`)
		c.Expect(`SELECT count(*) FROM t`, "12000")
		c.Expect(`SELECT count(*) FROM (SELECT * FROM t EXCEPT ALL SELECT * FROM woven) d`, "0")
	}
}

func TestRowsOfAnUnorderedFileKeepTheirPlaces(t *testing.T) {
	c := sqltest.Open(t)
	const order = `SELECT md5(string_agg(noise, '')) FROM t`
	c.Exec(`SET deltasql.threads = 1`, `CREATE TABLE t (n int, noise text)`, `INSERT INTO t SELECT i % 2, md5(i::text) FROM generate_series(1, 10000) i`)
	before := c.Rows(order)
	c.Exec(`UPDATE t SET n = 1 - n WHERE noise IN (md5('1'), md5('2'), md5('5001'), md5('5002'))`)
	c.Expect(order, before)
	c.Expect(`SELECT n FROM t WHERE noise = md5('5001')`, "0")
	c.Expect(countFiles, "1")
}

func TestRowWithoutAPlaceOutlivesAPatch(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id int, noise text)`)
	for _, from := range []int{1, 10_001} {
		c.Exec(fmt.Sprintf(`INSERT INTO t SELECT i, md5(i::text) FROM generate_series(%d, %d) i`, from, from+9_999))
	}
	for i, ids := range [][2]int{{5, 15_000}, {15_001, 6}} {
		c.Exec(`BEGIN`, fmt.Sprintf(`DELETE FROM t WHERE id = %d`, ids[0]), fmt.Sprintf(`INSERT INTO t VALUES (%d, 'new')`, 30_000+i),
			fmt.Sprintf(`UPDATE t SET noise = 'changed' WHERE id = %d`, ids[1]), `COMMIT`)
	}
	c.Expect(`SELECT id, noise FROM t WHERE length(noise) < 32 OR id IN (5, 15001) ORDER BY id`, "6|changed; 15000|changed; 30000|new; 30001|new")
	c.Expect(`SELECT count(*), count(DISTINCT id) FROM t`, "20000|20000")
}
