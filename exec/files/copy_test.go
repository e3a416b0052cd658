package files

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/deltasql/deltasql/exec/files/export"
	"github.com/deltasql/deltasql/exec/files/fieldset"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
)

const people = "id int, full_name text, born date"

func TestLoad(t *testing.T) {
	const want = "id|full_name|born / 1|Ada|1815-12-10"
	for _, c := range []struct{ name, content, options, want, notice string }{
		{"a.csv", "id,full_name,born\n1,Ada,1815-12-10\n", "", want, ""},
		{"reordered.csv", "Born;Full Name;ID\n10 Dec 1815;Ada;1.0\n", "", want, ""},
		{"no header.csv", "1,Ada,1815-12-10\n", "", want, "read as data"},
		{"other names.csv", "n,who,when\n1,Ada,1815-12-10\n", "header", want, "by position"},
		{"fewer.csv", "full_name\n007\n", "", "full_name / 007", ""},
		{"extra.csv", "id,age\n1,36\n", "", `error: has a column "age"`, ""},
		{"extra ignored.csv", "id,age\n1,36\n", "ignore_extra_columns", "id / 1", ""},
		{"by position.csv", "id,born,full_name\n1,Ada,1815-12-10\n", "header, by_name false", want, ""},
		{"must match.csv", "id,born,full_name\n", "header match", "error: does not match", ""},
		{"day first.csv", "born\n10/12/1815\n27/11/1852\n", "", "born / 1815-12-10 / 1852-11-27", ""},
		{"ambiguous.csv", "born\n10/12/1815\n", "", "error: date_format", ""},
		{"ambiguous number.csv", "id;born\n1,234;\n", "", "error: decimal_separator", ""},
		{"perhaps thousands.csv", "id;born\n12.000;\n", "", "error: invalid input syntax for type integer", ""},
		{"bad first row.csv", "x,Ada,1815-12-10\n2,Bob,1900-01-01\n", "", `error: line 1, column 1 ("id")`, "read as data"},
		{"compact date.csv", "born\n101215\n", "", "error: date_format", ""},
		{"skip.csv", "id,born\n1,never\n2,1900-01-01\n", "on_error 'skip'", "id|born / 2|1900-01-01", `line 2, column 2 ("born")`},
		{"empty.csv", "", "", "id|full_name|born", ""},
		{"a.jsonl", `{"ID":1,"full name":"Ada","born":"1815-12-10"}`, "", want, ""},
		{"extra.json", `[{"id":1,"age":36}]`, "", `error: has a column "age"`, ""},
		{"dump.txt", "1\t\\101da\t1815-12-10\n", "", want, ""},
		{"export.txt", "1,Ada,1815-12-10\n", "format csv", want, "read as data"},
	} {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, map[string]string{c.name: c.content})
			got, err := f.load(Load(t.Context(), f.env, root+c.name, f.options(c.options), f.fields(people)))
			f.expect(got, err, c.want)
			f.expectNotice(c.notice)
		})
	}
}

func TestLoadLosesNothing(t *testing.T) {
	for _, c := range []struct{ name, target, content, options, want string }{
		{"sparse start.csv", "a text, b text, c text", "Al,,\nBo,x,y\nCy,p,q\n", "", "a|b|c / Al|NULL|NULL / Bo|x|y / Cy|p|q"},
		{"stray comma.csv", "a int, b numeric(9,3)", "a,b\n1,12.345\n2,\"7,5\"\n", "", "error: decimal_separator"},
		{"points beside decimal commas.csv", "a numeric(9,3), b numeric(9,3)", "a;b\n1.234;1,5\n", "", "error: decimal_separator"},
		{"proven thousands.csv", "a int, b numeric(9,1)", "a;b\n1.234;1.000,5\n", "", "a|b / 1234|1000.5"},
		{"both marks.csv", "a numeric(9,3)", "a\n1.234\n\"1,234\"\n", "", "error: decimal_separator"},
		{"comments.csv", "a int, b text", "# x,\"y\na,b\n#1,z\n2,#\n", "comment '#'", "a|b / 2|#"},
		{"by name.csv", "a int", "1\n", "by_name, header false", "error: needs a header"},
		{"exact.csv", "e text", "E,e\n1,x\n", "ignore_extra_columns", "e / x"},
		{"exact.json", "e text", `{"E":1,"e":"x"}{"E":2}`, "ignore_extra_columns", "e / x / NULL"},
		{"twins.json", "e text", `{"E":1,"e":"x"}`, "", `error: key "E" matches no column`},
		{"respelled.json", "id int", `{"ID":1}{"id":2}{"Id":3}`, "", "id / 1 / 2 / 3"},
		{"nested twins.json", "s struct<e: text>", `{"s":{"e":"x","E":1}}`, "", `error: the key "s.E"`},
		{"in a map.json", "m map<text, struct<a: int>>", `{"m":{"k":{"a":1,"b":2}}}`, "", `error: the key "m.k.b"`},
		{"nested date.json", "l date[]", `{"l":["01/02/2024"]}`, "date_format 'DMY'", "error: day-first or month-first"},
		{"capitals.csv", "kıyı int", "KIYI\n1\n", "", "kıyı / 1"},
		{"nested.json", "s array<struct<city: text>>", `{"s":[{"city":"Rome","zip":"00100"}]}`, "", `error: the key "s.zip"`},
		{"ignored.json", "s struct<city: text>", `{"s":{"city":"Rome","zip":"00100"}}`, "ignore_extra_columns", "s / (Rome)"},
	} {
		f := newFixture(t, map[string]string{c.name: c.content})
		got, err := f.load(Load(t.Context(), f.env, root+c.name, f.options(c.options), f.fields(c.target)))
		f.expect(got, err, c.want)
	}
}

func (f *fixture) loadStream(content, options string, target []vector.Field) (*Loading, error) {
	return LoadStream(f.env, func(bool) (io.Reader, error) { return strings.NewReader(content), nil }, f.options(options), target)
}

func TestLoadStreamFollowsPostgreSQL(t *testing.T) {
	for _, c := range []struct{ content, options, want string }{
		{"a\\tb\\\\\\101\\x42\\\n\t\\N\n\\\\N\t\n\\.\n", "", "a\tb\\AB\n|NULL / \\N|"},
		{"x\n", "", "error: line 1, column 2: expected 2 fields"},
		{"\t\\101", "", "|A"},
		{"\\000\tx\n", "", "error: NUL"},
		{"a\"b,c\"d, \"e\"\n,\"\"\n,\n\\.\n", "format csv", "ab,cd| e / NULL| / NULL|NULL"},
		{"x,y,\n", "format csv", "error: expected 2 fields but found 3"},
		{"\"\",\n", "format csv, force_null (a), force_not_null (b)", "NULL|"},
		{"p,q\n1,2\n", "format csv, header", "1|2"},
		{"b,a\n1,2\n", "format csv, header", "error: in another order"},
		{"b,a\n1,2\n", "format csv, header, by_name true", "2|1"},
		{"b,a\n1,2\n", "format csv, header, by_name false", "1|2"},
		{"'it\\'s';-\n", `format csv, delimiter ';', quote '''', escape '\', null '-'`, "it's|NULL"},
		{"#\"\n1,2\n#", "format csv, comment '#'", "1|2"},
		{`{"A":"x","b":"y"}`, "format json", "x|y"},
		{"x\ty\n", "force_null (a)", `error: "force_null" not recognized`},
		{"PGCOPY\n", "format binary", "error: signature"},
		{"PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x02\x7f\xff\xff\xff", "format binary", "error: unexpected EOF"},
	} {
		f := newFixture(t, nil)
		got, err := f.load(f.loadStream(c.content, c.options, f.fields("a text, b text")))
		f.expect(strings.TrimPrefix(got, "a|b / "), err, c.want)
	}
}

func TestStreamedJSONKeepsNestedKeys(t *testing.T) {
	f := newFixture(t, nil)
	got, err := f.load(f.loadStream(`{"s":{"a":1,"b":2}}`, "format json", f.fields("s struct<a: int>")))
	f.expect(got, err, `error: key "s.b"`)
}

// batch builds rows from PostgreSQL's text of each value, or NULL.
func (f *fixture) batch(fields []vector.Field, rows ...[]string) *vector.Batch {
	batch := vector.NewBatch(vector.Types(fields))
	for _, row := range rows {
		values := make([]vector.Value, len(fields))
		for i, written := range row {
			var err error
			values[i] = vector.NullValue(fields[i].Type)
			if written != "NULL" {
				values[i], err = text.Parse(fields[i].Type, written, text.Options{})
			}
			f.must(err)
		}
		batch.AppendRow(values...)
	}
	return batch
}

func (f *fixture) export(name, options string, fields []vector.Field, batch *vector.Batch, failure error) error {
	job, err := export.New(export.Env{Store: f.env.Store, Workers: f.env.Workers}, root+name, f.options(options), fields)
	if err != nil {
		return err
	}
	return job.ToFiles(f.Context(), func(emit func(*vector.Batch) error) error { return errors.Join(emit(batch), failure) })
}

func TestWrittenBytes(t *testing.T) {
	f := newFixture(t, nil)
	fields := f.fields("s text, n int, b bool")
	batch := f.batch(fields, []string{"=1+1", "-1", "t"}, []string{"", "NULL", "f"}, []string{"a,\"ç\"", "2", "NULL"})
	for _, c := range []struct{ name, options, want string }{
		{"a.csv", "", "s,n,b\n=1+1,-1,true\n\"\",,false\n\"a,\"\"ç\"\"\",2,\n"},
		{"a.csv", "format csv, escape_formulas, delimiter ';', null 'NA', force_quote (n)", "'=1+1;\"-1\";true\n;NA;false\n\"a,\"\"ç\"\"\";\"2\";NA\n"},
		{"a.txt", "encoding 'latin1'", "=1+1\t-1\tt\n\t\\N\tf\na,\"\xe7\"\t2\t\\N\n"},
		{"a.json", "", `{"s":"=1+1","n":-1,"b":true}` + "\n" + `{"s":"","n":null,"b":false}` + "\n" + `{"s":"a,\"ç\"","n":2,"b":null}` + "\n"},
	} {
		f.must(f.export(c.name, c.options, fields, batch, nil))
		f.expect(f.get(c.name), nil, c.want)
	}
	f.expect("", f.export("a.csv", "encoding 'koi8-r'", fields, batch, nil), `error: no character for "ç"`)
}

func TestLargeBatchesKeepTheirOrder(t *testing.T) {
	f := newFixture(t, nil)
	job, err := export.New(export.Env{Store: f.env.Store, Workers: f.env.Workers}, root+"a.csv", nil, f.fields("n bigint"))
	f.must(err)
	want := []string{"n"}
	f.must(job.ToFiles(t.Context(), func(emit func(*vector.Batch) error) error {
		batch := vector.NewBatch([]*vector.Type{vector.Int64Type})
		for _, rows := range slices.Repeat([]int{2000, 600, 3, 900, 1000, 700}, 3) {
			for batch.Clear(); batch.Rows < rows; want = append(want, fmt.Sprint(len(want))) {
				batch.AppendRow(vector.Int64Value(int64(len(want))))
			}
			f.must(emit(batch))
		}
		return nil
	}))
	if f.get("a.csv") != strings.Join(want, "\n")+"\n" {
		t.Error("the file does not hold the rows in order")
	}
}

func TestOverwrite(t *testing.T) {
	f := newFixture(t, map[string]string{"out/old.csv": "n\n0\n", "out/_SUCCESS": "", "home/thesis.docx": ""})
	fields := f.fields("n int")
	batch := f.batch(fields, []string{"1"})
	before := f.list()
	f.expect("", f.export("out/", "", fields, batch, nil), "error: is not empty")
	f.expect("", f.export("out", "overwrite", fields, batch, nil), "error: is a folder")
	f.expect("", f.export("home/", "overwrite", fields, batch, nil), "error: thesis.docx")
	for _, name := range []string{"out/", "out/old.csv"} {
		if err := f.export(name, "overwrite", fields, batch, io.ErrUnexpectedEOF); !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("got %v, want the query's error", err)
		}
	}
	f.expect(fmt.Sprint(f.list(), f.get("out/old.csv")), nil, fmt.Sprint(before, "n\n0\n"))
	f.must(f.export("out/", "overwrite", fields, batch, nil))
	f.must(f.export("out/", "append, compression zstd", fields, f.batch(fields, []string{"2"}), nil))
	got, err := f.read("read_csv", "out", "")
	f.expect(got, err, "n bigint / 1 / 2")
}

func TestPartitionedExportReadsBack(t *testing.T) {
	for _, format := range []string{"csv", "json", "parquet"} {
		f := newFixture(t, nil)
		fields := f.fields("n bigint, k text")
		rows := [][]string{{"0", "NULL"}, {"1", "../a=b%"}, {"2", ""}}
		for i := range 3 * export.MaxOpenFiles {
			rows = append(rows, []string{fmt.Sprint(i), fmt.Sprint("k", i%(2*export.MaxOpenFiles))})
		}
		batch := f.batch(fields, rows...)
		f.must(f.export("out", "partition_by (k), format "+format, fields, batch, nil))
		got, err := f.load(Load(t.Context(), f.env, root+"out", nil, fields))
		sorted := func(s string) string { return fmt.Sprint(slices.Sorted(strings.SplitSeq(s, " / "))) }
		f.expect(sorted(got), err, sorted(show(fieldset.Names(fields), batch)))
		f.expect(fmt.Sprint(len(f.list())), nil, fmt.Sprint(3+2*export.MaxOpenFiles))
	}
}

func TestParquetColumnsAreMatchedByName(t *testing.T) {
	f := newFixture(t, nil)
	write := func(name, columns string, row ...string) {
		f.must(f.export(name, "", f.fields(columns), f.batch(f.fields(columns), row), nil))
	}
	write("t/a.parquet", "id int, p struct<x: int>", "1", "(2)")
	write("t/b.parquet", "p struct<y: text>, ID bigint, more bool", "(z)", "3", "t")
	got, err := f.read("read_parquet", "t", "")
	f.expect(got, err, "id bigint|p struct<x:integer,y:text>|more boolean / 1|(2,)|NULL / 3|(,z)|t")
	write("t/c.parquet", "id text", "x")
	got, err = f.read("read_parquet", "t", "")
	f.expect(got, err, `error: c.parquet: column "id" is bigint in one file and text in another`)
}

// typeSamples generate PostgreSQL's text of values of each type.
func typeSamples() map[string]*rapid.Generator[string] {
	of := func(values ...string) *rapid.Generator[string] { return rapid.SampledFrom(values) }
	return map[string]*rapid.Generator[string]{
		"text":                    rapid.StringOfN(rapid.RuneFrom([]rune("a1 ,;|\t\r\n\"'\\.Nç😀")), 0, 8, -1),
		"bool":                    of("t", "f"),
		"tinyint":                 of("-128", "127"),
		"smallint":                of("-32768", "0"),
		"int":                     rapid.Map(rapid.Int32(), func(n int32) string { return fmt.Sprint(n) }),
		"bigint":                  rapid.Map(rapid.Int64(), func(n int64) string { return fmt.Sprint(n) }),
		"real":                    of("1.1", "3.4e38", "NaN"),
		"float8":                  rapid.OneOf(of("-Infinity", "5e-324"), rapid.Map(rapid.Float64(), func(f float64) string { return fmt.Sprint(f) })),
		"numeric(9,3)":            of("1.234", "-999999.999", "0"),
		"numeric(38,10)":          of("1234567890123456789012345678.0123456789", "-0.0000000001"),
		"bytea":                   of(`\x`, `\x00ff0a`),
		"date":                    of("0001-01-01", "2024-02-29", "9999-12-31"),
		"time":                    of("00:00:00", "23:59:59.999999"),
		"timestamp":               of("1969-12-31 23:59:59.000001", "2024-01-02 03:04:05"),
		"timestamptz":             of("2024-01-02 03:04:05+05:30"),
		"uuid":                    of("123e4567-e89b-12d3-a456-426614174000"),
		"json":                    of(`{"a": [1, "x,\"y"]}`, `"s"`),
		"text[]":                  of(`{}`, `{"a,b",NULL,""}`),
		"map<text, int>":          of(`{}`, `{"k":1,"l":null}`),
		"struct<a: int, b: text>": of(`(1,"x y")`, `(,)`),
	}
}

func TestEveryTypeSurvivesEveryFormat(t *testing.T) {
	samples := typeSamples()
	types := slices.Sorted(maps.Keys(samples))
	rapid.Check(t, func(r *rapid.T) {
		f := newFixture(t, nil)
		f.env.chunkSize = rapid.IntRange(16, 400).Draw(r, "chunk size")
		chosen := rapid.SliceOfN(rapid.SampledFrom(types), 1, 6).Draw(r, "types")
		columns := "id int"
		for i, name := range chosen {
			columns += fmt.Sprintf(", c%d %s", i, name)
		}
		rows := make([][]string, rapid.IntRange(0, 12).Draw(r, "rows"))
		for i := range rows {
			rows[i] = []string{fmt.Sprint(i)}
			for _, name := range chosen {
				rows[i] = append(rows[i], rapid.OneOf(rapid.Just("NULL"), samples[name], samples[name]).Draw(r, name))
			}
		}
		fields := f.fields(columns)
		batch := f.batch(fields, rows...)
		for name, got := range f.roundTrips(fields, batch) {
			if want := show(fieldset.Names(fields), batch); got != want {
				r.Fatalf("%s:\n got %q\nwant %q", name, got, want)
			}
		}
	})
}

// roundTrips writes a batch in each format, and returns what each reads back.
func (f *fixture) roundTrips(fields []vector.Field, batch *vector.Batch) map[string]string {
	results := map[string]string{}
	for _, name := range []string{"a.csv", "a.tsv.gz", "a.json.zst", "a.parquet"} {
		f.must(f.export(name, "", fields, batch, nil))
		// Quoted tabs and line breaks may look like rows.
		options := map[string]string{"a.tsv.gz": `quote '"'`}[name]
		got, err := f.load(Load(f.Context(), f.env, root+name, f.options(options), fields))
		results[name] = got
		if err != nil {
			results[name] = err.Error()
		}
	}
	for _, options := range []string{"format text", "format csv, header", "format binary"} {
		var stream bytes.Buffer
		job, err := export.New(export.Env{Store: f.env.Store, Workers: f.env.Workers}, "", f.options(options), fields)
		f.must(err)
		open := func(bool) (io.WriteCloser, error) { return unclosed{&stream}, nil }
		f.must(job.ToStream(open, func(emit func(*vector.Batch) error) error { return emit(batch) }))
		got, err := f.load(f.loadStream(stream.String(), options, fields))
		results[options] = got
		if err != nil {
			results[options] = err.Error()
		}
	}
	return results
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }
