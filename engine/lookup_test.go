package engine

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/vector"
)

func TestAKeptLookupAnswersAsOneThatIsPlannedAnew(t *testing.T) {
	w := watch(t, "memory://")
	w.run(`CREATE TABLE t AS SELECT 1 AS id, 'a' AS name, 1 AS p LIMIT 0; CREATE SCHEMA other`)
	queries := []string{
		`SELECT name, p FROM t WHERE id = $1`,
		`SELECT x.name FROM t x WHERE $1 = x.id AND p = 1 AND name IS NOT NULL`,
		`SELECT id, $1 FROM public.t WHERE p = $1 AND id = 2 LIMIT 1`,
		`SELECT name FROM t WHERE id = $1 AND $1 = 2`,
		`SELECT name FROM t WHERE id = $1 AND false`,
	}
	const rows = ` AS SELECT i AS id, nullif(i, 3) || '%s' AS name, i %% 2 AS p FROM generate_series(0, 4) i`
	changes := []string{
		`INSERT INTO t (id, name, p) VALUES (1, 'one', 1), (NULL, 'none', NULL)`,
		`DELETE FROM t WHERE id = 2`,
		fmt.Sprintf(`CREATE OR REPLACE TABLE public.t PARTITIONED BY (p)`+rows, "parted"),
		`CREATE OR REPLACE TABLE public.t AS SELECT 1 AS p, 0 AS extra, 'moved' AS name, 2 AS id`,
		fmt.Sprintf(`CREATE TEMP TABLE t`+rows, "temporary"),
		`DROP TABLE t`,
		fmt.Sprintf(`CREATE TABLE other.t`+rows+`; SET search_path = other, public`, "other"),
		`SET deltasql.disabled_passes = 'filter_pushdown'`,
		fmt.Sprintf(`DROP TABLE t; CREATE VIEW other.t`+rows, "view"),
	}
	var prepared []*Prepared
	for _, query := range queries {
		prepared = append(prepared, must(w.Prepare(t.Context(), query, []*vector.Type{vector.Int32Type})))
	}
	answer := func(portal *Portal) string {
		var got cells
		must(portal.Run(t.Context(), Step{Last: true}, &got))
		return strings.Join(got, " ")
	}
	chance := rand.New(rand.NewPCG(1, 2))
	reused := 0
	for _, change := range append([]string{`SELECT`}, changes...) {
		w.run(change)
		for range 30 {
			p := prepared[chance.IntN(len(prepared))]
			value := vector.Int32Value(chance.Int32N(5))
			value.Null = value.Int == 4
			before := p.lookup
			got := answer(w.StartPrepared(p, []vector.Value{value}))
			if want := answer(w.Start(p.parsed, []vector.Value{value})); got != want {
				t.Fatalf("after %s, %s of %v gave %q, want %q", change, p.source, value, got, want)
			}
			if before != nil && before == p.lookup {
				reused++
			}
		}
	}
	if reused < 100 {
		t.Errorf("a plan was used again %d times", reused)
	}
}
