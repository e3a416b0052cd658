package differential

import (
	"strings"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

// These passes take effect only on more rows than the random queries have.
func TestPassesForLargeInputsChangeNoAnswer(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(
		// Neither id nor name is unique, and every column has NULLs.
		`CREATE TABLE item AS SELECT nullif(i % 45, 7) id, 'n' || nullif(i % 5, 0) AS name, nullif(i % 3, 1) AS kind FROM generate_series(1, 50) i`,
		`CREATE TABLE sale AS SELECT nullif(i / 7 * 31 % 50, 3) item, nullif(i / 14 % 6, 2) AS month, nullif(i * 37 % 101, 0) price FROM generate_series(1, 12000) i`,
	)
	const joined = " FROM sale JOIN item ON id = item "
	const pivot = "count(*) FILTER (WHERE month = 1), count(*) FILTER (WHERE month IS NULL), count(*) FILTER (WHERE month = 9), " +
		"sum(CASE WHEN month < 3 THEN price END), sum(price) FILTER (WHERE month = 9), sum(price)"
	for _, test := range []struct{ pass, query string }{
		{"group_by_codes", "SELECT name, kind, month, count(DISTINCT price), stddev(price)" + joined + "GROUP BY 1, 2, 3 ORDER BY 1, 2, 3"},
		{"group_by_codes", "SELECT stddev(price)" + joined + "GROUP BY name, kind ORDER BY 1"},
		{"group_by_codes", "SELECT name, kind, stddev(price)" + joined + "WHERE price <> price GROUP BY 1, 2"},
		{"group_by_conditions", "SELECT " + pivot + " FROM sale"},
		{"group_by_conditions", "SELECT " + pivot + " FROM sale WHERE price <> price"},
		{"skip_repeats", "SELECT DISTINCT name, month" + joined + "ORDER BY 1, 2"},
		{"skip_repeats", "SELECT id, id IN (SELECT item FROM sale WHERE month = 1) FROM item ORDER BY 1"},
		{"skip_repeats", "SELECT name, max(month), count(DISTINCT item)" + joined + "GROUP BY 1 ORDER BY 1"},
	} {
		c.Exec("SET deltasql.disabled_passes = 'early_aggregation," + test.pass + "'")
		want, plain := c.Rows(test.query), c.Rows("EXPLAIN "+test.query)
		c.Exec("SET deltasql.disabled_passes = 'early_aggregation'")
		c.Expect(test.query, want)
		if c.Rows("EXPLAIN "+test.query) == plain {
			t.Errorf("%s leaves %s as it is:\n%s", test.pass, test.query, plain)
		}
	}
	for _, counted := range []string{"SELECT count(month)" + joined, "SELECT (SELECT month FROM sale WHERE item = id) FROM item", "SELECT DISTINCT name, random()" + joined} {
		if plan := c.Rows("EXPLAIN " + counted); strings.Contains(plan, "repeated rows") {
			t.Errorf("%s skips rows that count:\n%s", counted, plan)
		}
	}
}
