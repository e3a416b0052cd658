package txn_test

import (
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

const (
	transfer = `UPDATE t SET n = n - 1 WHERE id = 1; UPDATE u SET n = n + 1`
	balances = `SELECT (SELECT coalesce(sum(n), 0) FROM t) || ' ' || (SELECT sum(n) FROM u)`
)

// diedAround returns another server's client, after one has died in a transfer just before or after its decision.
func diedAround(t *testing.T, decided bool) *client { return diedIn(t, transfer, decided) }

func diedIn(t *testing.T, script string, decided bool) *client {
	c := newClient(t)
	c.run(`CREATE TABLE t AS SELECT 1 AS id, 10 AS n; CREATE TABLE u AS SELECT 0 AS n`)
	return c.diesIn(script, decided)
}

func (c *client) diesIn(script string, decided bool) *client {
	var dead atomic.Bool
	c.store.Inject(func(r storetest.Request) storetest.Fault {
		if dead.Load() || isCommitOfCatalog(r) && !dead.Swap(true) && !decided {
			return storetest.Fail
		}
		return storetest.None
	})
	if _, err := c.try(script); decided != (err == nil) {
		c.t.Fatalf("the transfer ended with %v", err)
	}
	other := c.elsewhere()
	other.store = c.store
	return other
}

// foreign returns a table as an engine sees it that knows nothing of fences.
func (c *client) foreign(name string) *delta.Snapshot {
	snapshot, err := delta.NewTable(c.store.Store, objectstore.MemoryRoot().Join(name), nil).Latest(c.t.Context())
	if err != nil {
		c.t.Fatal(err)
	}
	return snapshot
}

func (c *client) expect(query, want string) {
	c.t.Helper()
	if got := c.run(query); got != want {
		c.t.Errorf("%s gives %q, want %q", query, got, want)
	}
}

func TestAnUndecidedTransactionIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := diedAround(t, false)
		c.expect(balances, "10 0")
		c.run(transfer)
		c.expect(balances, "9 1")
	})
}

func TestADecidedTransactionIsSeenAndFinished(t *testing.T) {
	for name, finish := range map[string]func(*client){
		"by a writer": func(c *client) { c.run(`INSERT INTO t VALUES (2, 0)`) },
		"by upkeep": func(c *client) {
			time.Sleep(2 * time.Second)
			if err := c.engine.Tidy(t.Context()); err != nil {
				t.Error(err)
			}
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			c := diedAround(t, true)
			c.expect(balances, "9 1")
			finish(c)
			if c.foreign("t").HasOpenFence() || c.foreign("u").HasOpenFence() {
				t.Errorf("it was not finished %s", name)
			}
			c.expect(balances, "9 1")
		})
	}
}

func TestAFenceOutlivesAnotherEnginesCheckpoint(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := diedAround(t, true)
		table := c.foreign("t")
		metadata := table.Metadata.Clone()
		metadata.Configuration = tabledef.Properties{tabledef.PropTransactionRetention: "0 seconds"}
		time.Sleep(time.Second)
		if _, err := table.Commit(t.Context(), delta.Transaction{Actions: action.Actions{Metadata: metadata}}); err != nil {
			t.Fatal(err)
		}
		if err := c.foreign("t").Checkpoint(t.Context()); err != nil {
			t.Fatal(err)
		}
		c.expect(balances, "9 1")
		c.run(transfer)
		c.expect(balances, "8 2")
	})
}

func TestADecidedNewColumnFollowsAnotherEnginesWrites(t *testing.T) {
	const rows = `SELECT string_agg(concat(n, note), ' ' ORDER BY n) FROM t`
	for want, compacts := range map[string]bool{"9new 10": false, "9new": true} {
		synctest.Test(t, func(t *testing.T) {
			c := diedIn(t, `ALTER TABLE t ADD COLUMN note text; UPDATE t SET note = 'new'; `+transfer, true)
			table := c.foreign("t")
			old := table.Files.Adds[0]
			copied := *old
			copied.Path = "copied.parquet"
			copied.DataChange = !compacts
			content, err := objectstore.Get(t.Context(), c.store.Store, table.Table.Root.Join(old.Path))
			if err == nil {
				err = objectstore.Put(t.Context(), c.store.Store, table.Table.Root.Join(copied.Path), content)
			}
			theirs := action.Actions{Adds: []*action.Add{&copied}}
			if compacts {
				theirs.Removes = []*action.Remove{old.Remove(false)}
			}
			if err == nil {
				_, err = table.Commit(t.Context(), delta.Transaction{Actions: theirs})
			}
			if err != nil {
				t.Fatal(err)
			}
			c.expect(rows, want)
			c.run(`INSERT INTO t VALUES (2, 20, 'later')`)
			c.expect(rows, want+" 20later")
		})
	}
}

func TestAReadOnlyServerSeesADecidedChangeOfAFileThatAnotherEngineRewrote(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t)
		// The copy is what the other engine makes of the file: it changes one row.
		c.run(`CREATE TABLE theirs AS SELECT g AS id, CASE g WHEN 2 THEN 7 ELSE 0 END AS n FROM generate_series(1, 1000) g`)
		c.run(`CREATE TABLE t AS SELECT g AS id, 0 AS n FROM generate_series(1, 1000) g; CREATE TABLE u AS SELECT 0 AS n`)
		c = c.diesIn(transfer, true)
		table, source := c.foreign("t"), c.foreign("theirs")
		copied := source.Files.Adds[0]
		content, err := objectstore.Get(t.Context(), c.store.Store, source.Table.Root.Join(copied.Path))
		if err == nil {
			err = objectstore.Put(t.Context(), c.store.Store, table.Table.Root.Join(copied.Path), content)
		}
		if err == nil {
			theirs := action.Actions{Adds: []*action.Add{copied}, Removes: []*action.Remove{table.Files.Adds[0].Remove(true)}}
			_, err = table.Commit(t.Context(), delta.Transaction{Actions: theirs})
		}
		if err != nil {
			t.Fatal(err)
		}
		reader := &client{t: t}
		reader.engine, err = engine.Open(engine.Config{Warehouse: "memory://", ReadOnly: true, WrapStore: func(objectstore.Store) objectstore.Store { return c.store.Store }})
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range []*client{reader.another(), c} {
			c.expect(balances, "6 1")
			c.expect(`SELECT count(*)::text FROM t`, "1000")
		}
	})
}

func TestADecidedTransactionWhoseRowsAnotherEngineChangedIsNotGuessedAt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := diedAround(t, true)
		table := c.foreign("t")
		deletion := action.Actions{Removes: []*action.Remove{table.Files.Adds[0].Remove(true)}}
		if _, err := table.Commit(t.Context(), delta.Transaction{Actions: deletion}); err != nil {
			t.Fatal(err)
		}
		for _, statement := range []string{balances, `INSERT INTO t VALUES (2, 0)`} {
			if _, err := c.try(statement); !sqlerr.Is(err, sqlerr.ObjectNotInPrerequisiteState) || !strings.Contains(sqlerr.From(err).Hint, "DISCARD TRANSACTION") {
				t.Errorf("%s ended with %v", statement, err)
			}
		}
		c.run(`FSCK REPAIR TABLE t DISCARD TRANSACTION`)
		c.expect(balances, "0 1")
	})
}

func TestATransactionThatWasGivenUpTriesAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t)
		c.run(`CREATE TABLE t AS SELECT 1 AS id, 10 AS n; CREATE TABLE u AS SELECT 0 AS n`)
		c.beforeFirst(isCommitOfCatalog, `INSERT INTO t VALUES (2, 100)`)
		c.run(transfer)
		c.expect(balances, "109 1")
	})
}

func TestAnotherEnginesSlowCommitShowsNothingBeneathIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t)
		c.run(`CREATE TABLE t AS SELECT 1 AS id, 10 AS n; CREATE TABLE u AS SELECT 0 AS n`)
		// The clock stands still, so the last commit states a time that is not after the snapshot's.
		c.run(`BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 'begun'`)
		c.elsewhere().run(`UPDATE t SET n = 0`)
		if _, err := c.foreign("t").Commit(t.Context(), delta.Transaction{}); err != nil {
			t.Fatal(err)
		}
		c.expect(balances, "10 0")
	})
}

func TestAFailedRequestShowsNoTableThatIsLaterThanTheSnapshot(t *testing.T) {
	for number := range 8 {
		c := newClient(t)
		c.run(`BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 'begun'`)
		other := c.elsewhere()
		other.run(`CREATE TABLE later AS SELECT 'row' AS s`)
		c.store.Reset()
		c.store.Inject(storetest.Nth(number, storetest.Fail))
		if got, err := c.try(`SELECT s FROM later`); err == nil {
			t.Errorf("after a failure of request %d the table has %q", number, got)
		}
	}
}
