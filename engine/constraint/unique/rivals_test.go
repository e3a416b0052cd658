package unique_test

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/tests/testkit/enginetest"
)

func TestTheSecondToCommitAKeyFails(t *testing.T) {
	const many = `INSERT INTO t SELECT n, 0 FROM generate_series(5, 280000) n`
	for _, level := range []string{"READ COMMITTED", "REPEATABLE READ"} {
		for _, mine := range []string{`INSERT INTO t VALUES (7, 0)`, `UPDATE t SET id = 7 WHERE id = 1`, many} {
			c := enginetest.New(t)
			rival := c.OnAnotherServer()
			c.Run(`CREATE TABLE t (id bigint PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0)`)
			c.Run(`BEGIN ISOLATION LEVEL ` + level + `; ` + mine)
			rival.Run(`INSERT INTO t VALUES (7, 1)`)
			if err := c.Try(`COMMIT`); !sqlerr.Is(err, sqlerr.UniqueViolation) && !sqlerr.Is(err, sqlerr.SerializationFailure) {
				t.Fatalf("%s, %s: got %v", level, mine, err)
			}
			c.Holds(`(SELECT count(*) = 2 AND sum(v) = 1 FROM t)`)
		}
	}
}

func TestOtherKeysAndCopiedRowsAreNoConflict(t *testing.T) {
	c := enginetest.New(t)
	rival := c.OnAnotherServer()
	c.Run(`CREATE TABLE t (id int PRIMARY KEY); INSERT INTO t VALUES (1), (2)`)
	c.Run(`BEGIN ISOLATION LEVEL REPEATABLE READ; INSERT INTO t VALUES (3); SAVEPOINT s; INSERT INTO t VALUES (4); ROLLBACK TO s`)
	rival.Run(`INSERT INTO t VALUES (4)`)
	rival.Run(`OPTIMIZE t`)
	c.Run(`COMMIT`)
	c.Holds(`(SELECT count(*) = 4 AND count(DISTINCT id) = 4 FROM t)`)
}

func TestAKeyIsNotAddedOverADuplicateThatArrivesMeanwhile(t *testing.T) {
	for _, scripts := range [][2]string{
		{`ALTER TABLE t ADD UNIQUE (id)`, `INSERT INTO t VALUES (1)`},
		{`INSERT INTO t VALUES (1)`, `ALTER TABLE t ADD UNIQUE (id)`},
	} {
		c := enginetest.New(t)
		c.Run(`CREATE TABLE t (id int); INSERT INTO t VALUES (1)`)
		c.Run(`BEGIN; ` + scripts[0])
		c.OnAnotherServer().Run(scripts[1])
		if err := c.Try(`COMMIT`); err == nil {
			t.Errorf("%q was committed after %q", scripts[0], scripts[1])
		}
	}
}

func TestOfClientsThatRaceForEachKeyOneWins(t *testing.T) {
	const keys = 30
	c := enginetest.New(t)
	c.Run(`CREATE TABLE t (id int PRIMARY KEY)`)
	other := c.OnAnotherServer()
	var wins atomic.Int64
	var clients sync.WaitGroup
	for _, racer := range []*enginetest.Client{c, c.Another(), c.Another(), other, other.Another(), other.Another()} {
		clients.Go(func() {
			for key := range keys {
				switch err := racer.Try(fmt.Sprintf(`INSERT INTO t VALUES (%d)`, key)); {
				case err == nil:
					wins.Add(1)
				case !sqlerr.Is(err, sqlerr.UniqueViolation):
					t.Error(err)
				}
			}
		})
	}
	clients.Wait()
	c.Holds(fmt.Sprintf(`(SELECT count(*) = %d AND count(DISTINCT id) = %[1]d AND %[1]d = %d FROM t)`, keys, wins.Load()))
}

func TestRacingUpsertsAllCount(t *testing.T) {
	const keys = 10
	c := enginetest.New(t)
	c.Run(`CREATE TABLE t (id int PRIMARY KEY, n int)`)
	other := c.OnAnotherServer()
	var clients sync.WaitGroup
	for _, racer := range []*enginetest.Client{c, c.Another(), other, other.Another()} {
		clients.Go(func() {
			for key := range keys {
				if err := racer.Try(fmt.Sprintf(`INSERT INTO t VALUES (%d, 1) ON CONFLICT (id) DO UPDATE SET n = t.n + 1`, key)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	clients.Wait()
	c.Holds(fmt.Sprintf(`(SELECT count(*) = %d AND bool_and(n = 4) FROM t)`, keys))
}
