package delta

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/storetest"
)

// must unwraps a result that the test has no reason to doubt.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect[T any](t testing.TB, what string, got T, want string) {
	t.Helper()
	if text := fmt.Sprint(got); text != want {
		t.Errorf("%s: got %s, want %s", what, text, want)
	}
}

func expectError(t testing.TB, err error, code sqlerr.Code, cause string) {
	t.Helper()
	if !sqlerr.Is(err, code) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got error %v, want %s with %q", err, code, cause)
	}
}

func column(name string, t schema.TypeName) schema.Field {
	return schema.Field{Name: name, Type: schema.Type{Name: t}, Nullable: true}
}

func emptyTable() (*Table, *storetest.Store) {
	store := storetest.Wrap(objectstore.NewMemory())
	return NewTable(store, objectstore.MemoryRoot().Join("t"), nil), store
}

// newTable creates (id long, p string), partitioned by p.
func newTable(t testing.TB, properties tabledef.Properties) (*Table, *storetest.Store) {
	table, store := emptyTable()
	create(t, table, tabledef.Definition{
		Schema: schema.Schema{column("id", schema.Long), column("p", schema.String)}, PartitionColumns: []string{"p"}, Properties: properties,
	})
	return table, store
}

func create(t testing.TB, table *Table, d tabledef.Definition) *Snapshot {
	must(table.Empty().Commit(t.Context(), Transaction{Actions: must(table.Empty().Create(d))}))
	return latest(t, table)
}

func latest(t testing.TB, table *Table) *Snapshot { return must(table.Latest(t.Context())) }

// cold returns the table without what it has cached.
func cold(table *Table) *Table { return NewTable(table.Store, table.Root, nil) }

func mustCommit(t testing.TB, table *Table, actions action.Actions) *Snapshot {
	t.Helper()
	committed, err := latest(t, table).Commit(t.Context(), Transaction{Actions: actions})
	check(t, err)
	check(t, committed.Warning)
	return latest(t, table)
}

func alter(t testing.TB, table *Table, edit func(*tabledef.Definition)) *Snapshot {
	d := latest(t, table).Definition()
	edit(&d)
	return mustCommit(t, table, must(latest(t, table).Alter(d)))
}

// file is in the partition that its name starts with, and has ten rows.
func file(name string) *action.Add {
	return &action.Add{Path: name, PartitionValues: action.PartitionValues{"p": name[:1]}, Size: 1, DataChange: true, Stats: `{"numRecords":10}`}
}

func adding(names ...string) (a action.Actions) {
	for _, name := range names {
		a.Adds = append(a.Adds, file(name))
	}
	return a
}

func removing(names ...string) (a action.Actions) {
	for _, name := range names {
		a.Removes = append(a.Removes, file(name).Remove(true))
	}
	return a
}

func paths(s *Snapshot) []string {
	var all []string
	for _, add := range s.Files.Adds {
		all = append(all, add.Path)
	}
	slices.Sort(all)
	return all
}

func putLog(t testing.TB, table *Table, name string, lines ...string) {
	check(t, objectstore.Put(t.Context(), table.Store, table.logFolder.Join(name), []byte(strings.Join(lines, "\n"))))
}

func digits(version int64) string { return fmt.Sprintf("%020d", version) }
