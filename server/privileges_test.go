package server

import (
	"testing"

	"github.com/deltasql/deltasql/engine"
)

func TestPrivilegesAreToldOfWhatIsHidden(t *testing.T) {
	s, _ := startWithUsers(t, Config{})
	admin, reader := s.connectAs("admin:secret"), s.connectAs("reader:secret")
	admin.run(`CREATE SCHEMA hr; CREATE TABLE hr.pay (amount int); CREATE TABLE t (n int)`)
	reader.expect("[[false false true <nil>]]", `SELECT has_table_privilege('hr.pay', 'SELECT'), has_table_privilege('hr.pay'::regclass, 'SELECT'),
		has_table_privilege('admin', 'hr.pay', 'SELECT'), has_table_privilege(99::oid, 'SELECT')`)
	reader.expect("[[false false false true false]]", `SELECT has_schema_privilege('hr', 'USAGE'), has_column_privilege('hr.pay', 'amount', 'SELECT'),
		has_any_column_privilege('hr.pay', 'SELECT'), has_database_privilege('deltasql', 'CONNECT'), has_database_privilege('deltasql', 'CREATE')`)
	admin.expect("[[false false]]", `SELECT has_table_privilege('reader', 'hr.pay', 'SELECT'), has_table_privilege('public', 't', 'SELECT')`)
	admin.refuses("42704", `SELECT has_table_privilege('nobody', 't', 'SELECT')`)
	admin.refuses("3F000", `SELECT has_schema_privilege('absent', 'USAGE')`)
	admin.refuses("42703", `SELECT has_column_privilege('t', 'absent', 'SELECT')`)
	admin.refuses("22023", `SELECT has_table_privilege('t', 'USAGE')`)
}

func TestAReadOnlyServerGivesNoPrivilegeToWrite(t *testing.T) {
	folder := t.TempDir()
	startServer(t, engine.Config{Warehouse: folder}, Config{}).connect().run(`CREATE TABLE t (n int)`)
	c := startServer(t, engine.Config{Warehouse: folder, ReadOnly: true}, Config{}).connect()
	c.expect("[[true false false]]", `SELECT has_table_privilege('t', 'SELECT'), has_table_privilege('t', 'INSERT'), has_schema_privilege('public', 'CREATE')`)
	c.expect("[[SELECT]]", `SELECT privilege_type FROM information_schema.table_privileges WHERE table_name = 't'`)
}
