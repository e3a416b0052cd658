package engine

import (
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

func TestAViewLendsATableNoMoreThanItsOwnerHas(t *testing.T) {
	for _, table := range []string{`SHALLOW CLONE hr.pay`, `LOCATION '$L/delta'`} {
		o := openPayroll(t)
		o.fillLanding()
		o.run(readsPay + `; CREATE TABLE own.t AS SELECT 'plain' AS name; CREATE VIEW own.v AS SELECT name FROM own.t;
			GRANT SELECT ON own.v TO PUBLIC; GRANT USAGE ON SCHEMA own TO clerk`)
		intern, clerk := o.as("intern"), o.as("clerk")
		o.run(`ALTER TABLE own.t RENAME TO earlier`)
		intern.run(o.placed(`CREATE TABLE own.t ` + table))
		clerk.gets(`TABLE own.v`, "Hidden")
		o.run(o.placed(`REVOKE SELECT ON hr.pay FROM staff; REVOKE ALL ON LOCATION '$L' FROM staff`))
		intern.denied(`TABLE own.v`)
		clerk.denied(`TABLE own.v`)
		o.gets(`TABLE own.v`, "Hidden")
	}
}

func TestACloneThatCannotBeReadIsNotReachedAnotherWay(t *testing.T) {
	o := openPayroll(t)
	o.run(`CREATE TABLE twin SHALLOW CLONE hr.pay; CREATE VIEW ids AS SELECT id FROM twin`)
	clerk := o.as("clerk")
	clerk.gets(`TABLE ids`, "1")
	for _, statement := range []string{`TABLE twin`, `CREATE TABLE mine SHALLOW CLONE twin`, `SELECT name FROM ids, twin`, `SELECT name FROM twin, ids`} {
		clerk.denied(statement)
	}
	clerk.denied(`ALTER TABLE twin RENAME TO viewed`)
	clerk.run(`CREATE TABLE plain (i int); CREATE TABLE copy SHALLOW CLONE plain; ALTER TABLE copy RENAME TO viewed`)
	o.as("auditor").gets(`CREATE TABLE mine SHALLOW CLONE twin; SELECT name FROM mine`, "Hidden")
}

func TestARevokeEndsCursorsOverFiles(t *testing.T) {
	const revokePay = `REVOKE SELECT ON hr.pay FROM staff`
	for query, revoke := range map[string]string{
		`SELECT name FROM read_parquet('$W/hr/pay/*.parquet')`: revokePay,
		`SELECT name FROM read_csv('$L/in.csv')`:               `REVOKE ALL ON LOCATION '$L' FROM staff`,
		`SELECT name FROM own.twin`:                            revokePay,
		`SELECT name FROM own.v`:                               revokePay,
	} {
		o := openPayroll(t)
		o.fillLanding()
		o.run(readsPay)
		intern := o.as("intern")
		intern.run(`CREATE TABLE own.twin SHALLOW CLONE hr.pay`)
		o.run(`CREATE VIEW own.v AS SELECT name FROM own.twin; GRANT SELECT ON own.v TO intern`)
		query = o.placed(query + ` CROSS JOIN generate_series(1, 3)`)
		intern.run(`DECLARE unread CURSOR WITH HOLD FOR ` + query + `; DECLARE begun CURSOR WITH HOLD FOR ` + query)
		intern.gets(`FETCH begun`, "Hidden")
		o.run(`CREATE ROLE unrelated`)
		intern.gets(`FETCH begun`, "Hidden")
		intern.run(`BEGIN`)
		portal := must(intern.Bind("suspended", must(intern.Prepare(t.Context(), query, nil)), nil, nil))
		must(portal.Run(t.Context(), Step{MaxRows: 1}, Discard{}))
		o.run(o.placed(revoke))
		if _, err := portal.Run(t.Context(), Step{MaxRows: 1}, Discard{}); !sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
			t.Errorf("the portal of %s goes on with %s", query, spelled(err))
		}
		intern.denied(`ROLLBACK; FETCH unread`)
		intern.denied(`FETCH begun`)
	}
}

func TestAPartitionsBoundTakesNoSelect(t *testing.T) {
	o := openPayroll(t)
	o.run(`CREATE TABLE hr.split (k int, v text) PARTITION BY LIST (k); CREATE TABLE hr.one PARTITION OF hr.split FOR VALUES IN (1);
		GRANT INSERT, UPDATE, DELETE ON hr.split, hr.one TO staff`)
	intern := o.as("intern")
	intern.run(`INSERT INTO hr.split VALUES (1, 'a'); INSERT INTO hr.one VALUES (1, 'b'); UPDATE hr.split SET v = 'c'; UPDATE hr.one SET v = 'Hidden'`)
	o.gets(`SELECT v FROM hr.split`, "Hidden Hidden")
	if told := intern.fails(sqlerr.CheckViolation, `UPDATE hr.split SET k = 2`); strings.Contains(told, "Hidden") {
		t.Errorf("a writer is told %s", told)
	}
	intern.denied(`UPDATE hr.split SET v = 'd' WHERE k = 1`)
	intern.denied(`INSERT INTO hr.split VALUES (1, 'e') RETURNING k`)
}

func TestASecurityBarrierIsRefused(t *testing.T) {
	o := openPayroll(t)
	for _, statement := range []string{`CREATE VIEW v WITH (security_barrier) AS SELECT 1`, `ALTER VIEW hr.total SET (security_barrier = true)`} {
		parsed, err := o.Parse(statement)
		if err == nil {
			err = o.try(parsed[0].Text)
		}
		if !sqlerr.Is(err, sqlerr.FeatureNotSupported) {
			t.Errorf("%s: got %s", statement, spelled(err))
		}
		t.Log(spelled(err))
	}
}
