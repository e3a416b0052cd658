package sequence_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore/storetest"
	"github.com/deltasql/deltasql/tests/testkit/enginetest"
)

func isOfCounter(request storetest.Request) bool {
	return strings.Contains(request.Location.String(), "/sequences/")
}

func counterWrites(c *enginetest.Client) (writes int) {
	for _, request := range c.Store.Requests(storetest.PutIfAbsent) {
		if isOfCounter(request) {
			writes++
		}
	}
	return writes
}

func TestOneClientGetsConsecutiveValuesFromAnyServer(t *testing.T) {
	a := enginetest.New(t)
	b := a.OnAnotherServer()
	a.Run(`CREATE SEQUENCE s; CREATE TABLE t (id serial)`)
	for _, name := range []string{"s", "t_id_seq"} {
		for i, c := range []*enginetest.Client{a, b, b, a, a.OnAnotherServer()} {
			c.Holds(fmt.Sprintf(`nextval('%s') = %d`, name, i+1))
		}
		b.Run(`SELECT setval('` + name + `', 2)`)
		a.Holds(`nextval('` + name + `') = 3`)
	}
}

func TestBulkInsertsReserveAndGiveBack(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE SEQUENCE s; CREATE TABLE t (id int DEFAULT nextval('s'), n int)`)
	c.Store.Reset()
	c.Run(`INSERT INTO t (n) SELECT generate_series(1, 100000)`)
	c.Run(`BEGIN;` + strings.Repeat(`INSERT INTO t (n) VALUES (0);`, 500) + `COMMIT`)
	if writes := counterWrites(c); writes > 30 {
		t.Errorf("100,500 rows took %d writes to the sequence", writes)
	}
	c.OnAnotherServer().Holds(`nextval('s') = 100501 AND (SELECT count(DISTINCT id) FROM t) = 100500`)
}

func TestSerialInsertsLeaveTheCatalogAlone(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE TABLE t (id serial, n int)`)
	c.Store.Reset()
	c.Run(`INSERT INTO t (n) VALUES (1)`)
	for _, request := range c.Store.Requests(storetest.PutIfAbsent) {
		if strings.Contains(request.Location.String(), "_deltasql") {
			t.Errorf("the insert wrote %s", request.Location)
		}
	}
}

func TestRacingServersDrawNoValueTwice(t *testing.T) {
	first := enginetest.New(t)
	first.Run(`CREATE SEQUENCE s; CREATE TABLE owner (id serial); CREATE TABLE drawn (a bigint, b bigint)`)
	second := first.OnAnotherServer()
	var clients sync.WaitGroup
	for _, c := range []*enginetest.Client{first, first.Another(), second, second.Another()} {
		clients.Go(func() {
			for range 10 {
				if err := c.Try(`INSERT INTO drawn SELECT nextval('s'), nextval('owner_id_seq') FROM generate_series(1, 5)`); err != nil {
					t.Error(err)
				}
			}
		})
	}
	clients.Wait()
	first.Holds(`(SELECT count(DISTINCT a) FROM drawn) = 200`)
	first.Holds(`(SELECT count(DISTINCT b) FROM drawn) = 200`)
}

func TestValuesOfAKilledServerStayUsed(t *testing.T) {
	killed := enginetest.New(t)
	killed.Run(`CREATE SEQUENCE s`)
	killed.Run(`BEGIN;` + strings.Repeat(`SELECT nextval('s');`, 20))
	killed.OnAnotherServer().Holds(`nextval('s') > 20`)
}

func TestAServerThatMissedATrimTakesNoOldNumber(t *testing.T) {
	stale := enginetest.New(t)
	stale.Run(`CREATE SEQUENCE s`)
	stale.Holds(`nextval('s') = 1`)
	busy := stale.OnAnotherServer()
	for range 600 {
		busy.Run(`SELECT nextval('s')`)
	}
	if len(busy.Store.Requests(storetest.Delete)) == 0 {
		t.Fatal("nothing was trimmed")
	}
	stale.Holds(`nextval('s') = 602`)
}

func TestAReplayGetsTheSameValues(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE SEQUENCE s; CREATE TABLE hits AS SELECT 0 AS n; CREATE TABLE t (id bigint)`)
	c.Run(`BEGIN; SELECT nextval('s'); INSERT INTO t VALUES (nextval('s')) RETURNING id; SELECT setval('s', 10);
		CREATE SEQUENCE own; INSERT INTO t VALUES (currval('s')), (100 + nextval('own')); UPDATE hits SET n = n + 1`)
	other := c.OnAnotherServer()
	other.Run(`UPDATE hits SET n = n + 1`)
	other.Holds(`nextval('s') = 11`)
	c.Run(`COMMIT`)
	c.Holds(`(SELECT n FROM hits) = 2 AND (SELECT array_agg(id ORDER BY id) FROM t) = '{2,10,101}' AND nextval('s') = 12 AND nextval('own') = 2`)
}

func TestCurrvalFollowsAnIdentityThatAReplayChanges(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE TABLE parent (id serial, name text); CREATE TABLE child (parent int)`)
	c.Run(`BEGIN; INSERT INTO parent (name) VALUES ('mine'); INSERT INTO child VALUES (currval('parent_id_seq'))`)
	c.OnAnotherServer().Run(`INSERT INTO parent (name) VALUES ('theirs')`)
	c.Run(`COMMIT`)
	c.Holds(`(SELECT name FROM parent JOIN child ON parent = id) = 'mine' AND currval('parent_id_seq') = (SELECT parent FROM child)`)
}

func TestUndropBringsBackOwnedSequences(t *testing.T) {
	c := enginetest.Start(t, engine.Config{DropRetention: time.Hour})
	c.Run(`CREATE TABLE t (a serial, b int GENERATED ALWAYS AS IDENTITY (CYCLE))`)
	c.Run(`INSERT INTO t DEFAULT VALUES`)
	c.Run(`DROP TABLE t`)
	c.Fails(`SELECT nextval('t_b_seq')`, sqlerr.UndefinedTable)
	c.Run(`UNDROP TABLE t`)
	c.Run(`INSERT INTO t DEFAULT VALUES`)
	c.Holds(`currval('t_a_seq') = 2 AND currval('t_b_seq') = 2`)
}
