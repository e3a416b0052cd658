package expressions_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func TestLongValuesAreReadAsShortOnesAre(t *testing.T) {
	c := sqltest.Open(t)
	const columns = "(id bigint, small smallint, price numeric(9, 2), ratio real, name varchar(8), day date, at timestamptz)"
	c.Exec("CREATE TABLE long "+columns, "CREATE TABLE short "+columns)
	random := rand.New(rand.NewPCG(1, 2))
	number := func() string {
		return []string{"NULL", "7", "-0.005", "12.5", "1e2", "'3'", "1 + 1", "32766.5"}[random.IntN(8)]
	}
	rows := make([]string, 1500)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, %s, %s, %s, 'n%[1]d', '2026-01-%02[5]d', '2026-01-01 10:%02[5]d')", i, number(), number(), number(), 1+i%28)
	}
	all := "VALUES " + strings.Join(rows, ", ")
	c.Exec("INSERT INTO long "+all, "INSERT INTO short VALUES "+strings.Join(rows[:750], ", "), "INSERT INTO short VALUES "+strings.Join(rows[750:], ", "))
	c.Expect("TABLE long ORDER BY id", c.Rows("TABLE short ORDER BY id"))
	if plan := c.Rows("EXPLAIN INSERT INTO long " + all); !strings.Contains(plan, "Scan VALUES") {
		t.Errorf("the rows are not kept as columns:\n%s", plan)
	}
	c.Expect("SELECT count(*) FROM ("+all+") v WHERE column1 >= 1000", "500")
	c.Expect("SELECT column5 FROM ("+all+") v OFFSET 1499", "n1499")
	c.Refuses("INSERT INTO long "+all+", (0, 40000, 0, 0, '', NULL, NULL)", "22003", "out of range")
	c.Exec("INSERT INTO long (id, day) SELECT column1, column6 FROM (" + all + ") v")
	c.Expect("SELECT count(day) FROM long", "3000")
}
