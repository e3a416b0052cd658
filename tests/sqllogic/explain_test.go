package sqllogic

import (
	"regexp"
	"strings"
	"testing"
)

// planned connects to a table t, and returns a function that explains a query.
func planned(t *testing.T) func(query string) string {
	t.Helper()
	c := embedded(t)
	if _, err := c(t.Context(), "CREATE TABLE t AS SELECT n AS a, n % 3 AS b FROM generate_series(1, 10) n"); err != nil {
		t.Fatal(err)
	}
	return func(query string) string {
		t.Helper()
		got, err := c(t.Context(), "EXPLAIN "+query)
		if err != nil {
			t.Fatalf("%s: %v", query, err)
		}
		var text strings.Builder
		for _, row := range got.rows {
			text.WriteString(row[0] + "\n")
		}
		return text.String()
	}
}

var analyzedOperator = regexp.MustCompile(`(?m)^(?: *-> )?(.+?)  .*\(rows=(\d+) `)

func TestExplainNamesTheOperatorsThatRun(t *testing.T) {
	explain := planned(t)
	// Each operator but projections, with the rows that it yields.
	for query, want := range map[string]string{
		"SELECT a FROM t ORDER BY a LIMIT 2":                         "Top-N Sort 2, Scan t 10",
		"SELECT a FROM t ORDER BY a LIMIT 70000 OFFSET 1":            "Limit 9, Sort 10, Scan t 10",
		"SELECT a FROM t ORDER BY a LIMIT 60000 OFFSET 60000":        "Limit 0, Sort 10, Scan t 10",
		"SELECT sum(b) FROM t":                                       "Aggregate 1, Scan t 10",
		"SELECT count(DISTINCT b) FROM t":                            "Aggregate 1, Hash Aggregate 3, Scan t 10",
		"SELECT count(DISTINCT b), sum(a) FROM t":                    "Aggregate 1, Scan t 10",
		"SELECT median(a) FROM t GROUP BY ROLLUP (b)":                "Hash Aggregate 4, Expand Grouping Sets 20, Scan t 10",
		"SELECT a FROM t INTERSECT SELECT b FROM t":                  "Intersect 2, Hash Aggregate 11, Union All 20, Scan t 10, Scan t 10",
		"SELECT b FROM t EXCEPT ALL SELECT a FROM t":                 "Except All 8, Hash Aggregate 11, Union All 20, Scan t 10, Scan t 10",
		"SELECT 1 FROM t JOIN (TABLE t) u ON t.a = u.a":              "Hash Join (inner) 10, Scan t 10, Scan t 10",
		"SELECT 1 FROM t JOIN (TABLE t) u ON t.a < u.a":              "Range Join (inner) 45, Scan t 10, Scan t 10",
		"SELECT a IN (SELECT b FROM t) FROM t":                       "Hash Join (mark) 10, Scan t 10, Scan t 10",
		"SELECT a < ANY (SELECT b FROM t) FROM t":                    "Range Join (mark) 10, Scan t 10, Hash Aggregate 1, Scan t 10",
		"WITH w AS MATERIALIZED (TABLE t) TABLE w UNION ALL TABLE w": "With w 20, Scan t 10, Union All 20, CTE Scan w 10, CTE Scan w 10",
	} {
		analyzed, plain := explain("ANALYZE "+query), explain(query)
		var got []string
		for _, match := range analyzedOperator.FindAllStringSubmatch(analyzed, -1) {
			if match[1] != "Project" {
				got = append(got, match[1]+" "+match[2])
			}
			if !strings.Contains(plain, match[1]) {
				t.Errorf("%s\n%s ran, but the plan is\n%s", query, match[1], plain)
			}
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s\nwant %s in\n%s", query, want, analyzed)
		}
	}
}

func TestExplainSaysWhichShortcutsAreTaken(t *testing.T) {
	explain := planned(t)
	const ranked = "SELECT * FROM (SELECT a, rank() OVER (ORDER BY a) r FROM t) s WHERE r <= "
	const recursive = "WITH RECURSIVE r(n) AS (SELECT 1 UNION "
	for _, c := range []struct{ line, with, without string }{
		{"drops rows before sorting, beyond rank: ", ranked + "3", ranked + "5000"},
		{"filters scans by: ", "SELECT 1 FROM t JOIN (TABLE t) u ON t.a = u.a", "SELECT 1 FROM t FULL JOIN (TABLE t) u ON t.a = u.a"},
		{"filters scans by: ", "SELECT 1 FROM t JOIN (VALUES (1, 2), (5, 6)) u (a, b) ON t.a BETWEEN u.a AND u.b", "SELECT 1 FROM t JOIN (TABLE t) u ON t.a <> u.a"},
		{"sorts by: ", "SELECT 1 FROM t JOIN (TABLE t) u ON t.a = u.a AND t.b < u.b", "SELECT 1 FROM t JOIN (TABLE t) u ON t.a = u.a AND t.b <> u.b"},
		{"nearest: ", "SELECT 1 FROM t ASOF JOIN (TABLE t) u USING (a)", "SELECT 1 FROM t JOIN (TABLE t) u USING (a)"},
		{"repeated rows: dropped", recursive + "TABLE r) TABLE r", recursive + "ALL TABLE r) TABLE r"},
	} {
		if plan := explain(c.with); !strings.Contains(plan, c.line) {
			t.Errorf("%s\nwant %q in\n%s", c.with, c.line, plan)
		}
		if plan := explain(c.without); strings.Contains(plan, c.line) {
			t.Errorf("%s\nwant no %q in\n%s", c.without, c.line, plan)
		}
	}
}

// Each of these fails when it runs.
func TestExplainEvaluatesNothing(t *testing.T) {
	explain := planned(t)
	for query, want := range map[string]string{
		"SELECT a FROM t LIMIT -1":                                 "Limit",
		"SELECT a FROM t TABLESAMPLE BERNOULLI (200)":              "Sample",
		"SELECT sum(a) OVER (ORDER BY a ROWS -1 PRECEDING) FROM t": "Window",
	} {
		if plan := explain(query); !strings.Contains(plan, want) {
			t.Errorf("%s\nwant %s in\n%s", query, want, plan)
		}
	}
}

func TestExplainEndsItsFirstLineWithTheCost(t *testing.T) {
	explain := planned(t)
	for query, want := range map[string]string{
		"SELECT a, b FROM t":                             "Project  (cost=0.00..0.20 rows=10 width=8)",
		"SELECT a FROM t WHERE a <= 3":                   "rows=3 width=4)",
		"SELECT a FROM t ORDER BY b":                     "(cost=0.10..0.30 rows=10 width=4)",
		"SELECT count(*) FROM t":                         "rows=1 width=8)",
		"SELECT a FROM t WHERE false":                    "rows=1 width=4)",
		"SELECT a FROM t WHERE a = (SELECT NULL::int)":   "width=4)",
		"SELECT a FROM t FOR UPDATE":                     "width=4)",
		"WITH w AS MATERIALIZED (TABLE t) TABLE w":       "rows=10 width=8)",
		"SELECT t.a FROM t JOIN (TABLE t) u USING (a)":   "rows=10 width=4)",
		"(COSTS off) SELECT a FROM t":                    "Project",
		"(COSTS off, COSTS true) SELECT 1::bigint AS id": "rows=1 width=8)",
	} {
		if first, _, _ := strings.Cut(explain(query), "\n"); !strings.HasSuffix(first, want) {
			t.Errorf("%s\ngot %q, want it to end in %q", query, first, want)
		}
	}
}
