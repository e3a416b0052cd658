package txn_test

import (
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

func (c *client) filesUnder(path ...string) []objectstore.Object {
	c.t.Helper()
	files, err := objectstore.ListAll(c.t.Context(), c.store, c.engine.Warehouse().Join(path...), objectstore.ListOptions{Recursive: true})
	if err != nil || len(files) == 0 {
		c.t.Fatalf("no files under %v (%v)", path, err)
	}
	return files
}

func (c client) writerOf(schema string) *client {
	var err error
	if c.session, err = c.engine.Connect(engine.SessionConfig{User: "writer", Rights: rights.Rights{Write: []string{schema}}}); err != nil {
		c.t.Fatal(err)
	}
	return &c
}

func TestUndropGivesNoRightsToALocation(t *testing.T) {
	admin := newClient(t)
	admin.run(`CREATE SCHEMA closed; CREATE SCHEMA open; CREATE TABLE closed.t AS SELECT 'secret' AS x`)
	admin.run(`CREATE TABLE open.lent LOCATION 'memory:///closed/t'; CREATE TABLE open.near (id int) LOCATION 'memory:///open/deep/near'`)
	admin.run(`DROP TABLE open.lent, open.near`)
	user := admin.writerOf("open")
	if _, err := user.try(`UNDROP TABLE open.lent`); !sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
		t.Errorf("UNDROP ended with %v", err)
	}
	user.run(`UNDROP TABLE open.near`)
	admin.run(`UNDROP TABLE open.lent`)
}

func TestDroppedFilesKeepTheirSchemaWhenTheNextTableMoves(t *testing.T) {
	admin := newClient(t)
	admin.run(`CREATE SCHEMA closed; CREATE SCHEMA open; CREATE TABLE closed.t AS SELECT 'secret' AS x`)
	admin.run(`DROP TABLE closed.t`)
	secrets := admin.filesUnder("closed", "t")
	admin.run(`CREATE TABLE closed.t AS SELECT 'known' AS x`)
	admin.run(`ALTER TABLE closed.t SET SCHEMA open`)
	user := admin.writerOf("open")
	for _, script := range []string{`INSERT INTO open.t VALUES ('more'); VACUUM open.t`, `DROP TABLE open.t`, `UNDROP TABLE open.t`} {
		user.run(script)
		for _, file := range secrets {
			if _, err := user.try(`SELECT * FROM read_parquet('` + file.Location.String() + `')`); !sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
				t.Errorf("after %s, reading %s ended with %v", script, file.Location, err)
			}
		}
	}
	if got := user.run(`SELECT string_agg(x, ' ' ORDER BY x) FROM open.t`); got != "known more" {
		t.Errorf("the table has %q", got)
	}
}

func TestExpirySparesFilesThatAnotherEngineAdopted(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newClient(t)
		c.run(`CREATE TABLE t AS SELECT 1 AS id`)
		first := c.engine.Warehouse().Join("t", "_delta_log", "00000000000000000000.json")
		commit, err := objectstore.Get(t.Context(), c.store, first)
		if err != nil {
			t.Fatal(err)
		}
		c.run(`INSERT INTO t VALUES (2)`)
		c.run(`DROP TABLE t`)
		if err := c.store.PutIfAbsent(t.Context(), first, commit); err != nil {
			t.Fatal(err)
		}
		time.Sleep(25 * time.Hour)
		if err := c.engine.Tidy(t.Context()); err != nil {
			t.Fatal(err)
		}
		if got := c.run(`SELECT sum(id) || ' ' || (SELECT sum(id) FROM read_parquet('memory:///t/*.parquet')) FROM t`); got != "1 1" {
			t.Errorf("the table and its folder add up to %s", got)
		}
	})
}

func TestConvertRefusesTheFilesOfADroppedTable(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id`, `UPDATE t SET id = 2`, `DROP TABLE t`)
	c.Refuses(`CONVERT TO DELTA parquet."`+c.Warehouse+`/t"`, "55000", "files of a dropped table")
	c.Exec(`UNDROP TABLE t`)
	c.Expect(ids, "2")
}

func TestUndropRefusesWhatIsGone(t *testing.T) {
	c := sqltest.Open(t)
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id`, `CREATE TABLE copy SHALLOW CLONE t`, `DROP TABLE copy`, `DROP TABLE t PURGE`)
	c.Refuses(`UNDROP TABLE copy`, "55000", "does not exist")
	c.Exec(`CREATE TABLE u AS SELECT 1 AS id`, `DROP TABLE u`)
	if err := os.RemoveAll(filepath.Join(c.Warehouse, "u")); err != nil {
		t.Fatal(err)
	}
	c.Refuses(`UNDROP TABLE u`, "55000", "no Delta table")
	c.Expect(`SHOW TABLES`, "")
}
