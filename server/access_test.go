package server

import (
	"crypto/tls"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/server/users"
)

// startWithUsers serves <folder>/warehouse and <folder>/allowed. Every password is "secret".
func startWithUsers(t *testing.T, config Config) (s *testServer, folder string) {
	folder = t.TempDir()
	verifier := must(users.NewVerifier("secret"))
	config.UsersFile = filepath.Join(folder, "users.json")
	file := users.File{
		"admin":  {Verifier: verifier, Rights: rights.Rights{Admin: true}},
		"reader": {Verifier: verifier, Rights: rights.Rights{Read: []string{"public"}}},
		"clerk":  {Verifier: verifier, Rights: rights.Rights{Read: []string{"public"}, Write: []string{"sales"}}},
	}
	if err := file.Save(config.UsersFile); err != nil {
		t.Fatal(err)
	}
	return startServer(t, engine.Config{
		Warehouse: filepath.Join(folder, "warehouse"), Allow: []string{filepath.Join(folder, "allowed")},
		Users: func() (map[string]rights.Rights, error) { return users.LoadRights(config.UsersFile) },
	}, config), folder
}

func TestOnlyTheRightPasswordLogsIn(t *testing.T) {
	certificates := httptest.NewTLSServer(nil)
	certificates.Close()
	s, _ := startWithUsers(t, Config{TLS: &tls.Config{Certificates: certificates.TLS.Certificates}})
	for _, credentials := range []string{"reader:wrong", "nobody:secret"} {
		_, err := pgx.Connect(t.Context(), s.url(credentials))
		expectCode(t, err, "28P01")
	}
	conn := must(pgx.Connect(t.Context(), strings.Replace(s.url("reader:secret"), "disable", "require", 1)))
	defer conn.Close(t.Context())
	client{conn, t}.expect("[[reader]]", `SELECT current_user`)
}

func TestRightsHoldForNamesPathsAndTheCatalog(t *testing.T) {
	s, folder := startWithUsers(t, Config{})
	admin := s.connectAs("admin:secret")
	reader := s.connectAs("reader:secret")
	clerk := s.connectAs("clerk:secret")
	admin.run(`CREATE SCHEMA hr; CREATE SCHEMA sales; CREATE TABLE t AS SELECT 1 AS n; CREATE TABLE hr.pay AS SELECT 100 AS amount;
		CREATE VIEW total AS SELECT sum(amount)::int FROM hr.pay`)
	admin.run(`CREATE TABLE outside LOCATION '` + folder + `/allowed/outside' AS SELECT 7 AS n`)
	reader.expect("[[1 100 7]]", `SELECT * FROM t, total, outside`)
	reader.expect("[[outside] [t]]", `SELECT tablename FROM pg_tables WHERE schemaname <> 'pg_catalog' ORDER BY 1`)
	reader.expect("[[true false]]", `SELECT has_table_privilege('t', 'SELECT'), has_table_privilege('t', 'INSERT')`)
	reader.run(`CREATE TEMP TABLE scratch AS TABLE t`)
	clerk.run(`CREATE TABLE sales.orders AS TABLE t`)
	admin.expect("[[clerk]]", `SELECT userName FROM (DESCRIBE HISTORY sales.orders) h`)

	warehouse := filepath.Join(folder, "warehouse")
	for _, statement := range []string{
		`INSERT INTO t VALUES (2)`, `DELETE FROM outside`, `DROP TABLE t`, `DROP VIEW total`, `OPTIMIZE t`, `VACUUM t`, `CREATE SCHEMA mine`,
		`CREATE TABLE u (n int)`, `ALTER TABLE t RENAME TO u`, `COMMENT ON TABLE t IS 'x'`, `CREATE OR REPLACE VIEW total AS SELECT 1`,
		`TABLE hr.pay`, `DESCRIBE HISTORY hr.pay`, `SHOW TABLES IN hr`, `SELECT * FROM table_files('hr.pay')`,
		`CREATE TEMP VIEW peek AS TABLE hr.pay`, `CREATE SECRET (KEY_ID 'a', SECRET 'b')`,
		fmt.Sprintf(`TABLE delta."%s/hr/pay"`, warehouse),
		fmt.Sprintf(`INSERT INTO delta."%s/t" VALUES (2)`, warehouse),
		fmt.Sprintf(`SELECT * FROM read_parquet('%s/t/../hr/pay/*.parquet')`, warehouse),
		fmt.Sprintf(`SELECT * FROM read_json('%s/_deltasql/*.json')`, warehouse),
		fmt.Sprintf(`CREATE TABLE sales.pay LOCATION '%s/hr/pay'`, warehouse),
		fmt.Sprintf(`COPY t TO '%s/allowed/t.csv'`, folder),
		fmt.Sprintf(`SELECT pg_terminate_backend(%d)`, admin.PgConn().PID()),
	} {
		reader.refuses("42501", statement)
		clerk.refuses("42501", statement)
	}
	// Naming a readable table in one's own schema must not make it writable.
	if _, err := clerk.Exec(t.Context(), fmt.Sprintf(`CREATE TABLE sales.alias LOCATION '%s/t'`, warehouse)); err == nil {
		clerk.refuses("42501", `DELETE FROM sales.alias`)
	}
	reader.expect("[[<insufficient privilege>]]", `SELECT query FROM pg_stat_activity WHERE usename = 'admin'`)
}

func TestNobodyReachesBeyondTheAllowedPrefixes(t *testing.T) {
	s, folder := startWithUsers(t, Config{})
	admin := s.connectAs("admin:secret")
	admin.run(`COPY (SELECT 1 AS n) TO '` + folder + `/allowed/n.csv'`)
	if err := os.Symlink(s.UsersFile, filepath.Join(folder, "allowed", "link.json")); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"users.json", "allowed/../users.json", "allowed/link.json", "allowed-too/absent.json"} {
		admin.refuses("42501", `SELECT * FROM read_json('`+folder+"/"+path+`')`)
	}
	admin.refuses("42501", `COPY (SELECT 1) TO '`+folder+`/out.csv'`)
	admin.refuses("42501", `CREATE TABLE delta."`+folder+`/t" (n int)`)
}

func TestASecretIsNeverShown(t *testing.T) {
	var logged []string
	s := startServer(t, engine.Config{OnStatement: func(e engine.StatementEvent) { logged = append(logged, fmt.Sprint(e.Text(), e.Err)) }}, Config{})
	c, observer := s.connect(), s.connect()
	c.run(`CREATE SECRET (KEY_ID 'id', SECRET 'hunter2')`)
	observer.expect("[[0]]", `SELECT count(*) FROM pg_stat_activity WHERE query LIKE '%' || 'hunter' || '2%'`)
	failure := c.refuses("42601", `CREATE SECRET other (KEY_ID 'id' 'hunter2')`)
	if shown := fmt.Sprint(logged, failure); strings.Contains(shown, "hunter2") {
		t.Errorf("the key appears in %s", shown)
	}
}

func TestAReadOnlyServerRefusesEveryWrite(t *testing.T) {
	folder := t.TempDir()
	startServer(t, engine.Config{Warehouse: folder}, Config{}).connect().run(`CREATE TABLE t AS SELECT 1 AS n`)
	c := startServer(t, engine.Config{Warehouse: folder, ReadOnly: true}, Config{}).connect()
	c.run(`SET default_transaction_read_only = off`)
	for _, statement := range []string{`DELETE FROM t`, `DROP TABLE t`, `CREATE VIEW v AS TABLE t`, `COPY t TO '` + folder + `/t.csv'`} {
		c.refuses("25006", statement)
	}
	c.expect("[[1]]", `TABLE t`)
}
