package txn_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

// client runs SQL on an engine in memory, whose requests go through a test's store.
type client struct {
	t       *testing.T
	engine  *engine.Engine
	session *engine.Session
	store   *storetest.Store
	text    string
}

func newClient(t *testing.T) *client {
	c := &client{t: t}
	var err error
	c.engine, err = engine.Open(engine.Config{Warehouse: "memory://", Threads: 1, MemoryLimit: 1 << 30, WrapStore: func(store objectstore.Store) objectstore.Store {
		c.store = storetest.Wrap(store)
		return c.store
	}})
	if err != nil {
		t.Fatal(err)
	}
	return c.another()
}

func (c client) another() *client {
	var err error
	if c.session, err = c.engine.Connect(engine.SessionConfig{Rights: rights.Rights{Admin: true}}); err != nil {
		c.t.Fatal(err)
	}
	return &c
}

func (c *client) Columns([]engine.Column) error { return nil }

func (c *client) Rows(batch *vector.Batch) error {
	c.text = batch.Columns[0].Value(0).Text
	return nil
}

// try runs a script, and returns the text that its last query gave.
func (c *client) try(script string) (string, error) {
	statements, err := c.session.Parse(script)
	for i := 0; i < len(statements) && err == nil; i++ {
		_, err = c.session.Start(statements[i], nil).Run(c.t.Context(), engine.Step{Last: i == len(statements)-1}, c)
	}
	if c.session.Status() == engine.Failed {
		c.run(`ROLLBACK`)
	}
	return c.text, err
}

func (c *client) run(script string) string {
	c.t.Helper()
	text, err := c.try(script)
	if err != nil {
		c.t.Fatalf("%s: %v", script, err)
	}
	return text
}

// contents spells the rows of t and u, or why they cannot be read.
func (c *client) contents() string {
	var all []string
	for _, table := range []string{"t", "u"} {
		text, err := c.try(`SELECT coalesce(string_agg(x::text, ' ' ORDER BY id), '') FROM ` + table + ` x`)
		if sqlerr.Is(err, sqlerr.UndefinedTable) {
			text = "absent"
		} else if err != nil {
			c.t.Fatalf("table %s is damaged: %v", table, err)
		}
		all = append(all, text)
	}
	return strings.Join(all, " / ")
}

func TestEveryFailedRequestLeavesTheOldVersionOrTheNew(t *testing.T) {
	const (
		plain    = `CREATE TABLE t PARTITIONED BY (p) TBLPROPERTIES ('delta.checkpointInterval' = '1'`
		features = plain + `, 'delta.enableDeletionVectors' = 'true', 'delta.enableChangeDataFeed' = 'true'`
		rows     = `) AS SELECT i AS id, i % 2 AS p FROM generate_series(1, 6) g(i)`
		merge    = `MERGE INTO t USING (VALUES (1, 0), (7, 1)) s(id, p) ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *`
	)
	for _, test := range []struct{ table, write string }{
		{plain, `INSERT INTO t VALUES (7, 1), (8, 0)`},
		{plain, `INSERT OVERWRITE t VALUES (7, 1)`},
		{plain, `UPDATE t SET id = -id WHERE id < 3`},
		{plain, merge},
		{features, merge},
		{features, `DELETE FROM t WHERE id = 2`},
		{features, `BEGIN; INSERT INTO t VALUES (7, 1); DELETE FROM t WHERE id = 1; COMMIT`},
		{plain, `TRUNCATE t`},
		{plain, `ALTER TABLE t ADD COLUMN n int`},
		{plain, `ALTER TABLE t RENAME TO u`},
		{plain, `CREATE TABLE u AS SELECT * FROM t`},
		{plain, `CREATE OR REPLACE TABLE t AS SELECT 9 AS id`},
		{plain, `DROP TABLE t`},
		{plain, `DROP TABLE t PURGE`},
		{plain, `DROP TABLE t; CREATE TABLE t AS SELECT 9 AS id`},
		{plain, `DELETE FROM t WHERE id = 1; CREATE TABLE u AS SELECT 1 AS id`},
	} {
		t.Run(test.write, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { failEachRequest(t, test.table+rows, test.write) })
		})
	}
}

func failEachRequest(t *testing.T, setUp, write string) {
	prepared := func() *client {
		c := newClient(t)
		c.run(setUp)
		c.store.Reset()
		return c
	}
	before := prepared().contents()
	c := prepared()
	c.run(write)
	requests := len(c.store.Requests())
	after := c.contents()
	for number := range requests {
		for name, choose := range faultsAt(number) {
			c := prepared()
			c.store.Inject(choose)
			_, err := c.try(write)
			c.store.Inject(nil)
			got := c.contents()
			unknown := sqlerr.Is(err, sqlerr.TransactionResolutionUnknown)
			if got == after && (err == nil || unknown) || got == before && err != nil {
				continue
			}
			t.Errorf("%s at request %d: error %v, and the tables hold %s", name, number, err, got)
		}
	}
}

func faultsAt(number int) map[string]func(storetest.Request) storetest.Fault {
	return map[string]func(storetest.Request) storetest.Fault{
		"failure":    storetest.Nth(number, storetest.Fail),
		"lost reply": storetest.Nth(number, storetest.LoseReply),
		"truncation": storetest.Nth(number, storetest.Truncate),
		"outage": func(r storetest.Request) storetest.Fault {
			switch {
			case r.Number < number:
				return storetest.None
			case r.Number == number:
				return storetest.LoseReply
			}
			return storetest.LoseRequest
		},
	}
}

func TestAppendsThatWaitShareACommit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t)
		c.run(`CREATE TABLE t (id int)`)
		held := make(chan struct{})
		c.store.Inject(func(r storetest.Request) storetest.Fault {
			if r.Op == storetest.PutIfAbsent {
				<-held
			}
			return storetest.None
		})
		var writers sync.WaitGroup
		for id := range 10 {
			writers.Go(func() {
				if _, err := c.another().try(fmt.Sprintf(`INSERT INTO t VALUES (%d)`, id)); err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		if _, err := c.another().try(`SET statement_timeout = '1s'; INSERT INTO t VALUES (10)`); !sqlerr.Is(err, sqlerr.QueryCanceled) {
			t.Errorf("an append that timed out in the line: %v", err)
		}
		close(held)
		writers.Wait()
		got := c.run(`SELECT string_agg(operationMetrics['numOutputRows'] || ' in ' || operationMetrics['numFiles'], ', ' ORDER BY version) FROM (DESCRIBE HISTORY t) h`)
		if got != "1 in 1, 9 in 1" || c.run(`SELECT count(DISTINCT id)::text FROM t`) != "10" {
			t.Errorf("rows and files of the commits: %s", got)
		}
	})
}

func TestLaterInsertsOfATransactionMakeNoRequest(t *testing.T) {
	c := newClient(t)
	c.run(`CREATE TABLE t (id int)`)
	c.run(`BEGIN; INSERT INTO t VALUES (1)`)
	c.store.Reset()
	c.run(`INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)`)
	if requests := c.store.Requests(); len(requests) > 0 {
		t.Errorf("requests: %v", requests)
	}
	c.run(`ALTER TABLE t RENAME TO u; CREATE TABLE t (id int); INSERT INTO t VALUES (4); COMMIT`)
	if got := c.run(`SELECT (SELECT sum(id) FROM u) || ' and ' || sum(id) FROM t`); got != "6 and 4" {
		t.Errorf("the tables hold %s", got)
	}
}
