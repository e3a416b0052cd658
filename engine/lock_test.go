package engine

import (
	"fmt"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// inBubble runs a test with two connections, on a clock that moves only when both wait.
func inBubble(t *testing.T, test func(t *testing.T, own, other *watched)) {
	for _, key := range []string{"", "PRIMARY KEY"} {
		synctest.Test(t, func(t *testing.T) {
			own := watch(t, "memory://")
			own.run(`CREATE TABLE a (id int ` + key + `, n int); INSERT INTO a VALUES (1, 10), (2, 20), (3, 30)`)
			test(t, own, own.another())
		})
	}
}

// inBackground starts a script, and returns once it waits or has ended.
func (w *watched) inBackground(script string) <-chan string {
	result := make(chan string, 1)
	go func() { result <- w.run(script) }()
	synctest.Wait()
	return result
}

func TestACommitNeedsWhatItLockedUnchanged(t *testing.T) {
	const (
		first  = `UPDATE a SET n = n + 1 WHERE id = 1`
		second = `UPDATE a SET n = n + 1 WHERE id = 2`
		insert = `INSERT INTO a VALUES (0, 0)`

		unreplayable = `SELECT FROM a, generate_series(1, 7000); `
	)
	for _, c := range []struct {
		own, other string
		code       sqlerr.Code
	}{
		{`SELECT id FROM a WHERE id = 1 FOR UPDATE`, first, "40001"},
		{`SELECT id FROM a WHERE id = 1 FOR KEY SHARE`, `DELETE FROM a WHERE id = 1`, "40001"},
		{`SELECT id FROM a WHERE id = 1 FOR UPDATE`, second, ""},
		{`SELECT id FROM a WHERE id = 1 FOR UPDATE; UPDATE a SET n = 0 WHERE id = 1`, second + `; OPTIMIZE a`, ""},
		{`SELECT id FROM a WHERE id = 1 FOR UPDATE; SELECT sum(n) FROM a`, second, "40001"},
		{`SELECT id FROM a ORDER BY id LIMIT 1 FOR UPDATE`, second + `; ` + insert, ""},
		{`SELECT id FROM a ORDER BY id LIMIT 1 OFFSET 1 FOR UPDATE`, first, "40001"},
		{`SELECT count(*) FROM (SELECT FROM a WHERE id = 1 FOR SHARE) s`, first, "40001"},
		{`SELECT FROM a x JOIN a y ON y.id = x.id + 1 WHERE x.id = 1 FOR UPDATE OF x`, second, ""},
		{`SELECT FROM a x JOIN a y ON y.id = x.id + 1 WHERE x.id = 1 FOR UPDATE`, second, "40001"},
		{`DECLARE c CURSOR FOR SELECT id FROM a WHERE id = 1 FOR UPDATE`, first, "40001"},
		{`DECLARE c CURSOR FOR SELECT id FROM a WHERE id = 1 FOR UPDATE`, second, ""},
		{unreplayable + `SELECT id FROM a WHERE id = 1 FOR UPDATE; ` + first, second, ""},
		{unreplayable + `SELECT id FROM a WHERE id = 1 FOR UPDATE`, insert + `; OPTIMIZE a`, ""},
		{unreplayable + `SELECT id FROM a WHERE id = 1 FOR UPDATE`, first, "40001"},
		{unreplayable + `SELECT id FROM a WHERE id = 1 FOR UPDATE; LOCK a`, second, "40001"},
		{`SELECT FROM a WHERE id = 1 FOR UPDATE; SELECT FROM a WHERE id < 2 FOR UPDATE`, insert, "40001"},
		{`SAVEPOINT s; SELECT FROM a FOR UPDATE; ROLLBACK TO s`, first, ""},
		{`SELECT FROM a WHERE id = 1 FOR UPDATE; SAVEPOINT s; SELECT FROM a FOR UPDATE; ROLLBACK TO s`, first, "40001"},
		{`LOCK a IN SHARE MODE`, insert, "40001"},
		{`LOCK a; ` + first, second, "40001"},
		{`LOCK a`, `CREATE TABLE b (n int)`, ""},
		{`LOCK a IN ROW EXCLUSIVE MODE`, insert, ""},
	} {
		inBubble(t, func(t *testing.T, own, other *watched) {
			own.run(`BEGIN; ` + c.own)
			other.run(c.other) // It waits until the holder counts as idle.
			if code := own.lastFailure(`COMMIT`); code != c.code {
				t.Errorf("%s, beside %s: the commit gave %q", c.own, c.other, code)
			}
		})
	}
}

func TestAStatementWaitsForTheHolderAndSeesItsChange(t *testing.T) {
	for _, c := range []struct{ holder, waiter, want string }{
		{`SELECT FROM a WHERE id = 1 FOR UPDATE`, `BEGIN; SELECT n FROM a WHERE id = 1 FOR SHARE; COMMIT`, "11"},
		{`SELECT FROM a WHERE id = 1 FOR SHARE`, `UPDATE a SET n = n * 2 WHERE id = 1 RETURNING n`, "22"},
		{`UPDATE a SET n = n WHERE id = 1`, `BEGIN; UPDATE a SET n = n * 2 WHERE id = 1 RETURNING n; COMMIT`, "22"},
		{`UPDATE a SET n = n WHERE id = 1`, `BEGIN; DELETE FROM a WHERE n = 10; SELECT count(*) FROM a; COMMIT`, "3"},
		{`LOCK a`, `INSERT INTO a SELECT 4, sum(n) FROM a RETURNING n`, "61"},
		{`INSERT INTO a VALUES (4, 0)`, `BEGIN ISOLATION LEVEL REPEATABLE READ; LOCK a; SELECT count(*) FROM a; COMMIT`, "4"},
	} {
		inBubble(t, func(t *testing.T, own, other *watched) {
			own.run(`BEGIN; ` + c.holder)
			result := other.inBackground(c.waiter)
			if len(result) > 0 {
				t.Errorf("%s did not wait for %s", c.waiter, c.holder)
			}
			own.run(`UPDATE a SET n = n + 1 WHERE id = 1; COMMIT`)
			if got := <-result; got != c.want {
				t.Errorf("%s gave %s after %s", c.waiter, got, c.holder)
			}
		})
	}
}

func TestLocksCanBeRefusedOrSkipped(t *testing.T) {
	inBubble(t, func(t *testing.T, own, other *watched) {
		const next = `SELECT id FROM a ORDER BY id LIMIT 1 FOR UPDATE SKIP LOCKED`
		own.run(`BEGIN; SELECT FROM a WHERE id = 2 FOR SHARE; SAVEPOINT s; ` + next)
		time.Sleep(time.Minute)
		for _, refused := range []string{
			`SELECT FROM a FOR SHARE NOWAIT`,
			`BEGIN; LOCK a NOWAIT; ROLLBACK`,
			`BEGIN; SET LOCAL lock_timeout = '5s'; DELETE FROM a WHERE id = 2; ROLLBACK`,
		} {
			if code := other.lastFailure(refused); code != sqlerr.LockNotAvailable {
				t.Errorf("%s gave %q", refused, code)
			}
		}
		if got := other.run(next + `; SELECT id FROM a WHERE id = 2 FOR SHARE NOWAIT`); got != "3 2" {
			t.Errorf("beside the locks: %s", got)
		}
		if code := other.lastFailure(`BEGIN READ ONLY; SELECT FROM a FOR SHARE; ROLLBACK`); code != sqlerr.ReadOnlySQLTransaction {
			t.Errorf("a read-only transaction got %q", code)
		}
		own.run(`ROLLBACK TO s`)
		if got := other.run(next); got != "1" {
			t.Errorf("after ROLLBACK TO: %s", got)
		}
	})
}

func TestADeadlockIsLeftToTheCommits(t *testing.T) {
	inBubble(t, func(t *testing.T, own, other *watched) {
		own.run(`BEGIN; SET LOCAL lock_timeout = '1h'; UPDATE a SET n = n + 1 WHERE id = 1`)
		result := other.inBackground(`BEGIN; UPDATE a SET n = n + 2 WHERE id = 2; UPDATE a SET n = n + 2 WHERE id = 1; COMMIT; ` + balances)
		own.run(`UPDATE a SET n = n + 1 WHERE id = 2; COMMIT`)
		if got := <-result; got != "13 23 30" {
			t.Errorf("got %s", got)
		}
	})
}

func TestClientsThatLockNeverFail(t *testing.T) {
	const clients, rounds = 4, 5
	inBubble(t, func(t *testing.T, own, _ *watched) {
		own.run(fmt.Sprintf(`CREATE TABLE queue AS SELECT generate_series(1, %d) AS job`, clients*rounds))
		var group sync.WaitGroup
		for range clients {
			w := own.another()
			group.Go(func() {
				for range rounds {
					n := must(strconv.Atoi(w.run(`BEGIN; SELECT n FROM a WHERE id = 1 FOR UPDATE`)))
					w.run(fmt.Sprintf(`UPDATE a SET n = %d WHERE id = 1; COMMIT`, n+1))
					w.run(`UPDATE a SET n = n + 1 WHERE id = 1`)
					w.run(`BEGIN; UPDATE a SET n = n + 1 WHERE id = 2; SELECT n FROM a WHERE id = 2; COMMIT`)
					job := w.run(`BEGIN; SELECT job FROM queue ORDER BY job LIMIT 1 FOR UPDATE SKIP LOCKED`)
					w.run(`DELETE FROM queue WHERE job = ` + job + `; COMMIT`)
				}
			})
		}
		group.Wait()
		if got := own.run(balances + `; SELECT count(*) FROM queue`); got != "50 40 30 0" {
			t.Errorf("got %s", got)
		}
	})
}
