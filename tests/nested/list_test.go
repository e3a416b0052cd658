package nested

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func list(random *rand.Rand) string {
	if random.IntN(10) == 0 {
		return "NULL::int[]"
	}
	items := make([]string, []int{0, 1, 2, 3, 5, 9, 40}[random.IntN(7)])
	for i := range items {
		items[i] = fmt.Sprint(random.IntN(30))
		if random.IntN(15) == 0 {
			items[i] = "NULL"
		}
	}
	return "'{" + strings.Join(items, ",") + "}'::int[]"
}

// storeLists makes lists of int and text, and of smallint, which has no loops of its own.
func storeLists(t *testing.T) *sqltest.Conn {
	random := rand.New(rand.NewPCG(5, 6))
	rows := make([]string, 80)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, %s, %s, nullif(%d, 0))", i, list(random), list(random), random.IntN(9))
	}
	c := sqltest.Open(t)
	c.Exec("CREATE TABLE ints AS SELECT * FROM (VALUES "+strings.Join(rows, ", ")+") v (id, a, b, x)",
		"CREATE TABLE texts AS SELECT id, a::text[] AS a, b::text[] AS b, x::text AS x FROM ints",
		"CREATE TABLE smalls AS SELECT id, a::smallint[] AS a, b::smallint[] AS b, x::smallint AS x FROM ints")
	return c
}

// A series beside the lists makes them copy their elements row by row.
func TestSharedElementsAreTheCopiedOnes(t *testing.T) {
	c := storeLists(t)
	for _, size := range []int{7, 2048} {
		c.Exec(fmt.Sprint("SET deltasql.batch_size = ", size))
		for _, table := range []string{"ints", "texts", "(SELECT * FROM texts WHERE id % 3 = 0)", "(SELECT * FROM ints WHERE a = '{}')"} {
			for _, join := range []string{"JOIN", "LEFT JOIN"} {
				for calls, columns := range map[string]string{"unnest(a)": "p", "unnest(a), unnest(b[2:4])": "p, q"} {
					query := fmt.Sprintf("SELECT id, x, n, %s FROM %s t %s ROWS FROM (%s", columns, strings.ReplaceAll(table, "%", "%%"), join, calls) +
						"%s) WITH ORDINALITY u (" + columns + "%s, n) ON true ORDER BY id, n"
					c.Expect(fmt.Sprintf(query, "", ""), c.Rows(fmt.Sprintf(query, ", generate_series(1, 0)", ", g")))
				}
			}
		}
	}
}

func TestListFunctionsAgreeWithQueries(t *testing.T) {
	c := storeLists(t)
	elements := func(list string) string { return " FROM unnest(" + list + ") WITH ORDINALITY u (e, n)" }
	collected := func(query string) string { return "CASE WHEN a IS NOT NULL THEN ARRAY(" + query + ") END" }
	pairs := [][2]string{
		{"x = ANY (a)", "CASE WHEN a IS NOT NULL THEN x IN (SELECT e" + elements("a") + ") END"},
		{"x <> ALL (a)", "CASE WHEN a IS NOT NULL THEN x NOT IN (SELECT e" + elements("a") + ") END"},
		{"x > ANY (a)", "CASE WHEN a IS NOT NULL THEN x > ANY (SELECT e" + elements("a") + ") END"},
		{"x <= ALL (a)", "CASE WHEN a IS NOT NULL THEN x <= ALL (SELECT e" + elements("a") + ") END"},
		{"coalesce(a && b, false)", "EXISTS (SELECT" + elements("a") + ", unnest(b) o (f) WHERE e = f)"},
		{"coalesce(a @> b, false)", "a IS NOT NULL AND b IS NOT NULL AND NOT EXISTS (SELECT" + elements("b") + " WHERE (e = ANY (a)) IS NOT TRUE)"},
		{"array_position(a, x)", "(SELECT min(n)" + elements("a") + " WHERE e IS NOT DISTINCT FROM x)"},
		{"array_max(a)", "(SELECT max(e)" + elements("a") + ")"},
		{"array_sort(a)", collected("SELECT e" + elements("a") + " ORDER BY e")},
		{"sort_array(a)", collected("SELECT e" + elements("a") + " ORDER BY e NULLS FIRST")},
		{"sort_array(a, false)", collected("SELECT e" + elements("a") + " ORDER BY e DESC NULLS LAST")},
		{"array_distinct(a)", collected("SELECT e" + elements("a") + " GROUP BY e ORDER BY min(n)")},
		{"array_remove(a, x)", collected("SELECT e" + elements("a") + " WHERE e IS DISTINCT FROM x ORDER BY n")},
		{"(a || b || x)[cardinality(a) + 2]", "CASE WHEN a IS NULL THEN NULL WHEN cardinality(b) = 1 THEN x ELSE b[2] END"},
	}
	for _, table := range []string{"ints", "texts", "smalls"} {
		for _, pair := range pairs {
			c.Expect(fmt.Sprintf("SELECT id FROM %s WHERE (%s) IS DISTINCT FROM (%s)", table, pair[0], pair[1]), "")
		}
	}
}
