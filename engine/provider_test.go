package engine

import (
	"context"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/objectstore"
)

// shelf is a catalog of one table.
type shelf struct{ table catalog.Relation }

func (s shelf) Schemas(context.Context) ([]*catalog.Schema, error) {
	return []*catalog.Schema{{Name: s.table.Schema}}, nil
}

func (s shelf) Relations(context.Context, *catalog.Schema) ([]*catalog.Relation, error) {
	return []*catalog.Relation{&s.table}, nil
}

func (s shelf) Find(_ context.Context, name catalog.Name) (*catalog.Relation, error) {
	if name != s.table.Name {
		return nil, nil
	}
	return &s.table, nil
}

func (shelf) Open(ctx context.Context, store objectstore.Store, table *catalog.Relation, read catalog.Read) (*delta.Snapshot, error) {
	return read(ctx, delta.NewTable(store, table.Location, nil))
}

func TestAnotherCatalogIsReadThroughItsProvider(t *testing.T) {
	folder := t.TempDir()
	orders := catalog.Relation{Name: catalog.Name{Schema: "sales", Name: "orders"}, Location: must(objectstore.Parse(folder))}
	e := must(Open(Config{Warehouse: t.TempDir(), Catalogs: map[string]catalog.Provider{"shelf": shelf{orders}}}))
	connect := func(granted rights.Rights) *watched {
		w := &watched{Session: must(e.Connect(SessionConfig{Rights: granted})), t: t}
		t.Cleanup(w.Close)
		return w
	}
	admin := connect(rights.Rights{Admin: true})
	seller := connect(rights.Rights{Write: []string{"sales"}})
	analyst := connect(rights.Rights{Read: []string{rights.Everywhere}})
	admin.run(`CREATE TABLE delta."` + folder + `" TBLPROPERTIES ('delta.enableChangeDataFeed' = 'true') AS SELECT 1 AS n;
		INSERT INTO delta."` + folder + `" VALUES (2);
		CREATE SCHEMA sales; CREATE TABLE sales.orders AS SELECT 10 AS n`)

	for query, want := range map[string]string{
		`SELECT a.n + b.n FROM shelf.sales.orders a, deltasql.sales.orders b ORDER BY 1`: "11 12",
		`SELECT * FROM shelf.sales.orders VERSION AS OF 0`:                               "1",
		`SELECT count(*) FROM (DESCRIBE HISTORY shelf.sales.orders) h`:                   "2",
		`SELECT count(*) FROM table_files('shelf.sales.orders')`:                         "2",
		`SELECT count(*) FROM table_files('deltasql.sales.orders')`:                      "1",
		`SELECT n FROM table_changes('shelf.sales.orders', 1)`:                           "2",
		`SELECT 'deltasql.sales.orders'::regclass::text`:                                 "sales.orders",
	} {
		if got := analyst.run(query); got != want {
			t.Errorf("%s gave %q", query, got)
		}
	}
	for _, c := range []struct {
		user            *watched
		statement, want string
	}{
		{admin, `TABLE shelf.sales.order_`, `hint "Perhaps you meant shelf.sales.orders."`},
		{admin, `TABLE shelf.pg_catalog.pg_class`, `42P01`},
		{admin, `TABLE other.sales.orders`, `0A000 "the cross-database reference other.sales.orders`},
		{admin, `TABLE other.pg_catalog.pg_class`, `0A000 "the cross-database reference other.pg_catalog.pg_class`},
		{admin, `SELECT * FROM table_files('other.sales.orders')`, `0A000 "the cross-database reference other.sales.orders`},
		{admin, `SELECT * FROM table_changes('other.sales.orders', 0)`, `0A000`},
		{admin, `SELECT * FROM table_files('a.deltasql.sales.orders')`, `42601`},
		{admin, `SELECT 'shelf.sales.orders'::regclass`, `0A000 "the cross-database reference shelf.sales.orders`},
		{admin, `SELECT to_regclass('other.pg_catalog.pg_class')`, `0A000`},
		{admin, `SELECT pg_table_size('shelf.sales.orders')`, `0A000`},
		{admin, `SELECT 'a.deltasql.sales.orders'::regclass`, `42601`},
		{admin, `DELETE FROM shelf.sales.orders`, `0A000 "changing a table of database shelf`},
		{admin, `DROP TABLE shelf.sales.orders`, `0A000 "changing a table of database shelf`},
		{admin, `CREATE TABLE shelf.sales.more (n int)`, `0A000`},
		{admin, `CREATE VIEW v AS TABLE shelf.sales.orders`, `0A000 "a view of a table of database shelf`},
		{seller, `TABLE shelf.sales.orders`, `42501`},
		{seller, `SELECT * FROM table_files('shelf.sales.orders')`, `42501`},
		{seller, `TABLE shelf.sales.order_`, `hint ""`},
	} {
		if got := spelled(c.user.try(c.statement)); !strings.Contains(got, c.want) {
			t.Errorf("%s: %s", c.statement, got)
		}
	}
	if got := admin.run(`TABLE sales.orders`); got != "10" {
		t.Errorf("the warehouse's table of that name has %q", got)
	}
}
