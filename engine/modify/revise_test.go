package modify_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

// A table with deletion vectors is never revised, so it shows what the other must hold.
func TestRevisedTableAgreesWithAMaskedOne(t *testing.T) {
	c := sqltest.Open(t)
	const definition = `(id int, n int, noise text, f float8, tags int[], part int) PARTITIONED BY (part) TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true'`
	c.Exec(`CREATE TABLE t `+definition+`)`, `CREATE TABLE masked `+definition+`, 'delta.enableDeletionVectors' = 'true')`)
	const load = `INSERT INTO %s SELECT i, 0, md5(i::text) || md5((-i)::text), i, ARRAY[i], i / 6000 FROM generate_series(0, 11999) i`
	c.Exec(fmt.Sprintf(load, "t"), fmt.Sprintf(load, "masked"))
	const merge = `MERGE INTO %s t USING (SELECT i FROM generate_series(12100, 0, -2) i) s ON id = i `
	for _, step := range []struct {
		statement string
		revised   int
	}{
		{`UPDATE %s SET n = id WHERE id & 1 = 0`, 2},
		{`UPDATE %s SET f = 'NaN', tags = NULL, noise = nullif(noise, md5('9') || md5('-9')) WHERE id BETWEEN 3 AND 5000`, 1},
		{merge + `WHEN MATCHED THEN UPDATE SET n = -n, part = part WHEN NOT MATCHED THEN INSERT (id, part) VALUES (i, 2)`, 2},
		{merge + `WHEN MATCHED AND id = 4 THEN DELETE WHEN MATCHED THEN UPDATE SET n = 7`, 1},
		{`UPDATE %s SET part = CASE id WHEN 6001 THEN 3 ELSE part END, n = 1 WHERE id BETWEEN 6001 AND 11000`, 0},
	} {
		plan := c.Rows(`EXPLAIN ANALYZE ` + fmt.Sprintf(step.statement, "t"))
		_, count, _ := strings.Cut(plan, "files revised in place: ")
		if (count == "") != (step.revised == 0) || count != "" && !strings.HasPrefix(count, fmt.Sprint(step.revised)) {
			t.Errorf("%s does not revise %d files: %s", step.statement, step.revised, plan)
		}
		c.Exec(fmt.Sprintf(step.statement, "masked"))
		c.Expect(`SELECT count(*) FROM (SELECT * FROM t EXCEPT ALL SELECT * FROM masked) d`, "0")
		for _, query := range []string{
			`SELECT count(*), min(n), max(n), max(id), min(f), max(f), count(noise) FROM %s`,
			`SELECT _change_type, count(*), sum(n) FROM table_changes('%s', 2) GROUP BY 1 ORDER BY 1`,
		} {
			c.Expect(fmt.Sprintf(query, "t"), c.Rows(fmt.Sprintf(query, "masked")))
		}
	}
}
