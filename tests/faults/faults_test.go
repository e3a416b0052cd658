package faults

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math/big"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/server"
	"github.com/deltasql/deltasql/tests/testkit/servertest"
)

type testCase struct {
	Name  string
	Files map[string]content
	SQL   []string
	Want  json.RawMessage
	Or    string
}

type content []byte

func (c *content) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) == nil {
		*c = content(text)
		return nil
	}
	var binary struct{ Base64 []byte }
	err := json.Unmarshal(data, &binary)
	*c = binary.Base64
	return err
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestCases(t *testing.T) {
	files, err := filepath.Glob("testdata/*.jsonl")
	check(t, err)
	for _, file := range files {
		lines, err := os.ReadFile(file)
		check(t, err)
		for line := range bytes.Lines(lines) {
			var c testCase
			check(t, json.Unmarshal(line, &c))
			t.Run(c.Name, c.run)
		}
	}
}

func (c testCase) run(t *testing.T) {
	dir := t.TempDir()
	for name, data := range c.Files {
		path := filepath.Join(dir, name)
		check(t, os.MkdirAll(filepath.Dir(path), 0o777))
		check(t, os.WriteFile(path, data, 0o666))
	}
	notices := 0
	conn := connect(t, func(*pgconn.PgConn, *pgconn.Notice) { notices++ })
	var last *pgconn.Result
	for _, statement := range c.SQL {
		last = conn.ExecParams(t.Context(), strings.ReplaceAll(statement, "{dir}", dir), nil, nil, nil, nil).Read()
		if last.Err != nil {
			break
		}
	}
	mustFail := string(c.Want) == `"error"`
	switch {
	case last.Err != nil:
		if !isRefusal(last.Err) || !mustFail && c.Or != "error" {
			t.Fatalf("got %v, want %s", last.Err, c.Want)
		}
	case mustFail:
		t.Fatalf("got %q, want an error", last.Rows)
	case !sameRows(t, last, c.Want) && (c.Or != "notice" || notices == 0):
		t.Fatalf("got %q, want %s", last.Rows, c.Want)
	}
}

func isRefusal(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && sqlerr.Code(failure.Code) != sqlerr.InternalError
}

func connect(t *testing.T, onNotice pgconn.NoticeHandler) *pgconn.PgConn {
	e, err := engine.Open(engine.Config{Warehouse: t.TempDir(), TempDir: t.TempDir()})
	check(t, err)
	address := servertest.Start(t, server.Config{Engine: e})
	config, err := pgconn.ParseConfig("postgres://tester@" + address + "/deltasql?sslmode=disable&TimeZone=UTC")
	check(t, err)
	config.OnNotice = onNotice
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	check(t, err)
	t.Cleanup(func() { check(t, conn.Close(context.Background())) })
	return conn
}

func sameRows(t *testing.T, got *pgconn.Result, want json.RawMessage) bool {
	var rows [][]json.RawMessage
	check(t, json.Unmarshal(want, &rows))
	return slices.EqualFunc(got.Rows, rows, func(values [][]byte, wanted []json.RawMessage) bool {
		same := len(values) == len(wanted)
		for i := 0; same && i < len(values); i++ {
			same = sameValue(got.FieldDescriptions[i].DataTypeOID, values[i], wanted[i])
		}
		return same
	})
}

// sameValue tells a number from its text by the column's type.
func sameValue(oid uint32, got []byte, want json.RawMessage) bool {
	if got == nil {
		return string(want) == "null"
	}
	var text string
	isText := want[0] == '"' && json.Unmarshal(want, &text) == nil
	switch oid {
	case pgtype.BoolOID:
		return string(want) == map[string]string{"t": "true", "f": "false"}[string(got)]
	case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.NumericOID, pgtype.Float4OID, pgtype.Float8OID:
		number, isNumber := new(big.Rat).SetString(string(got))
		wanted, wantsNumber := new(big.Rat).SetString(string(want))
		return isNumber && wantsNumber && number.Cmp(wanted) == 0
	case pgtype.JSONOID, pgtype.JSONBOID:
		var value, wanted any
		return json.Unmarshal(got, &value) == nil && json.Unmarshal(want, &wanted) == nil && reflect.DeepEqual(value, wanted)
	}
	return isText && text == string(got)
}
