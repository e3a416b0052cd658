package engine

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// watched is a session whose requests to the store are recorded.
type watched struct {
	*Session
	t     *testing.T
	store *storetest.Store
}

func watch(t *testing.T, warehouse string) *watched {
	w := &watched{t: t}
	e := must(Open(Config{Warehouse: warehouse, WrapStore: func(store objectstore.Store) objectstore.Store {
		w.store = storetest.Wrap(store)
		return w.store
	}}))
	w.Session = must(e.Connect(SessionConfig{Rights: rights.Rights{Admin: true}}))
	t.Cleanup(w.Close)
	return w
}

// cells is a Receiver that spells every value.
type cells []string

func (*cells) Columns([]Column) error { return nil }

func (c *cells) Rows(batch *vector.Batch) error {
	for row := range batch.Rows {
		for _, value := range batch.Row(row) {
			*c = append(*c, text.Format(value, text.Options{}))
		}
	}
	return nil
}

func (w *watched) run(script string) string {
	var got cells
	for _, statement := range must(w.Parse(script)) {
		must(w.Start(statement, nil).Run(w.t.Context(), Step{Last: true}, &got))
	}
	return strings.Join(got, " ")
}

// openedLogs lists the tables whose log files were read since the last call.
func (w *watched) openedLogs() (tables []string) {
	for _, request := range w.store.Requests(storetest.Open, storetest.ReadAt) {
		if folder := request.Location.Parent(); folder.Name() == "_delta_log" {
			tables = append(tables, folder.Parent().Name())
		}
	}
	w.store.Reset()
	slices.Sort(tables)
	return slices.Compact(tables)
}

func TestTheCatalogOpensOnlyTheLogsThatAQueryNeeds(t *testing.T) {
	warehouse := t.TempDir()
	writer := watch(t, warehouse)
	for i := range 10 {
		writer.run(fmt.Sprintf(`CREATE TABLE t%d (n int) COMMENT 'made'; CREATE TABLE delta."%s/found%d" (n int)`, i, warehouse, i))
	}
	damaged := writer.engine.warehouse.Join("damaged", "_delta_log", strings.Repeat("0", 20)+".json")
	if err := objectstore.Put(t.Context(), objectstore.Local{}, damaged, []byte("{")); err != nil {
		t.Fatal(err)
	}

	w := watch(t, warehouse)
	for _, c := range []struct{ query, want, opened string }{
		{`SELECT count(*) FROM information_schema.tables WHERE table_schema = 'public'`, "21", "[]"},
		{`SELECT count(description) FROM pg_class c LEFT JOIN pg_description d ON d.objoid = c.oid AND d.objsubid = 0`, "10", "[]"},
		{`SELECT column_name FROM information_schema.columns WHERE table_name = 'found3'`, "n", "[found3]"},
		{`SELECT attname FROM pg_attribute WHERE attrelid = 't4'::regclass`, "n", "[t4]"},
	} {
		if got, opened := w.run(c.query), fmt.Sprint(w.openedLogs()); got != c.want || opened != c.opened {
			t.Errorf("%s gave %s and opened %s", c.query, got, opened)
		}
	}
	if got := w.run(`SELECT count(*) FROM information_schema.columns WHERE table_schema = 'public'`); got != "20" {
		t.Errorf("beside a damaged table, %s columns are listed", got)
	}
}

func TestAStatementSeesTheCommitsFromBeforeItWasReceived(t *testing.T) {
	warehouse := t.TempDir()
	reader, writer := watch(t, warehouse), watch(t, warehouse)
	writer.run(`CREATE TABLE t (n int)`)
	received := time.Now()
	prepared := must(reader.Prepare(t.Context(), `SELECT count(*) FROM t`, nil))
	count := func(received time.Time) string {
		var got cells
		must(reader.StartPrepared(prepared, nil).Run(t.Context(), Step{Received: received}, &got))
		return got[0]
	}
	reader.store.Reset()
	if got := count(received); got != "0" || len(reader.store.Requests()) > 0 {
		t.Errorf("a pipelined execution gave %s, with requests %v", got, reader.store.Requests())
	}
	writer.run(`INSERT INTO t VALUES (1)`)
	if got := count(time.Now()); got != "1" {
		t.Errorf("a later execution gave %s", got)
	}
}

type panicking struct{ Discard }

func (panicking) Rows(*vector.Batch) error { panic("a bug") }

func TestAPanicEndsOnlyItsStatement(t *testing.T) {
	w := watch(t, "memory://")
	_, err := w.Start(must(w.Parse(`SELECT 1`))[0], nil).Run(t.Context(), Step{Last: true}, panicking{})
	if !sqlerr.Is(err, sqlerr.InternalError) || w.run(`SELECT 2`) != "2" {
		t.Errorf("got %v", err)
	}
}
