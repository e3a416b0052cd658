package files

import (
	"fmt"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/objectstore/storetest"
)

type readCase struct{ name, content, options, want, notice string }

func runReadCases(t *testing.T, function string, cases []readCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := newFixture(t, map[string]string{"f": c.content})
			got, err := f.read(function, "f", c.options)
			f.expect(got, err, c.want)
			f.expectNotice(c.notice)
		})
	}
}

func TestCSVLayouts(t *testing.T) {
	const want = "id bigint|city text|price numeric(18,2) / 1|İzmir|1.50 / 2|Köln|20.25"
	runReadCases(t, "read_csv", []readCase{
		{"plain", "id,city,price\n1,İzmir,1.5\n2,Köln,20.25\n", "", want, ""},
		{"no final line end", "id,city,price\n1,İzmir,1.5\n2,Köln,20.25", "", want, ""},
		{"semicolons and decimal commas", "id;city;price\n1;İzmir;1,5\n2;Köln;20,25\n", "", want, ""},
		{"tabs", "id\tcity\tprice\n1\tİzmir\t1.5\n2\tKöln\t20.25\n", "", want, ""},
		{"pipes at line ends too", "id|city|price|\n1|İzmir|1.5|\n2|Köln|20.25|\n", "", want, ""},
		{"delimiter after rows only", "id,city,price\n1,İzmir,1.5,\n2,Köln,20.25,\n", "", want, ""},
		{"CRLF and byte-order mark", "\ufeffid,city,price\r\n1,İzmir,1.5\r\n2,Köln,20.25\r\n", "", want, ""},
		{"carriage returns", "id,city,price\r1,İzmir,1.5\r2,Köln,20.25\r", "", want, ""},
		{"all quoted", `"id","city","price"` + "\n" + `"1","İzmir","1.5"` + "\n" + `"2","Köln","20.25"`, "", want, ""},
		{"space after delimiters", "id, city, price\n1, İzmir, 1.5\n2, \"Köln\", 20.25\n", "", want, ""},
		{"no space before quotes", "a, b\n1,\"x \"\n2, y\n", "", "a bigint|b text / 1|x  / 2|y", ""},
		{"names over text", "a,b\nc,d\n", "names (n, s)", "n text|s text / c|d", "read as a header"},
		{"padded names", " id ,city\u00a0, price\n1,İzmir,1.5\n2,Köln,20.25\n", "", want, ""},
		{"blank lines", "\n\nid,city,price\n\n1,İzmir,1.5\n  \n2,Köln,20.25\n\n", "", want, ""},
		{"empty row", "id,city,price\n1,İzmir,1.5\n,,\n2,Köln,20.25\n", "", want, "1 empty row"},
		{"sep line", "sep=:\nid:city:price\n1:İzmir:1.5\n2:Köln:20.25\n", "", want, ""},
		{"title", "Prices, 2024\n\nid,city,price\n1,İzmir,1.5\n2,Köln,20.25\n", "", want, "2 lines above the header"},
		{"padded title", "Prices,,\nid,city,price\n1,İzmir,1.5\n2,Köln,20.25\n", "header true", want, "1 line above"},
		{"counted title", "a,b,c\nid,city,price\n1,İzmir,1.5\n2,Köln,20.25\n", "skip 1", want, ""},
		{"other encoding", "id,city,price\n1,\xddzmir,1.5\n2,K\xf6ln,20.25\n", "encoding 'WIN1254'", want, ""},
		{"UTF-16", "\xff\xfea\x00\n\x00\xf6\x00", "", "a text / ö", "read as a header"},
		{"title above text", "Foods\n\nname,kind\nKiwi,fruit\nLeek,herb\n", "", "name text|kind text / Kiwi|fruit / Leek|herb", "2 lines above"},
		{"padded title above text", "Foods,\nname,kind\nKiwi,fruit\n", "", "name text|kind text / Kiwi|fruit", "1 line above"},
		{"title or one column", "Foods\nname,kind\nKiwi,fruit\n", "", "Foods text / name,kind / Kiwi,fruit", "read as one column"},
		{"no header", "1,a\n2,b\n", "", "column1 bigint|column2 text / 1|a / 2|b", "read as data"},
		{"named", "1,a\n", "names (n, s)", "n bigint|s text / 1|a", ""},
		{"header refused", "a,b\nc,d\n", "header false", "column1 text|column2 text / a|b / c|d", ""},
		{"only a header", "a,b\n", "", "a text|b text", "read as a header"},
		{"repeated and missing names", "a,,a,a_2\n1,2,3,4\n", "", "a bigint|column2 bigint|a_3 bigint|a_2 bigint / 1|2|3|4", ""},
		{"quotes", "a,b\n\"x,\n\"\"y\"\"\",5\" nail\n", "", "a text|b text / x,\n\"y\"|5\" nail", "read as a header"},
		{"backslash escapes", "a,b\n\"say \\\"hi\\\", ok\",1\n", "", `a text|b bigint / say "hi", ok|1`, ""},
		{"backslash before a closing quote", "a,b\n\"C:\\\",1\n", "", `a text|b bigint / C:\|1`, ""},
		{"NULL and empty", "a,b\n,1\n\"\",2\n", "", "a text|b bigint / NULL|1 / |2", ""},
		{"one column keeps NULL", "a\nx\n\ny\n", "", "a text / x / NULL / y", "read as a header"},
		{"one column of decimal commas", "price\n1,5\n2,25\n", "delimiter ';', decimal_separator ','", "price numeric(18,2) / 1.50 / 2.25", ""},
		{"one column with some commas", "name\nAda\nSmith, Bob\nEve\n", "", "error: line 3, column 2: expected 1 fields but found 2", ""},
		{"short rows padded", "a,b,c\n1,2\n", "null_padding", "a bigint|b bigint|c text / 1|2|NULL", ""},
	})
}

func TestMalformedCSV(t *testing.T) {
	runReadCases(t, "read_csv", []readCase{
		{"short row", "a,b,c\n1,2,3\n\"4\n\",5,6\n7,8\n", "", `error: data/f, line 5, column 3 ("c"): expected 3 fields but found 2`, ""},
		{"long row", "a,b\n1,2\n3,4,5\n6,7\n", "", "error: line 3, column 3", ""},
		{"every row is short", "a,b,c\n1,2\n3,4\n5,6\n", "", "error: line 2", ""},
		{"every row is long", "a,b\nx,y,z\nu,v,w\n", "", "error: line 2", ""},
		{"open quote", "a,b\n1,2\n3,\"x\n4,y\n", "", "error: line 3, column 2 (\"b\"): a quoted field is never closed", ""},
		{"text after a quote", "a,b\n1,\"x\"y\n", "", "error: text after a closing quote", ""},
		{"not UTF-8", "a,b\n1,x\n2,K\xf6ln\n", "", "error: line 3, column 2 (\"b\"): the text is not valid UTF-8; name the file's encoding", ""},
		{"header not UTF-8", "a,\xf6\n1,2\n", "", "error: line 1: the text is not valid UTF-8", ""},
		{"not the named encoding", "a\n\x81\n", "encoding 'shift_jis'", "error: line 2", ""},
		{"too wide", "a" + strings.Repeat(",a", 20_000), "", "error: more than 10000 fields", ""},
		{"empty", "", "", "error: holds no data", ""},
		{"unknown option", "a\n", "haeder true", `error: option "haeder" not recognized`, ""},
		{"skipped", "a,b\n1,2\n3\n4,5\n", "on_error 'skip'", "a bigint|b bigint / 1|2 / 4|5", "line 3"},
		{"skipped with a stray quote", "a,b\n1,\"x\n2,y\n4,\"w\"\n5,v\n", "on_error 'skip'", "a bigint|b text / 5|v", "1 malformed row of 3 lines"},
		{"skipped to the end", "a,b\n0,z\n1,\"x\n2,y\n", "on_error 'skip'", "a bigint|b text / 0|z", "runs to line 4"},
		{"skipped for its type", "a\n1\nx\n3\n", "on_error 'skip', types 'a int'", "a integer / 1 / 3", "skipped 1 malformed row"},
		{"wrong for its type", "a\n1\nx\n", "header, types 'a int'", `error: line 3, column 1 ("a"): invalid input syntax for type integer`, ""},
		{"type of no column", "a\n1\n", "types 'b int'", `error: names "b"`, ""},
	})
}

func TestInference(t *testing.T) {
	var cases []readCase
	for _, c := range []struct{ values, options, want, notice string }{
		{"1;-20; 3 ", "", "bigint / 1 / -20 / 3", ""},
		{"007;1", "", "text / 007 / 1", "007"},
		{"+4912345;1", "", "text / +4912345 / 1", "+4912345"},
		{"9223372036854775807", "", "bigint / 9223372036854775807", ""},
		{"12345678901234567890", "", "numeric(38,0) / 12345678901234567890", ""},
		{"1" + strings.Repeat("0", 40), "", "text / 1" + strings.Repeat("0", 40), "digits"},
		{"1e-7;NaN;0.30000000000000004", "", "double precision / 1e-07 / NaN / 0.30000000000000004", ""},
		{"1e+3;9007199254740993", "", "text / 1e+3 / 9007199254740993", "digits"},
		{"12e4567", "", "text / 12e4567", "code"},
		{"12e3;4711", "", "text / 12e3 / 4711", "code"},
		{"INF;INF", "", "text / INF / INF", ""},
		{"1,5;2,25", "", "text / 1,5 / 2,25", "decimal_separator"},
		{"1,234,567;8", "", "text / 1,234,567 / 8", "decimal_separator"},
		{"555 123 456", "decimal_separator ','", "text / 555 123 456", "types"},
		{"1 234;1,234,567", "types 'v int'", "integer / 1234 / 1234567", ""},
		{"f;f", "", "text / f / f", ""},
		{"Y;N;T", "", "text / Y / N / T", ""},
		{"12E3;4711", "", "text / 12E3 / 4711", "code"},
		{"12E3;1.5E2", "", "double precision / 12000 / 150", ""},
		{"310124;01022024", "date_format 'DMY', types 'v date'", "date / 2024-01-31 / 2024-02-01", ""},
		{"013124;20240201", "date_format 'MDY', types 'v date'", "date / 2024-01-31 / 2024-02-01", ""},
		{"1,234.5;7", "", "numeric(18,1) / 1234.5 / 7.0", ""},
		{"1.234,5;1.000", "", "numeric(18,1) / 1234.5 / 1000.0", ""},
		{"1 234,5;\u22122", "", "numeric(18,1) / 1234.5 / -2.0", ""},
		{"1.234;5", "", "numeric(18,3) / 1.234 / 5.000", ""},
		{"1,234;5", "", "text / 1,234 / 5", "decimal_separator"},
		{"1,234;5", "decimal_separator '.'", "bigint / 1234 / 5", ""},
		{"1.234;5", "decimal_separator ','", "bigint / 1234 / 5", ""},
		{"1;N/A", "", "text / 1 / N/A", `"N/A"`},
		{"kg;1;2", "", "text / kg / 1 / 2", `"kg"`},
		{"kg;lb;2", "", "text / kg / lb / 2", ""},
		{"1;N/A", "null 'N/A'", "bigint / 1 / NULL", ""},
		{"1;2", "all_text", "text / 1 / 2", ""},
		{"TRUE;false", "", "boolean / t / f", ""},
		{"Yes;no", "", "boolean / t / f", ""},
		{"F;F", "", "text / F / F", ""},
		{"N;R", "", "text / N / R", ""},
		{"NO;NO", "", "text / NO / NO", ""},
		{"2024-01-31;2024/2/1", "", "date / 2024-01-31 / 2024-02-01", ""},
		{"2024-02-30", "", "text / 2024-02-30", ""},
		{"01.02.2024;31.01.2024", "", "date / 2024-02-01 / 2024-01-31", ""},
		{"01/02/2024;1/31/2024", "", "date / 2024-01-02 / 2024-01-31", ""},
		{"01/02/2024;03/04/2024", "", "text / 01/02/2024 / 03/04/2024", "date_format"},
		{"01/02/2024", "date_format 'DD/MM/YYYY'", "date / 2024-02-01", ""},
		{"31/01/2024;01/31/2024", "", "text / 31/01/2024 / 01/31/2024", "unlike"},
		{"31/01/24", "", "text / 31/01/24", "date_format"},
		{"31/01/24", "date_format 'DMY'", "date / 2024-01-31", ""},
		{"5 Jan 2024;March 3, 2023;07-Feb-2022", "", "date / 2024-01-05 / 2023-03-03 / 2022-02-07", ""},
		{"2024-01-31T10:00:00.5;2024-02-01", "", "timestamp without time zone / 2024-01-31 10:00:00.5 / 2024-02-01 00:00:00", ""},
		{"1/31/2024 1:05 PM", "", "timestamp without time zone / 2024-01-31 13:05:00", ""},
		{"2024-01-31T10:00:00Z;2024-01-31 10:00+0530", "", "timestamp with time zone / 2024-01-31 10:00:00+00 / 2024-01-31 04:30:00+00", ""},
		{"2024-01-31T10:00Z;2024-01-31T10:00", "", "text / 2024-01-31T10:00Z / 2024-01-31T10:00", "zone"},
		{"2024-01-31 10:00:00.123456789", "", "text / 2024-01-31 10:00:00.123456789", ""},
	} {
		options := strings.TrimSuffix("header true, delimiter '|', "+c.options, ", ")
		cases = append(cases, readCase{c.values, "v\n" + strings.ReplaceAll(c.values, ";", "\n"), options, "v " + c.want, c.notice})
	}
	runReadCases(t, "read_csv", cases)
}

func TestInferenceSeesEveryChunk(t *testing.T) {
	var content strings.Builder
	content.WriteString("code,amount,day\n")
	for i := range 5000 {
		fmt.Fprintf(&content, "%d,%d,01/02/2024\n", i, i)
	}
	f := newFixture(t, map[string]string{"good": content.String() + "x,0.125,13/02/2024\n", "bad": content.String() + "1\n"})
	f.env.chunkSize = 1000
	got, err := f.read("read_csv", "good", "")
	f.must(err)
	lines := strings.Split(got, " / ")
	f.expect(fmt.Sprint(len(lines), lines[:2], lines[5001]), nil, "5002 [code text|amount numeric(18,3)|day date 0|0.000|2024-02-01]x|0.125|2024-02-13")
	got, err = f.read("read_csv", "bad", "")
	f.expect(got, err, "error: line 5002")
}

func TestJSON(t *testing.T) {
	const want = "id bigint|name text / 1|Ünal / 2|NULL"
	runReadCases(t, "read_json", []readCase{
		{"lines", "{\"id\":1,\"name\":\"\\u00dcnal\"}\r\n\n{\"id\":2}", "", want, ""},
		{"array", "\ufeff [\n {\"id\": 1,\n \"name\": \"Ünal\"},\n {\"name\": null, \"id\": 2}\n]\n", "", want, ""},
		{"indented objects", "{\n \"id\": 1,\n \"name\": \"Ünal\"\n}\n{\n \"id\": 2\n}\n", "", want, ""},
		{"nested", `{"p":{"x":1,"on":"2024-01-31"},"l":[1.5,null]}` + "\n" + `{"p":{"y":true},"l":[]}`, "",
			"p struct<x:bigint,on:date,y:boolean>|l numeric(18,1)[] / (1,2024-01-31,)|{1.5,NULL} / (,,t)|{}", ""},
		{"mixed", `{"a":1,"b":1,"c":"007"}` + "\n" + `{"a":"x","b":[2],"c":"8"}`, "", "a text|b json|c text / 1|1|007 / x|[2]|8", ""},
		{"long number", `{"a":12345678901234567890}`, "", "a numeric(38,0) / 12345678901234567890", ""},
		{"non-finite", `{"a":1.5}{"a":"NaN"}`, "", "a double precision / 1.5 / NaN", ""},
		{"ambiguous date", `{"a":"01/02/2024"}`, "", "a text / 01/02/2024", "date_format"},
		{"blank among dates", `{"a":"2024-01-31"}{"a":""}`, "", "a text / 2024-01-31 / ", ""},
		{"malformed", "{\"a\":1}\n{\"a\":x}\n", "", "error: line 2, column 6: invalid JSON", ""},
		{"skipped", "{\"a\":\n{\"a\":2}\n", "on_error 'skip'", "a bigint / 2", "line 1"},
		{"cut short", `[{"a":1},{"a":2}`, "", "error: bracket", ""},
		{"text after the array", `[{"a":1}] x`, "", "error: bracket", ""},
		{"not objects", `[1,2]`, "", "error: expected a JSON object", ""},
		{"repeated key", `{"a":1,"a":2}`, "", "error: appears twice", ""},
		{"keys differ in case", `{"e":"x","s":{"p":1,"P":2}}{"E":1}`, "types '\"E\" int'", "e text|s struct<p:bigint,P:bigint>|E integer / x|(1,2)|NULL / NULL|NULL|1", ""},
		{"bare non-finite", "{\"a\":NaN,\"l\":[1,Infinity]}\n", "", "a double precision|l double precision[] / NaN|{1,Infinity}", ""},
		{"several arrays", "[]\n[{\"a\":1}] [\n{\"a\":2}]\n[]", "", "a bigint / 1 / 2", ""},
		{"surrogates", `{"a":"\ud83d\ude00 \\ud800"}`, "", `a text / 😀 \ud800`, ""},
		{"half a surrogate pair", `{"a":"\ud83d!"}`, "", `error: holds \ud83d`, ""},
	})
}

func TestFoldersAndGlobs(t *testing.T) {
	f := newFixture(t, map[string]string{
		"t/y=2023/c=a%2Fb/p.csv":                       "id,name\n1,x\n",
		"t/y=2024/c=__HIVE_DEFAULT_PARTITION__/p.csv":  "NAME;more;id\ny;true;2\n",
		"t/y=2024/c=__HIVE_DEFAULT_PARTITION__/z.csv":  "",
		"t/y=2024/c=__HIVE_DEFAULT_PARTITION__/.p.crc": "\x00",
		"t/_SUCCESS":           "",
		"t/_temporary/0/p.csv": "id\n9\n",
		"table/_delta_log/00000000000000000000.json": "{}",
		"odd[1].csv":            "a\n1\n",
		"book.xlsx":             "PK",
		"marks/de.csv":          "k;v\nx;1,50\n",
		"marks/us.csv":          "k,v\ny,1.250\n",
		"versions/p=1.1/a.csv":  "a\n1\n",
		"versions/p=1.10/a.csv": "a\n2\n",
	})
	for path, want := range map[string]string{
		"t":             "id bigint|name text|more boolean|y bigint|c text / 1|x|NULL|2023|a/b / 2|y|t|2024|NULL",
		"t/*3/**/*.csv": "id bigint|name text|y bigint|c text / 1|x|2023|a/b",
		"odd[1].csv":    "a bigint / 1",
		"book.xlsx":     "error: .xlsx format",
		"marks":         "k text|v text / x|1,50 / y|1.250",
		"versions":      "a bigint|p text / 1|1.1 / 2|1.10",
		"t/*.tsv":       "error: no file matches",
		"missing":       "error: there is no file",
		"table":         "error: is a Delta table",
	} {
		got, err := f.read("read_csv", path, "")
		f.expect(got, err, want)
	}
	got, err := f.read("read_csv", "t/y=2023/c=a%2Fb/p.csv", "filename")
	f.expect(got, err, "id bigint|name text|filename text / 1|x|"+f.location("t/y=2023/c=a%2Fb/p.csv").String())
}

func TestCachedInferenceFollowsTheFile(t *testing.T) {
	f := newFixture(t, map[string]string{"f": "a\n1\n"})
	counted := storetest.Wrap(f.env.Store)
	f.env.Store = counted
	f.env.Cache = NewCache()
	requests := func() int {
		counted.Reset()
		_, err := f.bind("read_csv", "f", "")
		f.must(err)
		return len(counted.Requests())
	}
	if first, second := requests(), requests(); first == 1 || second != 1 {
		t.Errorf("binding took %d requests and then %d, want only a Stat the second time", first, second)
	}
	f.put("f", "a\nx\n")
	got, err := f.read("read_csv", "f", "")
	f.expect(got, err, "a text / x")
}

func TestFileThatGrowsIsRefused(t *testing.T) {
	f := newFixture(t, map[string]string{"f": "a\n1\n"})
	source, err := f.bind("read_csv", "f", "")
	f.must(err)
	f.put("f", "a\n1\n2.5\n")
	_, err = f.scan(source)
	f.expect("", err, "error: grew while it was read")
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{"a,b\n1,\"x\"\"\"\n", "t\n\na;b\r\n1,5;31.01.2024", `[{"a":[1,{"b":null}]}]`, "{\"a\":1}\n{"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, content string) {
		for _, function := range []string{"read_csv", "read_json"} {
			f := newFixture(t, map[string]string{"f": content})
			source, err := f.bind(function, "f", "")
			if err != nil {
				f.expect("", err, "error: ")
				continue
			}
			// What inference accepts must load.
			if _, err := f.scan(source); err != nil && !strings.Contains(content, `\u`) && !strings.Contains(err.Error(), "json") {
				t.Errorf("%s: %v", function, err)
			}
		}
	})
}
