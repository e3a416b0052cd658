package engine

import (
	"context"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/remote"
	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

// fails returns the error of a script's last statement, which must have the code.
func (w *watched) fails(code sqlerr.Code, script string) string {
	w.t.Helper()
	statements := must(w.Parse(script))
	for _, earlier := range statements[:len(statements)-1] {
		w.run(earlier.Text)
	}
	err := w.try(statements[len(statements)-1].Text)
	if !sqlerr.Is(err, code) {
		w.t.Errorf("%s as %s: got %s, want %s", script, w.config.User, spelled(err), code)
	}
	return spelled(err)
}

func (w *watched) denied(script string) { w.t.Helper(); w.fails(sqlerr.InsufficientPrivilege, script) }

func (w *watched) gets(script, want string) {
	w.t.Helper()
	if got, err := w.attempt(script); got != want || err != nil {
		w.t.Errorf("%s as %s: got %q and %s, want %q", script, w.config.User, got, spelled(err), want)
	}
}

// elsewhere connects through a second server on the same store.
func (o *office) elsewhere(user string) *watched {
	config := o.engine.config
	config.WrapStore = func(objectstore.Store) objectstore.Store { return o.store }
	other := &office{watched: &watched{t: o.t, store: o.store, Session: &Session{engine: must(Open(config))}}, users: o.users}
	return other.as(user)
}

func TestARevokeHoldsFromTheNextStatementOnEveryServer(t *testing.T) {
	revokes := []string{`REVOKE ALL ON hr.pay FROM staff`, `REVOKE staff FROM intern`, `REVOKE USAGE ON SCHEMA hr FROM staff`,
		`ALTER TABLE hr.pay RENAME TO wage; REVOKE ALL ON hr.wage FROM staff`, `REVOKE ALL ON hr.pay FROM staff; DROP TABLE hr.pay CASCADE`}
	for _, level := range []string{"READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE"} {
		for _, revoke := range revokes {
			for _, statement := range []string{`TABLE hr.pay`, `INSERT INTO hr.pay (id) VALUES (3)`} {
				o := openPayroll(t)
				o.run(allBut(""))
				intern := o.elsewhere("intern")
				intern.run(`BEGIN ISOLATION LEVEL ` + level + `; TABLE hr.pay; INSERT INTO hr.pay (id) VALUES (2)`)
				o.run(revoke)
				intern.denied(statement)
			}
		}
	}
}

func TestAGrantHoldsInsideASnapshotToo(t *testing.T) {
	o := openPayroll(t)
	intern := o.elsewhere("intern")
	intern.run(`BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE own.mine`)
	o.run(`GRANT SELECT ON hr.total TO intern`)
	if got := intern.run(`SELECT total, has_table_privilege('hr.total', 'SELECT') FROM hr.total`); got != "1 t" {
		t.Errorf("got %s", got)
	}
	o.run(`REVOKE SELECT ON hr.total FROM intern; DROP VIEW hr.total`)
	intern.denied(`TABLE hr.total`)
}

func TestARevokeEndsCursors(t *testing.T) {
	o := openPayroll(t)
	o.run(readsPay + `; INSERT INTO hr.pay (id) VALUES (2), (3)`)
	intern := o.as("intern")
	intern.run(`DECLARE held CURSOR WITH HOLD FOR SELECT id FROM hr.pay; FETCH held; BEGIN`)
	portal := must(intern.Bind("suspended", must(intern.Prepare(t.Context(), `TABLE hr.pay`, nil)), nil, nil))
	must(portal.Run(t.Context(), Step{MaxRows: 1}, Discard{}))
	o.run(`REVOKE SELECT ON hr.pay FROM staff`)
	if _, err := portal.Run(t.Context(), Step{MaxRows: 1}, Discard{}); !sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
		t.Errorf("the portal goes on with %s", spelled(err))
	}
	intern.denied(`ROLLBACK; FETCH held`)
}

func TestAKeptPlanAsksAgain(t *testing.T) {
	o := openPayroll(t)
	o.run(readsPay)
	intern := o.as("intern")
	prepared := must(intern.Prepare(t.Context(), `SELECT name FROM hr.pay WHERE id = $1`, nil))
	lookUp := func() error {
		_, err := intern.StartPrepared(prepared, []vector.Value{vector.Int32Value(1)}).Run(t.Context(), Step{Last: true}, Discard{})
		return err
	}
	if err := lookUp(); err != nil || prepared.lookup == nil {
		t.Fatalf("no plan is kept, after %v", err)
	}
	o.run(`REVOKE SELECT ON hr.pay FROM staff; GRANT SELECT (id)` + onPay)
	if err := lookUp(); !sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
		t.Errorf("got %s", spelled(err))
	}
}

func TestErrorsShowNoRowToAUserWhoMayNotRead(t *testing.T) {
	o := openPayroll(t)
	o.run(allBut("SELECT") + `; CREATE UNIQUE INDEX ON hr.pay (name, amount); INSERT INTO hr.pay VALUES (2, 'Hidden', 7);
		CREATE TABLE hr.bonus (name text, amount int, FOREIGN KEY (name, amount) REFERENCES hr.pay (name, amount)); INSERT INTO hr.bonus VALUES ('Hidden', 424242)`)
	intern := o.as("intern")
	for statement, code := range map[string]sqlerr.Code{
		`UPDATE hr.pay SET amount = -1`: sqlerr.CheckViolation,
		`UPDATE hr.pay SET amount = 7`:  sqlerr.UniqueViolation,
		`DELETE FROM hr.pay`:            sqlerr.ForeignKeyViolation,
	} {
		if told := intern.fails(code, statement); strings.Contains(told, "Hidden") {
			t.Errorf("%s tells %s", statement, told)
		}
	}
	o.run(readsPay)
	if told := intern.fails(sqlerr.CheckViolation, `UPDATE hr.pay SET amount = -1`); !strings.Contains(told, "Hidden") {
		t.Errorf("a reader is told only %s", told)
	}
}

func TestPrivilegesFollowTheirObjects(t *testing.T) {
	o := openPayroll(t)
	intern := o.as("intern")
	o.run(`DROP VIEW hr.total; GRANT SELECT (id, name)` + onPay + `; ALTER TABLE hr.pay RENAME TO wage; ALTER TABLE hr.wage RENAME name TO who;
		ALTER TABLE hr.wage RENAME amount TO name`)
	intern.gets(`SELECT id, who FROM hr.wage`, "1 Hidden")
	intern.denied(`SELECT name FROM hr.wage`)
	o.run(`ALTER TABLE hr.wage DROP who; ALTER TABLE hr.wage ADD who text`)
	intern.denied(`SELECT who FROM hr.wage`)
	o.run(`CREATE OR REPLACE TABLE hr.wage AS SELECT 5 AS id, 6 AS more`)
	intern.gets(`SELECT id FROM hr.wage`, "5")
	o.run(`CREATE OR REPLACE TABLE hr.wage AS SELECT 6 AS more; CREATE OR REPLACE TABLE hr.wage AS SELECT 7 AS id`)
	intern.denied(`SELECT id FROM hr.wage`)

	o.run(`GRANT SELECT ON hr.wage TO staff; DROP TABLE hr.wage; UNDROP TABLE hr.wage`)
	intern.gets(`TABLE hr.wage`, "7")
	o.run(`DROP TABLE hr.wage; CREATE TABLE hr.wage (n int)`)
	intern.denied(`TABLE hr.wage`)
	o.run(`GRANT SELECT ON hr.parts TO board; DROP TABLE hr.parts; DROP ROLE board; CREATE ROLE board ROLE intern; UNDROP TABLE hr.parts`)
	intern.denied(`TABLE hr.parts`)
}

func TestAGrantDoesNotReachTheFilesOfAnEarlierTable(t *testing.T) {
	o := openPayroll(t)
	o.run(o.placed(`DROP TABLE hr.pay CASCADE; CREATE TABLE hr.pay AS SELECT 'new' AS name; GRANT ALL ON LOCATION '$W' TO staff;
		GRANT ALL ON LOCATION '$W/hr' TO staff; ` + readsPay))
	intern := o.as("intern")
	intern.gets(`TABLE hr.pay`, "new")
	for _, path := range []string{"hr/pay/*.parquet", "hr/parts/*/*.parquet", "hr/**/*.parquet", "**/*.parquet"} {
		intern.denied(o.placed(`SELECT name FROM read_parquet('$W/` + path + `')`))
	}
	intern.denied(o.placed(`SELECT * FROM read_json('$W/_deltasql/*.json')`))
}

func TestViewsClonesAndLocationsLendTheirOwnersRights(t *testing.T) {
	o := openPayroll(t)
	o.fillLanding()
	intern, clerk := o.as("intern"), o.as("clerk")
	o.run(readsPay)
	intern.run(o.placed(`CREATE VIEW own.v AS SELECT name FROM hr.pay; CREATE TABLE own.twin SHALLOW CLONE hr.pay; CREATE TABLE own.ext LOCATION '$L/delta';
		GRANT USAGE ON SCHEMA own TO clerk; GRANT SELECT ON ALL TABLES IN SCHEMA own TO clerk`))
	lent := []string{`SELECT name FROM own.v`, `SELECT name FROM own.twin`, `SELECT name FROM own.ext`}
	for _, query := range lent {
		clerk.gets(query, "Hidden")
	}
	clerk.denied(`TABLE hr.pay`)
	o.run(o.placed(`REVOKE SELECT ON hr.pay FROM staff; REVOKE ALL ON LOCATION '$L' FROM staff`))
	for _, query := range lent {
		clerk.denied(query)
		intern.denied(query)
	}
	intern.run(`DROP TABLE own.ext`)
}

func TestAnOwnerNeedsNothingFromTheUsersFile(t *testing.T) {
	o := openPayrollIn(t, t.TempDir())
	o.as("intern").gets(`BEGIN; CREATE TABLE own.a (id serial PRIMARY KEY, n int); CREATE TABLE own.b (id int REFERENCES own.a ON DELETE CASCADE);
		INSERT INTO own.a (n) VALUES (1), (2); INSERT INTO own.b VALUES (1); COMMIT; DELETE FROM own.a WHERE id = 1;
		ALTER TABLE own.a ADD m int DEFAULT 3, ALTER n TYPE text; CREATE TABLE own.twin SHALLOW CLONE own.a; DROP TABLE own.twin;
		VACUUM own.a; DROP TABLE own.a CASCADE; UNDROP TABLE own.a; TABLE own.a; DROP SCHEMA own CASCADE; SHOW SCHEMAS`, "2 2 3 hr")
}

// jobCounter is a Spark cluster that does nothing.
type jobCounter int

func (c *jobCounter) Run(context.Context, remote.Job, command.Emit) error {
	*c++
	return nil
}

func TestSparkIsSentOnlyWhatIsAllowed(t *testing.T) {
	o := openPayrollIn(t, t.TempDir())
	var jobs jobCounter
	o.engine.config.Cluster = &remote.Cluster{Runner: &jobs}
	o.run(`CREATE TABLE hr.log AS SELECT 1 AS id, 'Hidden' AS name; GRANT SELECT (id), INSERT, UPDATE, DELETE ON hr.log TO staff`)
	intern := o.as("intern")
	intern.run(`SET deltasql.engine = 'spark'`)
	statements := []string{`SELECT max(name) FROM hr.log`, `UPDATE hr.log SET id = 2`, `INSERT INTO own.mine TABLE hr.log`, `DELETE FROM hr.log`}
	for _, statement := range append(statements, `OPTIMIZE hr.log`, `TABLE hr.pay`, `CREATE TABLE hr.copy AS SELECT id FROM hr.log`) {
		intern.denied(statement)
	}
	if jobs > 0 {
		t.Fatalf("%d jobs were sent", jobs)
	}
	o.run(`GRANT SELECT ON hr.log TO staff`)
	for _, statement := range statements {
		intern.run(statement)
	}
	if int(jobs) != len(statements) {
		t.Errorf("%d jobs were sent", jobs)
	}
}

func TestWhatTheUsersFileGaveItCanTakeAway(t *testing.T) {
	o := openPayroll(t)
	o.users["clerk"] = rights.Rights{Write: []string{"public", "sales"}}
	o.as("clerk").run(`CREATE SCHEMA sales; CREATE TABLE sales.deals (n int); CREATE TABLE notes (n int); ALTER TABLE notes OWNER TO clerk;
		GRANT SELECT ON notes TO intern`)
	o.users["clerk"] = rights.Rights{}
	demoted := o.as("clerk")
	for _, statement := range []string{`TABLE sales.deals`, `TABLE notes`, `DROP TABLE notes`, `GRANT SELECT ON notes TO PUBLIC`, `CREATE TABLE sales.more (n int)`} {
		demoted.denied(statement)
	}
	o.as("intern").gets(`SELECT count(*) FROM notes`, "0")
	o.fails(sqlerr.InvalidGrantOperation, `GRANT SELECT ON notes TO clerk`)
	o.run(`ALTER TABLE notes OWNER TO clerk`)
	demoted.run(`DROP TABLE notes`)
}

func TestARoleThatWasSetCanBeLost(t *testing.T) {
	o := openPayroll(t)
	o.run(`GRANT SELECT ON hr.pay TO board; GRANT USAGE ON SCHEMA hr TO board; GRANT board TO clerk WITH INHERIT FALSE; CREATE TABLE notes (n int)`)
	clerk := o.as("clerk")
	clerk.denied(`TABLE hr.pay`)
	clerk.gets(`SET ROLE board; RESET ALL; SELECT current_user, session_user, name FROM hr.pay`, "board clerk Hidden")
	clerk.denied(`TABLE notes`)
	clerk.denied(`SET SESSION AUTHORIZATION admin`)
	o.run(`REVOKE board FROM clerk`)
	clerk.denied(`TABLE hr.pay`)
	clerk.gets(`DISCARD ALL; SELECT current_user, count(*) FROM notes`, "clerk 0")
	o.denied(`SET ROLE board; CREATE SECRET (KEY_ID 'a', SECRET 'b')`)
}

func TestRacingChangesToRolesConflict(t *testing.T) {
	for first, second := range map[string]string{
		`GRANT staff TO board`:            `GRANT board TO staff`,
		`GRANT SELECT ON hr.pay TO board`: `DROP ROLE board`,
		`DROP ROLE board`:                 `GRANT SELECT ON hr.pay TO board`,
		`CREATE ROLE new`:                 `CREATE ROLE new`,
	} {
		o := openPayroll(t)
		o.run(`BEGIN; ` + first)
		o.elsewhere("admin").run(second)
		if err := o.try(`COMMIT`); err == nil {
			t.Errorf("%s was committed after %s", first, second)
		}
	}
}

func TestRolesAndGrantsOutliveACheckpoint(t *testing.T) {
	o := openPayroll(t)
	o.run(`GRANT SELECT (id)` + onPay + ` WITH GRANT OPTION; REVOKE ALL ON hr.parts FROM admin; ALTER DEFAULT PRIVILEGES IN SCHEMA hr GRANT SELECT ON TABLES TO board`)
	const all = `SHOW GRANTS; SELECT relacl FROM pg_class WHERE relname = 'parts'; SELECT defaclacl FROM pg_default_acl`
	want := o.run(all)
	for range 60 {
		o.run(`CREATE ROLE passing; DROP ROLE passing`)
	}
	o.elsewhere("admin").gets(all, want)
}
