package modify_test

import (
	"fmt"
	"sync"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

const (
	identityTable = `CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY, n int)`
	insertOne     = `INSERT INTO t (n) VALUES (0) RETURNING id`
	allIDs        = `SELECT id FROM t ORDER BY id`
	repeatedIDs   = `SELECT count(*) - count(DISTINCT id) FROM t`
)

func TestIdentityTransactionsDoNotConflict(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(identityTable, `CREATE TABLE other (n int)`)
	first, second, altering := c.Another(), c.Another(), c.Another()
	first.Exec(`BEGIN`, `INSERT INTO other VALUES (1)`)
	first.Expect(insertOne, "1")
	second.Exec(`BEGIN ISOLATION LEVEL REPEATABLE READ`)
	second.Expect(insertOne, "2")
	altering.Exec(`BEGIN ISOLATION LEVEL REPEATABLE READ`, `ALTER TABLE t SET TBLPROPERTIES ('owner' = 'me')`)
	c.Expect(insertOne, "3")
	second.Expect(insertOne, "4")
	second.Exec(`COMMIT`)
	first.Expect(insertOne, "5")
	first.Exec(`COMMIT`)
	altering.Exec(`COMMIT`)
	c.AnotherEngine().Expect(insertOne, "6")
	c.Expect(insertOne, "7")
	c.Expect(allIDs, "1; 2; 3; 4; 5; 6; 7")
}

func TestReplayDrawsTheSameIdentities(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(identityTable, `INSERT INTO t (n) VALUES (1)`, `BEGIN`, `UPDATE t SET n = n + 1 WHERE id = 1`)
	c.Expect(insertOne, "2")
	c.AnotherEngine().Exec(`UPDATE t SET n = n + 1 WHERE id = 1`)
	c.Exec(`COMMIT`)
	c.Expect(allRows, "1|3; 2|0")
}

func TestOvertakenIdentitiesAreReservedFromThenOn(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(identityTable, `BEGIN`)
	rival := c.AnotherEngine()
	c.Expect(insertOne, "1")
	rival.Expect(insertOne, "1")
	c.Refuses(`COMMIT`, "40001", "")
	c.Exec(`BEGIN`, insertOne)
	rival.Exec(insertOne)
	c.Exec(insertOne, `COMMIT`)
	c.Expect(`SELECT count(*), count(DISTINCT id) FROM t`, "4|4")

	// The series starts over and passes the reserved block, which is then the engine's no more.
	rival.Exec(`BEGIN`, `TRUNCATE t RESTART IDENTITY`, `INSERT INTO t (n) SELECT 0 FROM generate_series(1, 5000)`, `COMMIT`)
	c.Expect(insertOne, "5001")
	c.Expect(repeatedIDs, "0")
}

func TestIdentitiesWithinOneTransaction(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(identityTable, `BEGIN`, insertOne, `ROLLBACK`, `TRUNCATE t RESTART IDENTITY`, `BEGIN`)
	c.Expect(insertOne, "1")
	c.Exec(insertOne, `TRUNCATE t RESTART IDENTITY`)
	c.Expect(insertOne, "1")
	c.Exec(`COMMIT`, `BEGIN`)
	c.Expect(insertOne, "2")
	c.Exec(`ALTER TABLE t RENAME id TO key`, `INSERT INTO t (n) VALUES (0)`, `COMMIT`, `INSERT INTO t (n) VALUES (0)`)
	c.Expect(`SELECT key FROM t ORDER BY key`, "1; 2; 3; 4")
}

func TestEnginesNeverRepeatAnIdentity(t *testing.T) {
	const engines, clients, inserts = 2, 4, 10
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t (id bigint GENERATED ALWAYS AS IDENTITY (START 7 INCREMENT -3), n int)`)
	var running sync.WaitGroup
	for range engines {
		engine := c.AnotherEngine()
		for range clients {
			client := engine.Another()
			running.Go(func() {
				for range inserts {
					if err := client.Try(insertOne); err != nil {
						t.Error(err)
					}
				}
			})
		}
	}
	running.Wait()
	c.Expect(`SELECT count(DISTINCT id), max(id), bool_and((id - 7) % 3 = 0) FROM t`, fmt.Sprint(engines*clients*inserts, "|7|true"))
}
