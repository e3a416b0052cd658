package unique_test

import (
	"testing"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

func TestAnErrorNamesTheConstraintAndTheKey(t *testing.T) {
	c := newClient(t)
	c.run(`CREATE TABLE t ("Id" int, b text, c text, UNIQUE NULLS NOT DISTINCT ("Id", b)); INSERT INTO t VALUES (1, NULL, 'x'), (2, NULL, 'X')`)
	for statement, want := range map[string][2]string{
		`INSERT INTO t VALUES (1)`:                {"t_Id_b_key", `Key ("Id", b)=(1, null) already exists.`},
		`CREATE UNIQUE INDEX low ON t (lower(c))`: {"low", `Key (lower(c))=(x) is duplicated.`},
	} {
		got := c.refuses(statement)
		if got.Subject != (sqlerr.Subject{Schema: "public", Table: "t", Constraint: want[0]}) || got.Detail != want[1] {
			t.Errorf("%s: got %+v and %q, want %q", statement, got.Subject, got.Detail, want)
		}
	}
}

func TestMoreKeysThanMemoryHoldsAreChecked(t *testing.T) {
	c := startServer(t, nil, 8<<20)
	const scattered = `SELECT n * 7919 % 400009 AS id FROM generate_series(1::bigint, 400000) n`
	c.run(`CREATE TABLE t (id bigint PRIMARY KEY)`)
	c.refuses(`INSERT INTO t ` + scattered + ` UNION ALL SELECT 7919`)
	c.refuses(`INSERT INTO t SELECT generate_series(1, 300000) UNION ALL SELECT generate_series(300000, 300001)`)
	c.run(`INSERT INTO t ` + scattered)
	c.refuses(`INSERT INTO t SELECT generate_series(400008, 700000)`)
	c.refuses(`UPDATE t SET id = -greatest(id, 2)`)
	c.run(`UPDATE t SET id = id + 1`)
}
