package shell

import (
	"bufio"
	"cmp"
	"os"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
)

func openEngine() (*engine.Engine, error) {
	return engine.Open(engine.Config{Warehouse: "memory://"})
}

func TestScripts(t *testing.T) {
	const two = "SELECT * FROM (VALUES (1, '日本'), (100, NULL)) v (n, s);"
	t.Chdir(t.TempDir())
	for name, script := range map[string]string{"good.sql": "SELECT 1 a;\nSELECT 2 b", "bad.sql": "\nSELECT nothing", "loop.sql": `\i loop.sql`} {
		if err := os.WriteFile(name, []byte(script), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct{ name, format, script, in, out, err string }{
		{name: "table", script: two, out: "   n | s\n-----+------\n   1 | 日本\n 100 | NULL\n(2 rows)\n\n"},
		{name: "csv", format: "csv", script: "CREATE TABLE t (a int);" + two, out: "n,s\n1,日本\n100,\n"},
		{name: "json", format: "json", script: two + "SELECT 1 WHERE false", out: "[{\"n\":1,\"s\":\"日本\"},\n {\"n\":100,\"s\":null}]\n[]\n"},
		{name: "expanded", script: "\\x\nSELECT E'a\\n\\x1b[2J' AS s, 1 AS long", out: "-[ RECORD 1 ]-\ns    | a\\n\\x1b[2J\nlong | 1\n(1 row)\n\n"},
		{name: "variables", format: "csv", script: `SELECT :v AS :"v", 1 n`, out: "'; DROP,n\n'; DROP,1\n"},
		{name: "dump", script: "CREATE TABLE t (a text);\nCOPY t FROM STDIN;\nit's;\n\\.\nCOPY t TO STDOUT", out: "CREATE TABLE\nCOPY 1\nit's;\n"},
		{name: "statement beside COPY", format: "csv", script: "CREATE TABLE t (a int); COPY t FROM STDIN; TABLE t;\n7\n\\.\nSELECT 8 b", out: "a\n7\nb\n8\n"},
		{name: "set", format: "csv", script: "\\set y 'it''s'\n\\set z :y\nSELECT :z a", out: "a\nit's\n"},
		{name: "piped data", format: "csv", script: "CREATE TABLE t (a int); COPY t FROM STDIN; TABLE t", in: "7\n", out: "a\n7\n"},
		{name: "listing", format: "csv", script: "CREATE TABLE t (a int); CREATE VIEW v AS TABLE t;\n\\d", out: "schema,name,type\npublic,t,table\npublic,v,view\n"},
		{name: "stops at an error", format: "csv", script: "SELECT 1 a;\nSELECT\n\t'日本' 2;\nSELECT 3", out: "a\n1\n",
			err: "ERROR 42601: syntax error at or near \"2\"\nLINE 3:  '日本' 2;\n                ^\n"},
		{name: "error without a position", format: "csv", script: "\nSELECT 1 / (random() * 0)::int", err: "ERROR 22012: division by zero\nLINE 2\n"},
		{name: "no key in an error", script: "CREATE SECRET (SECRET 'k' 'k')", err: "ERROR 42601: syntax error in CREATE SECRET\nHINT"},
		{name: "included", format: "csv", script: "\\i good.sql\nSELECT 3 c", out: "a\n1\nb\n2\nc\n3\n"},
		{name: "included error", script: "\\i bad.sql\nSELECT 3", err: "ERROR 42703: column \"nothing\" does not exist\nLINE 2"},
		{name: "included without end", script: `\i loop.sql`, err: "ERROR 54000"},
		{name: "unknown command", script: "\\nope\nSELECT 1", err: `ERROR 42601: invalid command \nope`},
		{name: "unknown format", format: "xml", err: "ERROR 22023"},
		{name: "open transaction", script: "BEGIN;\n\\q\nSELECT 1", out: "BEGIN\n", err: "WARNING: the open transaction was rolled back\n"},
	} {
		t.Run(c.name, func(t *testing.T) {
			e, err := openEngine()
			if err != nil {
				t.Fatal(err)
			}
			var out, messages strings.Builder
			config := Config{
				Format: cmp.Or(c.format, "table"), Variables: map[string]string{"v": "'; DROP"},
				In: strings.NewReader(c.in), Out: &out, Err: &messages,
			}
			succeeded := Run(e, config, strings.NewReader(c.script))
			if out.String() != c.out || !strings.HasPrefix(messages.String(), c.err) || c.err == "" && messages.Len() > 0 {
				t.Errorf("got output %q and messages %q", out.String(), messages.String())
			}
			if succeeded == strings.HasPrefix(c.err, "ERROR") {
				t.Errorf("succeeded is %v", succeeded)
			}
		})
	}
}

func TestTableFitsTheScreen(t *testing.T) {
	fields := []vector.Field{{Name: "n", Type: vector.Int64Type}, {Name: "s", Type: vector.StringType}}
	batch := vector.NewBatch(vector.Types(fields))
	batch.AppendRow(vector.Int64Value(123456789012), vector.StringValue("日本語のとても長い文章"))
	for screen, want := range map[int]string{
		28: "            n | s\n--------------+-------------\n 123456789012 | 日本語のと…\n(1 row; \\x shows whole values)\n\n",
		20: "-[ RECORD 1 ]-\nn | 123456789012\ns | 日本語のとても長い文章\n(1 row)\n\n",
	} {
		var got strings.Builder
		out := bufio.NewWriter(&got)
		table := newTable(out, fields, text.Options{}, screen, false)
		if err := table.row(batch, 0); err != nil {
			t.Fatal(err)
		}
		table.end()
		out.Flush()
		if got.String() != want {
			t.Errorf("in %d columns, got\n%s", screen, got.String())
		}
	}
}
