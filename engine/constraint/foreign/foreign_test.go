package foreign_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/engine/remote"
	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore/storetest"
	"github.com/deltasql/deltasql/tests/testkit/enginetest"
)

func TestAnErrorNamesTheConstraintAndTheKey(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE TABLE p (a int, b char(3), PRIMARY KEY (a, b)); CREATE TABLE c (x int, y text, FOREIGN KEY (x, y) REFERENCES p MATCH FULL);
		INSERT INTO p VALUES (1, 'one'); INSERT INTO c VALUES (1, 'one')`)
	for statement, detail := range map[string]string{
		`INSERT INTO c VALUES (2, 'two')`: `Key (x, y)=(2, two) is not present in table "p".`,
		`INSERT INTO c VALUES (2, NULL)`:  `MATCH FULL does not allow mixing of null and nonnull key values.`,
		`UPDATE p SET a = 2`:              `Key (a, b)=(1, one) is still referenced from table "c".`,
	} {
		if got := violates(c, statement, detail).Subject; got != (sqlerr.Subject{Schema: "public", Table: "c", Constraint: "c_x_y_fkey"}) {
			t.Errorf("%s: the error is about %+v", statement, got)
		}
	}
}

func TestAKeyTakesNoRightToItsOtherTable(t *testing.T) {
	c := enginetest.Start(t, engine.Config{Warehouse: t.TempDir()})
	c.Run(`CREATE SCHEMA hr; CREATE TABLE hr.staff (id int PRIMARY KEY); INSERT INTO hr.staff VALUES (1);
		CREATE TABLE desks (id int PRIMARY KEY, who int REFERENCES hr.staff); INSERT INTO desks VALUES (1, 1), (2, 1), (3, 1), (4, 1), (5, 1);
		CREATE TABLE hr.seats (id int PRIMARY KEY, desk int REFERENCES desks ON DELETE CASCADE ON UPDATE SET NULL CHECK (desk IS NOT NULL));
		INSERT INTO hr.seats VALUES (777, 1), (20, 2), (30, 3); CREATE TABLE hr.keys (seat int REFERENCES hr.seats); INSERT INTO hr.keys VALUES (777)`)
	clerk := c.As(rights.Rights{Write: []string{"public"}})
	auditor := c.As(rights.Rights{Write: []string{"public"}, Read: []string{"hr"}})

	clerk.Run(`INSERT INTO desks VALUES (6, 1); DELETE FROM desks WHERE id IN (2, 4)`)
	auditor.Run(`SELECT * FROM hr.seats; DELETE FROM desks WHERE id IN (SELECT desk FROM hr.seats WHERE id = 30)`)
	auditor.Run(`DELETE FROM desks WHERE id = 5 AND EXISTS (TABLE hr.seats)`)
	c.Holds(`(SELECT array_agg(id) FROM hr.seats) = '{777}'`)

	violates(clerk, `INSERT INTO desks VALUES (7, 2)`, `Key (who)=(2) is not present in table "staff".`)
	violates(clerk, `DELETE FROM desks`, `Key is still referenced from table "keys".`)
	violates(auditor, `DELETE FROM desks`, `Key (id)=(777) is still referenced from table "keys".`)
	if detail := clerk.Fails(`UPDATE desks SET id = -id`, sqlerr.CheckViolation).Detail; detail != "" {
		t.Errorf("the clerk is told %q", detail)
	}

	clerk.Fails(`DELETE FROM desks WHERE id = 6; SELECT * FROM hr.seats`, sqlerr.InsufficientPrivilege)
	clerk.Fails(`TRUNCATE desks CASCADE`, sqlerr.InsufficientPrivilege)
	clerk.Fails(`CREATE TABLE spy (who int REFERENCES hr.staff (absent) NOT ENFORCED)`, sqlerr.InsufficientPrivilege)
	auditor.Fails(`CREATE TABLE spy (who int REFERENCES hr.staff)`, sqlerr.InsufficientPrivilege)
	auditor.Run(`CREATE TABLE spy (who int REFERENCES hr.staff NOT ENFORCED)`)
	auditor.Fails(`ALTER TABLE spy ALTER CONSTRAINT spy_who_fkey ENFORCED`, sqlerr.InsufficientPrivilege)
	clerk.Run(`DROP TABLE desks CASCADE`)
	c.Run(`INSERT INTO hr.seats VALUES (1, 99)`)
}

func TestAPathIsHeldToItsTablesKeysAndACopyIsNotTheTable(t *testing.T) {
	warehouse := t.TempDir()
	c := enginetest.Start(t, engine.Config{Warehouse: warehouse})
	c.Run(`CREATE SCHEMA hr; CREATE TABLE hr.p (id int PRIMARY KEY); INSERT INTO hr.p VALUES (1), (2); CREATE TABLE c (p int)`)
	c.Run(`ALTER TABLE delta."$W/c" ADD FOREIGN KEY (p) REFERENCES delta."$W/hr/p" ON DELETE CASCADE; INSERT INTO c VALUES (1), (2)`)
	c.Fails(`INSERT INTO delta."$W/c" VALUES (3)`, sqlerr.ForeignKeyViolation)
	c.Fails(`UPDATE delta."$W/hr/p" SET id = -id`, sqlerr.ForeignKeyViolation)
	c.Run(`DELETE FROM delta."$W/hr/p" WHERE id = 2`)
	c.Fails(`CREATE TABLE delta."$W/nameless" (p int REFERENCES hr.p)`, sqlerr.FeatureNotSupported)

	for from, to := range map[string]string{"hr/p": "p_copy", "c": "c_copy"} {
		if err := os.CopyFS(filepath.Join(warehouse, to), os.DirFS(filepath.Join(warehouse, from))); err != nil {
			t.Fatal(err)
		}
	}
	c.Run(`DELETE FROM p_copy`)
	c.Holds(`(SELECT array_agg(p) FROM c) = '{1}'`)
	c.As(rights.Rights{Write: []string{"public"}}).Fails(`INSERT INTO c_copy VALUES (1)`, sqlerr.InsufficientPrivilege)

	if err := os.WriteFile(filepath.Join(warehouse, "rows.csv"), []byte("1\n5\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	violates(c, `COPY c FROM '$W/rows.csv' (FORMAT csv, HEADER false)`, `Key (p)=(5) is not present in table "p".`)
}

func TestAChildsInsertIsOneCommitAndOtherUpdatesLeaveTheChildAlone(t *testing.T) {
	c := enginetest.New(t)
	c.Run(`CREATE TABLE p (id int PRIMARY KEY, n int); CREATE TABLE child (p int REFERENCES p); INSERT INTO p VALUES (1, 0)`)
	c.Run(`INSERT INTO child VALUES (1)`)
	c.Store.Reset()
	c.Run(`INSERT INTO child VALUES (1)`)
	if puts := c.Store.Requests(storetest.PutIfAbsent); len(puts) != 1 {
		t.Errorf("the insert made the commits %v", puts)
	}
	c.Store.Reset()
	c.Run(`UPDATE p SET n = n + 1; INSERT INTO p VALUES (2, 0)`)
	for _, request := range c.Store.Requests() {
		if strings.Contains(request.Location.String(), "child") {
			t.Errorf("a write that takes no key made the request %v", request)
		}
	}
}

func TestMoreKeysThanMemoryHoldsAreChecked(t *testing.T) {
	c := enginetest.Start(t, engine.Config{MemoryLimit: 16 << 20})
	c.Run(`CREATE TABLE p (id bigint PRIMARY KEY); CREATE TABLE c (p bigint REFERENCES p ON UPDATE CASCADE DEFERRABLE);
		INSERT INTO p SELECT generate_series(1, 300000)`)
	violates(c, `INSERT INTO c SELECT generate_series(1, 300001)`, `Key (p)=(300001) is not present in table "p".`)
	c.Run(`INSERT INTO c SELECT generate_series(1, 300000)`)
	c.Run(`UPDATE p SET id = -id`)
	c.Holds(`(SELECT max(p) FROM c) = -1`)
	c.Run(`BEGIN; SET CONSTRAINTS ALL DEFERRED; DELETE FROM p; DELETE FROM c WHERE p < -1`)
	violates(c, `COMMIT`, `Key (id)=(-1) is still referenced from table "c".`)
}

func TestSparkIsSentNoWriteThatCouldBreakAKey(t *testing.T) {
	c := enginetest.Start(t, engine.Config{Warehouse: t.TempDir(), Cluster: &remote.Cluster{Runner: enginetest.IdleCluster{}}})
	c.Run(`CREATE TABLE p (id int PRIMARY KEY, n int); CREATE TABLE c (p int REFERENCES p, n int)`)
	c.Run(`SET deltasql.engine = spark`)
	for _, statement := range []string{
		`INSERT INTO c SELECT * FROM p`, `UPDATE c SET p = 1`, `DELETE FROM p`, `MERGE INTO p USING c ON id = c.p WHEN MATCHED THEN DELETE`,
	} {
		if message := c.Fails(statement, sqlerr.FeatureNotSupported).Message; !strings.Contains(message, "c_p_fkey") {
			t.Errorf("%s: %s", statement, message)
		}
	}
	for _, statement := range []string{`UPDATE c SET n = 1`, `UPDATE p SET n = 1`, `DELETE FROM c`} {
		c.Run(statement)
	}
}

func TestADeferredCheckOutlastsChangesToItsOtherTable(t *testing.T) {
	const orphan, abandon = `INSERT INTO c VALUES (3); `, `DELETE FROM p WHERE id = 2; `
	for script, code := range map[string]sqlerr.Code{
		orphan + `ALTER TABLE p ALTER id TYPE bigint`:             sqlerr.ForeignKeyViolation,
		orphan + `ALTER TABLE p DROP n`:                           sqlerr.ForeignKeyViolation,
		orphan + `ALTER TABLE p DROP id CASCADE`:                  sqlerr.ObjectInUse,
		abandon + `ALTER TABLE c ALTER p TYPE bigint`:             sqlerr.ForeignKeyViolation,
		abandon + `ALTER TABLE c RENAME CONSTRAINT c_p_fkey TO k`: sqlerr.ObjectInUse,
	} {
		c, _ := family(t, `REFERENCES p INITIALLY DEFERRED`)
		c.Fails(`BEGIN; `+script+`; COMMIT`, code)
	}
	c, other := family(t, `REFERENCES p INITIALLY DEFERRED`)
	c.Run(`BEGIN; ` + abandon + `SELECT FROM p`)
	other.Run(`ALTER TABLE c RENAME CONSTRAINT c_p_fkey TO k`)
	c.Fails(`SELECT FROM c; COMMIT`, sqlerr.ForeignKeyViolation)
}

// violates expects 23503 with a detail.
func violates(c *enginetest.Client, script, detail string) sqlerr.Error {
	c.T.Helper()
	err := c.Fails(script, sqlerr.ForeignKeyViolation)
	if err.Detail != detail {
		c.T.Errorf("%s: got detail %q, want %q", script, err.Detail, detail)
	}
	return err
}
