package server

import (
	"testing"

	"github.com/deltasql/deltasql/engine"
)

func TestDefinedTypesTravelInBinary(t *testing.T) {
	c := startServer(t, engine.Config{}, Config{}).connect()
	c.run(`CREATE TYPE mood AS ENUM ('sad', 'ok'); CREATE DOMAIN positive AS int CHECK (VALUE > 0);
		CREATE TYPE guest AS (m mood, n positive, host inet); CREATE TABLE t (m mood, many mood[], g guest, all_of guest[])`)
	for _, name := range []string{"mood", "_mood", "positive", "guest", "_guest"} {
		c.TypeMap().RegisterType(must(c.LoadType(t.Context(), name)))
	}
	type guest struct {
		Mood string
		N    int
		Host *string
	}
	const insert = `INSERT INTO t VALUES ($1, $2, $3, $4)`
	c.run(insert, "ok", []string{"sad"}, guest{"ok", 1, nil}, []*guest{{"sad", 2, nil}, nil})
	// The statement stays prepared, with the labels of before.
	c.run(`ALTER TYPE mood ADD VALUE 'new'`)
	c.run(insert, "new", []string{"new"}, guest{"new", 3, nil}, nil)
	c.expect("[[ok [sad] map[host:<nil> m:ok n:1] [map[host:<nil> m:sad n:2] <nil>]] [new [new] map[host:<nil> m:new n:3] <nil>]]", `SELECT * FROM t ORDER BY m`)

	_, err := c.Exec(t.Context(), `SELECT FROM t WHERE m = $1`, "cross")
	expectCode(t, err, "22P02")
	_, err = c.Exec(t.Context(), insert, "ok", nil, guest{"ok", 0, nil}, nil)
	expectCode(t, err, "23514")
	c.expect(`[[(ok,1,::1)]]`, `SELECT ROW($1, 1, $2)::guest::text`, "ok", "::1")
}
