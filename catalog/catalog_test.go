package catalog

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

type warehouse struct {
	*testing.T
	store objectstore.Store
	root  objectstore.Location
}

func newWarehouse(t *testing.T) warehouse {
	return warehouse{t, objectstore.NewMemory(), objectstore.MemoryRoot().Join("w")}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (w warehouse) open() *Catalog { return New(w.store, w.root, nil) }

func (w warehouse) putTable(path, id string) {
	commit := fmt.Sprintf(`{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":%q,"schemaString":%q}}`, id, `{"type":"struct","fields":[{"name":"n","type":"long","nullable":true}]}`)
	for _, file := range []string{"_delta_log/" + firstCommit, "part.parquet"} {
		w.expect(objectstore.Put(w.Context(), w.store, w.root.Join(path, file), []byte(commit)), "")
	}
}

func (w warehouse) commit(c *Catalog, changes ...Change) error {
	committed, err := c.Commit(w.Context(), changes, nil)
	return errors.Join(err, committed.Warning)
}

func (w warehouse) table(name string) Relation {
	return Relation{Name: Name{DefaultSchema, name}, Location: w.root.Join(name), Origin: Managed}
}

func (w warehouse) expect(err error, code sqlerr.Code) {
	w.Helper()
	if code == "" && err != nil || code != "" && !sqlerr.Is(err, code) {
		w.Fatalf("got %v, want SQLSTATE %q", err, code)
	}
}

func (w warehouse) names(c *Catalog) (names []string) {
	state := must(c.Load(w.Context()))
	for _, schema := range must(c.At(state).Schemas(w.Context())) {
		for _, relation := range must(c.At(state).Relations(w.Context(), schema)) {
			names = append(names, relation.String())
		}
	}
	return names
}

func TestEntriesSurviveCheckpointsAndReachOtherServers(t *testing.T) {
	w := newWarehouse(t)
	writer, follower := w.open(), w.open()
	const tables = 2*checkpointInterval + 3
	for i := range tables {
		w.expect(w.commit(writer, Create(w.table(fmt.Sprint("t", i)))), "")
		if got := len(w.names(follower)); got != i+1 {
			t.Fatalf("the follower sees %d tables after %d commits", got, i+1)
		}
	}
	state := must(w.open().Load(t.Context()))
	if len(state.Entries()) != tables || state.Entry(Name{DefaultSchema, "t7"}).Location != w.root.Join("t7") {
		t.Fatalf("a cold load has %v", state.Entries())
	}
}

func TestRacingChangesHaveOneWinner(t *testing.T) {
	w := newWarehouse(t)
	a, b := w.open(), w.open()
	w.expect(w.commit(a, Create(w.table("t"))), "")
	w.expect(w.commit(b, Create(w.table("t"))), sqlerr.DuplicateTable)
	seen := must(b.Load(t.Context())).Entry(Name{DefaultSchema, "t"})
	w.expect(w.commit(a, Replace(seen, w.table("u"))), "")
	w.expect(w.commit(b, Drop(seen)), sqlerr.SerializationFailure)
}

func TestDiscoveryIgnoresCaseAndClaimedFolders(t *testing.T) {
	w := newWarehouse(t)
	for _, path := range []string{"Sales", "moved", "hr.db/people", "ops/jobs", "_hidden"} {
		w.putTable(path, path)
	}
	c := w.open()
	renamed := w.table("moved")
	renamed.Name.Name = "renamed"
	w.expect(w.commit(c, Create(renamed)), "")
	if got, want := w.names(c), []string{"hr.people", "ops.jobs", "public.Sales", "public.renamed"}; !slices.Equal(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
	state := must(c.Load(t.Context()))
	if found := must(c.At(state).Find(t.Context(), Name{DefaultSchema, "sales"})); found.Location != w.root.Join("Sales") {
		t.Fatalf("found %v", found)
	}
	for path, want := range map[string]string{"hr.db/people/x": "hr", "Sales/p=1/x": "public", "ops/jobs": "ops", "../elsewhere": ""} {
		if got := must(c.SchemaAt(t.Context(), state, w.root.Join(path))); got != want {
			t.Errorf("%s belongs to schema %q, want %q", path, got, want)
		}
	}
}

func TestInterruptedDropOfFormat1DeletesOnlyItsOwnTable(t *testing.T) {
	w := newWarehouse(t)
	c := w.open()
	for i, name := range []string{"ours", "replaced"} {
		w.putTable(name, name)
		drop := fmt.Sprintf(`{"format":1,"id":"x","steps":[{"bury":%q,"buriedAt":"2026-01-01T00:00:00Z","path":%q}]}`, []string{"ours", "earlier"}[i], name)
		w.expect(objectstore.Put(t.Context(), w.store, c.file(int64(i+1), commitSuffix), []byte(drop)), "")
	}
	if got := w.names(c); len(got) > 0 {
		t.Fatalf("%v are listed", got)
	}
	w.expect(c.Tidy(t.Context()), "")
	if got := w.names(c); !slices.Equal(got, []string{"public.replaced"}) || len(must(listFiles(t.Context(), w.store, w.root.Join("ours")))) > 0 {
		t.Fatalf("left %v", got)
	}
}

func TestTablesGetOneFreeSegmentAndNeverNest(t *testing.T) {
	w := newWarehouse(t)
	w.putTable("taken", "id")
	c := w.open()
	state := must(c.Load(t.Context()))
	for name, prefix := range map[string]string{"taken": "taken-", "../up": "%2E%2E%2Fup", "_deltasql": "%5Fdeltasql", "çay": "çay"} {
		at := must(c.NewTableLocation(t.Context(), state, state.schemas[DefaultSchema], name))
		if at.Parent() != w.root || !strings.HasPrefix(at.Name(), prefix) {
			t.Errorf("table %q is placed in %s", name, at)
		}
	}
	for _, path := range []string{"taken/inner", "", "_deltasql/t"} {
		w.expect(c.CheckTableLocation(t.Context(), w.store, state, w.root.Join(path)), sqlerr.InvalidObjectDefinition)
	}
	w.expect(c.CheckTableLocation(t.Context(), w.store, state, w.root.Join("taken")), "")
}

func TestALaterFormatIsRefused(t *testing.T) {
	w := newWarehouse(t)
	c := w.open()
	w.expect(objectstore.Put(t.Context(), w.store, c.file(1, commitSuffix), []byte(`{"format":3}`)), "")
	_, err := c.Load(t.Context())
	w.expect(err, sqlerr.FeatureNotSupported)
}
