package files

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

const root = "memory://data/"

// fixture is a store in memory, and the notices that its use has raised.
type fixture struct {
	*testing.T
	env     Env
	notices []string
}

func newFixture(t *testing.T, files map[string]string) *fixture {
	f := &fixture{T: t}
	f.env = Env{Store: objectstore.NewMemory(), Workers: 3, Type: planner.Type, Notice: func(n *sqlerr.Error) { f.notices = append(f.notices, n.Message) }}
	for name, content := range files {
		f.put(name, content)
	}
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) location(name string) objectstore.Location {
	at, err := objectstore.Parse(root + name)
	f.must(err)
	return at
}

func (f *fixture) put(name, content string) {
	f.must(objectstore.Put(f.Context(), f.env.Store, f.location(name), []byte(content)))
}

func (f *fixture) get(name string) string {
	data, err := objectstore.Get(f.Context(), f.env.Store, f.location(name))
	f.must(err)
	return string(data)
}

func (f *fixture) list() (names []string) {
	objects, err := objectstore.ListAll(f.Context(), f.env.Store, f.location(""), objectstore.ListOptions{Recursive: true})
	f.must(err)
	for _, object := range objects {
		name, _ := f.location("").Relative(object.Location)
		names = append(names, name)
	}
	return names
}

// options parses what stands between the parentheses of a COPY.
func (f *fixture) options(written string) []sql.Option {
	if written == "" {
		return nil
	}
	parsed, err := sql.Parse("COPY t TO STDOUT (" + written + ")")
	f.must(err)
	return parsed[0].Statement.(*sql.Copy).Options
}

func (f *fixture) fields(written string) []vector.Field {
	fields, err := f.env.parseTypes(written)
	f.must(err)
	return fields
}

func (f *fixture) bind(function, name, options string) (plan.Source, error) {
	named := map[string]vector.Value{}
	for _, option := range f.options(options) {
		value := vector.Value{Type: vector.ListOf(vector.StringType)}
		for _, item := range option.Values {
			value.Items = append(value.Items, vector.StringValue(item))
		}
		named[option.Name] = value
	}
	return Bind(f.Context(), f.env, function, []vector.Value{vector.StringValue(root + name)}, named)
}

// read returns a table function's result, as show writes it.
func (f *fixture) read(function, name, options string) (string, error) {
	source, err := f.bind(function, name, options)
	if err != nil {
		return "", err
	}
	rows, err := f.scan(source)
	var header []string
	for _, field := range source.Fields() {
		header = append(header, field.Name+" "+field.Type.String())
	}
	return show(header, rows), err
}

// load returns what COPY FROM would insert, as show writes it.
func (f *fixture) load(loading *Loading, err error) (string, error) {
	if err != nil {
		return "", err
	}
	rows, err := f.scan(loading.Source)
	loading.Report()
	return show(loading.Columns, rows), err
}

func (f *fixture) scan(source plan.Source) (*vector.Batch, error) {
	all := vector.NewBatch(vector.Types(source.Fields()))
	if stored, ok := source.(*parquetSource); ok {
		return all, f.scanParquet(stored, all)
	}
	request := plan.ScanRequest{Fields: inOrder(len(all.Columns)).columns, BatchRows: 7}
	for split, err := range source.(plan.BatchSource).Splits(f.Context(), request) {
		if err == nil {
			err = split(f.Context(), func(batch *vector.Batch) error { all.Append(batch); return nil })
		}
		if err != nil {
			return all, err
		}
	}
	return all, nil
}

func (f *fixture) scanParquet(source *parquetSource, all *vector.Batch) error {
	for _, stored := range source.inputs {
		file, err := parquet.Open(f.Context(), f.env.Store, stored.Location, stored.Size)
		f.must(err)
		columns := parquet.Columns(source.fields[:len(source.fields)-len(stored.constants)])
		f.must(file.Read(f.Context(), columns, func(batch *vector.Batch) error {
			whole := &vector.Batch{Columns: slices.Clone(batch.Columns), Rows: batch.Rows}
			for _, constant := range stored.constants {
				whole.Columns = append(whole.Columns, vector.NewConstant(constant, batch.Rows))
			}
			all.Append(whole)
			return nil
		}))
	}
	return nil
}

// show writes a header and rows as "a|b / 1|x / 2|NULL".
func show(header []string, batch *vector.Batch) string {
	lines := []string{strings.Join(header, "|")}
	for row := range batch.Rows {
		var cells []string
		for _, value := range batch.Row(row) {
			cells = append(cells, text.Format(value, text.Options{}))
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return strings.Join(lines, " / ")
}

// expect checks a result. A want that begins with "error: " is part of a message.
func (f *fixture) expect(got string, err error, want string) {
	f.Helper()
	part, wantsError := strings.CutPrefix(want, "error: ")
	switch {
	case wantsError && !strings.Contains(fmt.Sprint(err), part):
		f.Errorf("got %q and error %v, want an error with %q", got, err, part)
	case wantsError && sqlerr.From(err).Code == sqlerr.InternalError:
		f.Errorf("the error has no SQLSTATE: %v", err)
	case !wantsError && (err != nil || got != want):
		f.Errorf("error %v\n got: %s\nwant: %s", err, got, want)
	}
}

// expectNotice checks that some notice holds the text or, if that is empty, that there is none.
func (f *fixture) expectNotice(part string) {
	f.Helper()
	if all := strings.Join(f.notices, "\n"); !strings.Contains(all, part) || part == "" && all != "" {
		f.Errorf("got notices %q, want %q", f.notices, part)
	}
}
