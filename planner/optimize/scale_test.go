package optimize_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/planner/optimize"
	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

// repeated fills in a format with 1 and 0, then 2 and 1, and so on.
func repeated(n int, format string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format, i+1, i)
	}
	return b.String()
}

func chainOfCTEs(link string) func(int) string {
	return func(n int) string {
		return "WITH c0 AS (SELECT b_id a, b_age b FROM buyer)" + repeated(n, ", c%d AS ("+link+")") + fmt.Sprint(" TABLE c", n)
	}
}

var longQueries = map[string]func(n int) string{
	"joins": func(n int) string {
		return "SELECT count(*) FROM buyer t0" + repeated(n, " JOIN buyer t%d ON t%[1]d.b_id = t%d.b_id")
	},
	"subqueries": func(n int) string {
		return "SELECT 0" + repeated(n, ", (SELECT max(b_age) FROM buyer WHERE b_id = %[1]d)")
	},
	"exists": func(n int) string {
		return "SELECT 1 FROM sale WHERE true" + repeated(n, " AND EXISTS (SELECT FROM buyer WHERE b_id = s_buyer AND b_age > %[1]d)")
	},
	"filtering CTEs": chainOfCTEs("SELECT a + 1 a, b FROM c%[2]d WHERE b <> %[2]d"),
	"grouping CTEs":  chainOfCTEs("SELECT a, max(b) b FROM c%[2]d GROUP BY a"),
	"doubling CTEs":  chainOfCTEs("SELECT * FROM c%[2]d WHERE a = 1 UNION ALL SELECT * FROM c%[2]d WHERE a = 2"),
}

func allocationsToPlan(t *testing.T, text string) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	query := bind(t, text)
	err := optimize.Optimize(query, optimize.Options{})
	if err == nil {
		_, err = exec.Compile(query.Root, exec.Options{}, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	return after.Mallocs - before.Mallocs
}

func TestPlanningIsNearLinear(t *testing.T) {
	for name, query := range longQueries {
		if short, long := allocationsToPlan(t, query(200)), allocationsToPlan(t, query(600)); long > 4*short {
			t.Errorf("200 %s take %d allocations, and 600 take %d", name, short, long)
		}
	}
}

// expiring ends at a given look.
type expiring struct {
	context.Context
	looks int
}

func (e *expiring) Err() error {
	e.looks--
	if e.looks < 0 {
		return context.Canceled
	}
	return nil
}

func TestOptimizingStopsAtAnyLook(t *testing.T) {
	for name, query := range longQueries {
		for looks := 0; ; looks += 7 {
			ctx := &expiring{context.Background(), looks}
			err := optimize.Optimize(bind(t, query(3)), optimize.Options{Env: &expr.Env{Context: ctx}})
			if ctx.looks >= 0 && err == nil && looks > 100 {
				break
			}
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("%s, canceled after %d looks, give %v", name, looks, err)
			}
		}
	}
}

func TestQuadraticPlansAreRefused(t *testing.T) {
	c := sqltest.Open(t)
	c.Refuses("SELECT 0"+repeated(1001, ", (SELECT a + %[1]d)")+" FROM (VALUES (1)) v (a)", "54001", "more than 1000 correlated")
	c.Refuses("SELECT FROM t0"+repeated(5000, ", t%[1]d"), "54001", "more than 5000 items")
}
