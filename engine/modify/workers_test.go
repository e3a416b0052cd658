package modify_test

import (
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func TestWorkersTakeEachRowOnce(t *testing.T) {
	eachKind(t, func(c *sqltest.Conn, properties string) {
		// The source is the larger side, so the workers share its files among them.
		// Every file of s has the key 9000 and, but for that, keys of its own.
		c.Exec(`SET deltasql.threads = 4`,
			`CREATE TABLE t`+properties+` AS SELECT i AS id, 0 AS n FROM generate_series(1, 10000) g(i)`,
			`CREATE TABLE s PARTITIONED BY (n) AS SELECT i AS id, i % 8 AS n FROM generate_series(5001, 25000) g(i) WHERE i <> 9000
				UNION ALL SELECT 9000, i FROM generate_series(0, 7) g(i)`)
		const merge = `MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN `
		c.Refuses(merge+`UPDATE SET *`, "21000", "(id)=(9000)")

		c.Exec(`UPDATE t SET n = 1 FROM s WHERE t.id = s.id`)
		c.Expect(`SELECT count(*), sum(n) FROM t`, "10000|5000")

		c.Exec(merge + `DELETE`)
		c.Expect(metrics("numSourceRows", "numTargetRowsDeleted"), "MERGE|20007|5000")
		c.Expect(`SELECT count(*), max(id) FROM t`, "5000|5000")

		const upsert = `INSERT INTO t SELECT * FROM s UNION ALL VALUES (NULL::int, 0), (NULL, 0) ON CONFLICT (id) DO `
		c.Refuses(upsert+`UPDATE SET n = 1`, "21000", "(id)=(9000)")
		c.Exec(upsert + `NOTHING`)
		c.Expect(metrics("numTargetRowsInserted"), "MERGE|20002")
		c.Expect(`SELECT count(*), count(DISTINCT id) FROM t`, "25002|25000")
	})
}
