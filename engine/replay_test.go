package engine

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// another connects to the same engine.
func (w *watched) another() *watched {
	other := &watched{t: w.t, store: w.store, Session: must(w.engine.Connect(SessionConfig{Rights: rights.Rights{Admin: true}}))}
	w.t.Cleanup(other.Close)
	return other
}

// lastFailure runs a script's statements one by one, and returns the SQLSTATE of the last to fail.
func (w *watched) lastFailure(script string) (code sqlerr.Code) {
	for _, statement := range must(w.Parse(script)) {
		if _, err := w.Start(statement, nil).Run(w.t.Context(), Step{Last: true}, Discard{}); err != nil {
			code = sqlerr.From(err).Code
		}
	}
	return code
}

// replayed replays the open transaction as a conflict would, and returns the SQLSTATE if that fails.
func (w *watched) replayed() sqlerr.Code {
	if err := w.redo(w.t.Context(), sqlerr.New(sqlerr.SerializationFailure, "conflict")); err != nil {
		return sqlerr.From(err).Code
	}
	return ""
}

func withAccounts(t *testing.T) (own, other *watched) {
	own = watch(t, "memory://")
	own.run(`CREATE TABLE a (id int, n int CHECK (n >= 0)); INSERT INTO a VALUES (1, 10), (2, 20), (3, 30)`)
	return own, own.another()
}

const balances = `SELECT n FROM a ORDER BY id`

func TestAReplayPassesOnlyWithTheSameAnswers(t *testing.T) {
	const raise = `UPDATE a SET n = n + 100 WHERE id = 1`
	for _, c := range []struct {
		own, other string
		code       sqlerr.Code
		want       string
	}{
		{`UPDATE a SET n = n + 1 WHERE id = 1`, raise, "", "111 20 30"},
		{`SELECT n FROM a WHERE id > 1; DELETE FROM a WHERE id = 2`, raise, "", "110 30"},
		{`SELECT id FROM a ORDER BY n`, raise, "", "110 20 30"},
		{`SELECT random(), clock_timestamp(); EXPLAIN SELECT * FROM a`, raise, "", "110 20 30"},
		{`SELECT now(), statement_timestamp() FROM a`, raise, "", "110 20 30"},
		{`SELECT n FROM a WHERE id = 1`, raise, "40001", ""},
		{`UPDATE a SET n = 0 WHERE n < 25`, raise, "40001", ""},
		{`UPDATE a SET n = n + 1 WHERE id = 1 RETURNING n`, raise, "40001", ""},
		{`INSERT INTO a VALUES (4, 0) RETURNING gen_random_uuid()`, raise, "40001", ""},
		{`UPDATE a SET n = n - 10 WHERE id = 1`, `UPDATE a SET n = 5 WHERE id = 1`, "23514", ""},
		{`SELECT 1 / n FROM a WHERE id = 1`, `UPDATE a SET n = 0 WHERE id = 1`, "40001", ""},
		{`SAVEPOINT s; UPDATE a SET n = n - 500; ROLLBACK TO s; UPDATE a SET n = 1 WHERE id = 2; RELEASE s`, raise, "", "110 1 30"},
		{`SAVEPOINT s; UPDATE a SET n = n - 50 WHERE id = 1; ROLLBACK TO s`, raise, "40001", ""},
		{`SAVEPOINT s; DELETE FROM a; ROLLBACK TO s`, raise, "", "110 20 30"},
		{`PREPARE p AS UPDATE a SET n = n + $1 WHERE id = 1; EXECUTE p(2); DEALLOCATE p`, raise, "", "112 20 30"},
		{`SET LOCAL my.step = 3; UPDATE a SET n = n + current_setting('my.step')::int; SET LOCAL my.step = 4`, raise, "", "113 23 33"},
		{`UPDATE a SET n = set_config('my.n', (n + 1)::text, true)::int WHERE id = 1`, raise, "40001", ""},
		{`SELECT count(set_config('my.n', n::text, true)) FROM a WHERE id = 1`, raise, "40001", ""},
		{`SELECT set_config('my.step', '3', true); UPDATE a SET n = n + current_setting('my.step')::int`, raise, "", "113 23 33"},
		{`DECLARE c CURSOR FOR SELECT n FROM a ORDER BY id DESC; FETCH 2 c; CLOSE c`, raise, "", "110 20 30"},
		{`DECLARE c CURSOR FOR SELECT n FROM a ORDER BY id DESC; FETCH ALL c`, raise, "40001", ""},
		{`DECLARE c CURSOR FOR SELECT id FROM a; FETCH ALL c`, raise, "", "110 20 30"},
		{`DECLARE c CURSOR FOR SELECT id FROM a; FETCH 1 c`, raise, "40001", ""},
		{`SELECT id FROM a, generate_series(1, 7000)`, raise, "40001", ""},
		{`LOCK a`, `OPTIMIZE a ZORDER BY (n)`, "", "10 20 30"},
		{`LOCK a`, raise + `; OPTIMIZE a ZORDER BY (n)`, "40001", ""},
		{`CREATE TEMP TABLE gone (n int); DISCARD TEMP; CREATE TEMP TABLE gone AS SELECT 1`, raise, "", "110 20 30"},
	} {
		own, other := withAccounts(t)
		own.lastFailure(`BEGIN; ` + c.own)
		own.locks.Release(0) // as if the other were on another server
		other.run(c.other)
		if code := own.replayed(); code != c.code {
			t.Errorf("%s: the replay gave %q, not %q", c.own, code, c.code)
		} else if code == "" {
			if got := own.run(`COMMIT; ` + balances); got != c.want {
				t.Errorf("%s left %s, not %s", c.own, got, c.want)
			}
		}
	}
}

func TestAReplayLeavesTheConnectionAlone(t *testing.T) {
	own, _ := withAccounts(t)
	own.run(`SET my.calls = ''; BEGIN; DROP TABLE IF EXISTS missing`)
	own.run(`SELECT set_config('my.calls', current_setting('my.calls') || 'x', false); SELECT n FROM a WHERE id = 1`)
	own.TakeNotices()
	if code := own.replayed(); code != "" {
		t.Fatal(code)
	}
	if calls, notices := own.run(`SHOW my.calls`), own.TakeNotices(); calls != "x" || len(notices) > 0 {
		t.Errorf("the setting is %q, and the notices are %v", calls, notices)
	}
}

func TestNoSavepointOutlivesAFailedReplay(t *testing.T) {
	own, other := withAccounts(t)
	own.run(`BEGIN; INSERT INTO a VALUES (4, 40); SELECT sum(n) FROM a; SAVEPOINT s`)
	other.run(`DELETE FROM a WHERE id = 1`)
	own.replayed()
	if code := own.lastFailure(`ROLLBACK TO s`); code != sqlerr.SerializationFailure {
		t.Errorf("ROLLBACK TO gave %q", code)
	}
	if got := own.run(`COMMIT; ` + balances); got != "20 30" {
		t.Errorf("the table has %s", got)
	}
}

type stdio struct{ input string }

func (c *stdio) CopyIn(context.Context, int, bool) (io.ReadCloser, error) {
	data := strings.NewReader(c.input)
	c.input = ""
	return io.NopCloser(data), nil
}

func (*stdio) CopyOut(int, bool) (io.WriteCloser, error) { return discardedOutput{io.Discard}, nil }

func TestPortalsAndCopiesAreReplayed(t *testing.T) {
	own, other := withAccounts(t)
	own.config.Copy = &stdio{"4\t40\n"}
	own.run(`BEGIN; COPY a FROM STDIN; COPY (SELECT * FROM a WHERE id = 3) TO STDOUT`)
	insert := must(own.Prepare(t.Context(), `INSERT INTO a VALUES ($1, 0)`, nil))
	for id := range int32(2) {
		must(own.StartPrepared(insert, []vector.Value{vector.Int32Value(5 + id)}).Run(t.Context(), Step{}, Discard{}))
	}
	first := must(own.Bind("", must(own.Prepare(t.Context(), `SELECT * FROM a ORDER BY id`, nil)), nil, nil))
	must(first.Run(t.Context(), Step{MaxRows: 1}, Discard{}))
	own.ClosePortal("")

	other.run(`UPDATE a SET n = 21 WHERE id = 2`)
	if got := fmt.Sprint(own.replayed(), own.run(balances+` OFFSET 3`)); got != "40 0 0" {
		t.Errorf("got %s", got)
	}
	other.run(`UPDATE a SET n = 31 WHERE id = 3`)
	if code := own.replayed(); code != sqlerr.SerializationFailure {
		t.Errorf("after a change to what was copied out, the replay gave %q", code)
	}
}
