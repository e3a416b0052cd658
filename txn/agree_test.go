package txn_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

const (
	family  = `CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE u (parent int REFERENCES t)`
	members = `SELECT (SELECT count(*) FROM t) || ' ' || (SELECT count(*) FROM u)`
)

func isListingOf(table string) func(storetest.Request) bool {
	return func(r storetest.Request) bool {
		return r.Op == storetest.List && strings.Contains(r.Location.String(), "/"+table+"/")
	}
}

func (c *client) addParentAndChild(id int) {
	c.run(fmt.Sprintf(`INSERT INTO t VALUES (%d)`, id))
	c.run(fmt.Sprintf(`INSERT INTO u VALUES (%d)`, id))
}

func TestAStatementSeesNoChildWithoutItsParent(t *testing.T) {
	// The writer strikes each time that the child is about to be read, which no look at the tables outlasts.
	for strikes, want := range map[int]string{1: "1 1", 2: "2 2", 100: "2 2"} {
		synctest.Test(t, func(t *testing.T) {
			c := newClient(t)
			c.run(family)
			writer := c.elsewhere()
			struck := 0
			c.store.Inject(func(r storetest.Request) storetest.Fault {
				if isListingOf("u")(r) && struck < strikes {
					struck++
					writer.addParentAndChild(struck)
				}
				return storetest.None
			})
			c.expect(members, want)
		})
	}
}

func TestAStatementSeesNoChildOfAParentThatItsCatalogHides(t *testing.T) {
	c := newClient(t)
	c.run(family + `; CREATE TABLE v (id int); CREATE TABLE w (parent int)`)
	writer := c.elsewhere()
	struck := false
	c.store.Inject(func(r storetest.Request) storetest.Fault {
		if isListingOf("w")(r) && !struck {
			struck = true
			writer.run(`INSERT INTO t VALUES (1); INSERT INTO v VALUES (1)`)
			writer.run(`INSERT INTO w SELECT id FROM t`)
		}
		return storetest.None
	})
	c.expect(`SELECT (SELECT count(*) FROM w) || ' ' || (SELECT count(*) FROM t)`, "1 1")
}

func TestTablesAreReadAgainOnlyBeforeOneThatHasChanged(t *testing.T) {
	c := newClient(t)
	c.run(family)
	c.run(members)
	writer := c.elsewhere()
	for _, step := range []struct {
		write    string
		listings int
	}{{`SELECT ''`, 3}, {`INSERT INTO t VALUES (1)`, 3}, {`INSERT INTO u VALUES (1)`, 4}} {
		writer.run(step.write)
		c.store.Reset()
		c.run(members)
		if got := c.store.Requests(storetest.List); len(got) != step.listings {
			t.Errorf("after %s the query made %v", step.write, got)
		}
	}
}

func TestASnapshotSeesNoChildOfALaterParent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		writer := newClient(t)
		writer.run(family)
		reader, other := writer.elsewhere(), writer.elsewhere()
		struck := false
		// The writer has read the catalog by then.
		writer.store.Inject(func(r storetest.Request) storetest.Fault {
			if isListingOf("t")(r) && !struck {
				struck = true
				reader.run(`BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 'begun'`)
				other.run(`INSERT INTO t VALUES (1)`)
			}
			return storetest.None
		})
		writer.run(`INSERT INTO u VALUES (1)`)
		reader.expect(members, "0 0")
	})
}

// appendAsAnotherEngine doubles a table's first file.
func (c *client) appendAsAnotherEngine(name string) {
	table := c.foreign(name)
	copied := *table.Files.Adds[0]
	copied.Path = "copied.parquet"
	content, err := objectstore.Get(c.t.Context(), c.store.Store, table.Table.Root.Join(table.Files.Adds[0].Path))
	if err == nil {
		err = objectstore.Put(c.t.Context(), c.store.Store, table.Table.Root.Join(copied.Path), content)
	}
	if err == nil {
		_, err = table.Commit(c.t.Context(), delta.Transaction{Actions: action.Actions{Adds: []*action.Add{&copied}}})
	}
	if err != nil {
		c.t.Fatal(err)
	}
}

func TestASnapshotOrdersAnotherEnginesCommitAsTheEpochEnds(t *testing.T) {
	const tables = `CREATE TABLE t AS SELECT 1 AS id; CREATE TABLE u AS SELECT 1 AS id`
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t)
		c.run(tables)
		writer := c.elsewhere()
		c.store.Inject(func(r storetest.Request) storetest.Fault {
			if isCommitOfCatalog(r) {
				c.store.Inject(nil)
				time.Sleep(time.Second)
				c.appendAsAnotherEngine("t")
				writer.run(`INSERT INTO u VALUES (2)`)
			}
			return storetest.None
		})
		c.expect(`BEGIN ISOLATION LEVEL SERIALIZABLE; `+members+`; COMMIT`, "2 2")
	})
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t)
		c.run(tables)
		writer := c.elsewhere()
		listings := 0
		c.store.Inject(func(r storetest.Request) storetest.Fault {
			listings++
			// The second finds that another reader has ended the epoch.
			if listings == 2 {
				time.Sleep(time.Second)
				writer.run(`BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 'begun'; COMMIT`)
				writer.run(`INSERT INTO u VALUES (2)`)
				c.appendAsAnotherEngine("t")
			}
			return storetest.None
		})
		c.expect(`BEGIN ISOLATION LEVEL SERIALIZABLE; `+members, "2 1")
		if _, err := c.try(`COMMIT`); err == nil {
			t.Error("a transaction committed that saw the later of two commits alone")
		}
	})
}
