package released

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/server"
	"github.com/deltasql/deltasql/tests/testkit/servertest"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve returns the address of a server on a copy of the files.
func serve(t *testing.T) string {
	folder := t.TempDir()
	check(t, os.CopyFS(folder, os.DirFS("testdata")))
	e, err := engine.Open(engine.Config{Warehouse: filepath.Join(folder, "warehouse")})
	check(t, err)
	return servertest.Start(t, server.Config{Engine: e, UsersFile: filepath.Join(folder, "users.json")})
}

// expect runs each script, and compares its last rows or its error with the text after it.
func expect(t *testing.T, address, login string, steps [][2]string) {
	conn, err := pgconn.Connect(t.Context(), "postgres://"+login+"@"+address+"/deltasql?sslmode=disable&TimeZone=UTC")
	check(t, err)
	defer conn.Close(t.Context())
	for _, step := range steps {
		var rows []string
		results, err := conn.Exec(t.Context(), step[0]).ReadAll()
		if err != nil {
			if !strings.Contains(err.Error(), "SQLSTATE "+step[1]+")") {
				t.Errorf("%s: %v", step[0], err)
			}
			continue
		}
		for _, row := range results[len(results)-1].Rows {
			var values []string
			for _, value := range row {
				values = append(values, string(value))
			}
			rows = append(rows, strings.Join(values, "|"))
		}
		if got := strings.Join(rows, "; "); got != step[1] {
			t.Errorf("%s\n got: %s\nwant: %s", step[0], got, step[1])
		}
	}
}

func TestWarehouseOpensWhole(t *testing.T) {
	expect(t, serve(t), "ops:everything", [][2]string{
		{`SELECT table_schema || '.' || table_name FROM information_schema.tables WHERE table_schema IN ('public', 'gold') ORDER BY 1`,
			"gold.daily; gold.moved; public.everything; public.found; public.kinds; public.outside; public.renamed; public.totals; public.v"},
		{`SELECT id, price = 1.25, cents, name, code, at, local, clock, key, body, raw, tags, home, day FROM kinds`,
			`1|t|3.50|none|x  |2024-05-01 09:00:00.123456+00|2024-05-02 10:00:00|23:59:59.5|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|` +
				`{"a": [2], "b": 1.0}|{"b":1, "a":2}|{p,q}|{"city":"Oslo","zip":150}|2024-05-02`},
		{`SELECT * FROM gold.daily ORDER BY n`, "1|c/d|0.5; 4|a b|2.0; 5|c/d|2.5; 6|a b|3.0; 30|c/d|1.5"},
		{`SELECT sum(n) FROM gold.daily VERSION AS OF 0`, "21"},
		{`SELECT n, _change_type FROM table_changes('gold.daily', 1) ORDER BY 1`, "2|delete; 3|update_preimage; 30|update_postimage"},
		{`SELECT "b c", m.n, o.n, f.n, v.n FROM renamed, gold.moved m, outside o, found f, v`, "7|8|9|10|7"},
		{`SELECT * FROM totals ORDER BY region`, "a b|10; c/d|36"},
		{`SELECT id, price = 1.25, cents, name, clock, body, home, more, root = 2 FROM everything`,
			`1|t|3.50|none|23:59:59.5|{"a": [2], "b": 1.0}|{"city":"Oslo","zip":150}|5.250|t`},
		{`SELECT obj_description('totals'::regclass), obj_description('kinds'::regclass), obj_description('gold'::regnamespace)`, "By region|One of each|Reports"},
	})
}

func TestWarehouseCanBeChanged(t *testing.T) {
	expect(t, serve(t), "ops:everything", [][2]string{
		{`INSERT INTO kinds (cents, local) VALUES (1, '2024-06-01') RETURNING id, name, day`, "2|none|2024-06-01"},
		{`INSERT INTO kinds (cents) VALUES (-1)`, "23514"},
		{`DELETE FROM gold.daily WHERE n = 4; SELECT * FROM totals ORDER BY region`, "a b|6; c/d|36"},
		{`DROP TABLE gold.daily`, "2BP01"},
		{`DROP TABLE renamed`, ""},
		{`UNDROP TABLE renamed; SELECT * FROM renamed`, "7"},
		{`CREATE TABLE gone AS SELECT 11; SELECT location LIKE '%/gone' FROM (DESCRIBE DETAIL gone) d`, "t"},
	})
}

func TestUsersKeepTheirPasswordsAndRights(t *testing.T) {
	expect(t, serve(t), "ana:reading", [][2]string{
		{`SELECT n FROM gold.moved`, "8"},
		{`INSERT INTO gold.moved VALUES (1)`, "42501"},
		{`INSERT INTO found VALUES (1); SELECT sum(n) FROM found`, "11"},
	})
}
