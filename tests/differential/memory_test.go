//go:build unix

package differential

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

// spillingQueries lists, by the operator that must spill, a query for each of its ways to.
// Only those of the sorts have an order.
func spillingQueries() map[string][]string {
	const pairs = "SELECT a.id, b.id, a.s < b.s FROM "
	return map[string][]string{
		"Hash Join": {
			pairs + "t a JOIN t b ON a.m = b.m",
			pairs + "t a FULL JOIN t b ON a.m = b.f AND a.id < b.id",
			pairs + "t a LEFT JOIN t b ON a.k = b.k AND b.f BETWEEN a.m AND a.m + 2",
			"SELECT id FROM t a WHERE EXISTS (SELECT FROM t b WHERE b.s = a.s AND b.m < a.m)",
			"SELECT id, (s, k) IN (SELECT s || left('x', id % 2), nullif(m % 5, 0) FROM t) FROM t",
			"SELECT id, s > ALL (SELECT s FROM t b WHERE b.k = a.k) FROM t a",
			"SELECT id, (SELECT s FROM t b WHERE b.id = a.m) FROM t a",
		},
		"Range Join": {
			pairs + "t a FULL JOIN t b ON a.f > b.m AND a.f <= b.m + 1",
			"SELECT id FROM t a WHERE NOT EXISTS (SELECT FROM t b WHERE b.s > a.s AND b.m < a.m)",
		},
		"Nested Loop Join": {pairs + "t a FULL JOIN t b ON a.m + b.m = 700"},
		"ASOF Join": {
			"SELECT a.id, b.s FROM t a ASOF LEFT JOIN t b ON a.f > b.id",
			"SELECT a.id, b.s FROM t a ASOF JOIN t b ON a.k = b.k AND a.f <= b.id",
		},
		"Sort":       {"SELECT id, s FROM t ORDER BY s DESC, f, id"},
		"Top-N Sort": {"SELECT id, s FROM t ORDER BY k, s, id LIMIT 3000 OFFSET 5"},
		"Hash Aggregate": {
			"SELECT s || k, count(*), min(f) FROM t GROUP BY 1",
			"SELECT m, percentile_disc(0.3) WITHIN GROUP (ORDER BY s), string_agg(s, '' ORDER BY id) FROM t GROUP BY 1",
			"SELECT k, count(DISTINCT s), count(DISTINCT m), mode(s), sum(f) FROM t GROUP BY 1",
			"SELECT s || id FROM t EXCEPT SELECT s || id FROM t WHERE k = 0",
		},
		"Aggregate": {"SELECT percentile_disc(0.3) WITHIN GROUP (ORDER BY s), median(f) FROM t"},
		"With": {
			"WITH w AS MATERIALIZED (SELECT * FROM t) SELECT s FROM w WHERE k = 0 OR m > 3 UNION ALL SELECT s FROM w",
			"WITH w AS MATERIALIZED (SELECT * FROM t) SELECT count(s) FROM (SELECT s FROM w LIMIT 3900) l",
		},
		"Recursive Union": {"WITH RECURSIVE r AS (SELECT id, s FROM t UNION SELECT id + id % 2 * 4001, s FROM r WHERE id % 3 = 0) SELECT * FROM r"},
		"Window": {
			"SELECT id, lag(s, 900) OVER w, sum(f) OVER w, rank() OVER w FROM t WINDOW w AS (PARTITION BY k ORDER BY m, id)",
			"SELECT id, s, count(*) OVER () FROM t",
			"SELECT id, count(DISTINCT s) OVER w, quantile_disc(s, 0.3) OVER w FROM t WINDOW w AS (ORDER BY m RANGE 900 PRECEDING)",
			"SELECT id, median(f) FILTER (WHERE s > '0') OVER w, count(DISTINCT f) FILTER (WHERE m > 9) OVER w, min(s) OVER w FROM t WINDOW w AS (ORDER BY id ROWS BETWEEN 2000 PRECEDING AND 900 FOLLOWING)",
			"SELECT id, mode(s) OVER w, sum(DISTINCT f) OVER w FROM t WINDOW w AS (ORDER BY m / 400 GROUPS BETWEEN 1 PRECEDING AND 2 FOLLOWING)",
			"SELECT id, md5(string_agg(s, '') OVER w), array_agg(m) OVER w FROM t WINDOW w AS (ORDER BY id ROWS 4 PRECEDING EXCLUDE CURRENT ROW)",
		},
	}
}

// spillers lists the operators of an analyzed plan that wrote to disk.
func spillers(plan string) (operators []string) {
	var operator string
	for line := range strings.SplitSeq(plan, "; ") {
		if strings.Contains(line, "(rows=") {
			operator = strings.TrimLeft(line, " ->")
		} else if strings.Contains(line, "bytes spilled") {
			operators = append(operators, operator)
		}
	}
	return operators
}

func TestSpillingChangesNoAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(*seed, 0))
	create := fmt.Sprintf(`CREATE TABLE t AS SELECT i id, nullif(i * %d %% 1499, 3) m, nullif(i %% 3, 1) k, nullif(i * %d %% 4001, 7)::float8 f,
		lpad(nullif(i * %d %% 2503, 5)::text, 300, 'x') s FROM generate_series(1, 4000) i`, 1+random.IntN(1498), 1+random.IntN(4000), 1+random.IntN(2502))
	ample, tight := sqltest.OpenLimited(t, 1<<30, t.TempDir()), sqltest.OpenLimited(t, 1<<20, t.TempDir())
	ample.Exec(create)
	tight.Exec("SET deltasql.batch_size = 64", create)
	queries := spillingQueries()
	for _, operator := range slices.Sorted(maps.Keys(queries)) {
		for _, query := range queries[operator] {
			settings := []string{fmt.Sprint("SET deltasql.threads = ", 1+random.IntN(2)), fmt.Sprint("SET deltasql.batch_size = ", 32+random.IntN(100))}
			tight.Exec(settings...)
			got, want := strings.Split(tight.Rows(query), "; "), strings.Split(ample.Rows(query), "; ")
			if !strings.HasSuffix(operator, "Sort") {
				slices.Sort(got)
				slices.Sort(want)
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s differs after %q", query, settings)
			}
			spilled := spillers(tight.Rows("EXPLAIN ANALYZE " + query))
			if !slices.ContainsFunc(spilled, func(name string) bool { return strings.HasPrefix(name, operator) }) {
				t.Errorf("%s spills in %q, and not in its %s", query, spilled, operator)
			}
		}
	}
}
