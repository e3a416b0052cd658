package files

import (
	"strings"
	"testing"
)

func TestNumbersNeedProof(t *testing.T) {
	const option = "decimal_separator"
	runReadCases(t, "read_csv", []readCase{
		{"points beside decimal commas", "a;b\n1,5;12.000\n", "", "a numeric(18,1)|b text / 1.5|12.000", option},
		{"three decimals beside decimal commas", "a;b\n1,5;1,250\n", "", "a numeric(18,1)|b numeric(18,3) / 1.5|1.250", ""},
		{"points among decimal commas", "n;a\n1;1,5\n2;1.250\n", "", "n bigint|a text / 1|1,5 / 2|1.250", option},
		{"lists beside money", "a,b\n\"1,001.5\",\"101,102\"\n", "", "a numeric(18,1)|b text / 1001.5|101,102", option},
		{"a stray decimal comma", "a,b\n1,12.345\n2,\"7,5\"\n", "", "a bigint|b text / 1|12.345 / 2|7,5", option},
		{"lists between tabs", "a\tb\n8,10\t1.250\n", "", "a text|b numeric(18,3) / 8,10|1.250", option},
		{"addresses", "n;ip\n1.000,5;192.168.100.200\n", "", "n numeric(18,1)|ip text / 1000.5|192.168.100.200", option},
		{"telephones", "n,phone\n1,555 123 456\n", "", "n bigint|phone text / 1|555 123 456", "types"},
	})
}

func TestNoRowIsLostInSilence(t *testing.T) {
	runReadCases(t, "read_csv", []readCase{
		{"text above text", "Ada,x\nBob,y\n", "", "Ada text|x text / Bob|y", "read as a header"},
		{"a code above numbers", "Ada,A1\nBob,17\n", "", "Ada text|A1 bigint / Bob|17", "read as a header"},
		{"a number above text", "1,Ada\nA2,Bob\n", "", "column1 text|column2 text / 1|Ada / A2|Bob", "read as data"},
		{"whole numbers above decimals", "x,1,2\ny,1.5,2.5\n", "all_text", "column1 text|column2 text|column3 text / x|1|2 / y|1.5|2.5", "read as data"},
		{"years above counts", "land,2020,2021\nNO,15,25\n", "", "land text|2020 bigint|2021 bigint / NO|15|25", "read as a header"},
		{"nameless last column", "a,\n1,x\n", "all_text", "a text|column2 text / 1|x", ""},
		{"remarks without a header", "# note\n1,2\n", "", "column1 bigint|column2 bigint / 1|2", "1 line with a leading #"},
		{"remarks beside rows that begin alike", "# hues\nhex,n\n#fff,1\n# dark\n#000,2\n", "", "hex text|n bigint / #fff|1 / #000|2", "1 line with a leading #"},
		{"remarks with delimiters", "# a, b\nx,y\nu,v\n# c, d\n", "", "x text|y text / u|v", "1 line with a leading #"},
		{"a header that begins with #", "#,n\n1,2\n", "", "# bigint|n bigint / 1|2", ""},
		{"an unannounced remark", "a,b\n1,2\n# later\n", "", "error: line 3", ""},
		{"only comments", "%a\n%b", "comment '%'", "error: holds no data", ""},
		{"stray quotes between tabs", "n\ts\n1\t\"a\n2\tb\"\n", "", "n bigint|s text / 1|\"a / 2|b\"", "ordinary characters"},
		{"declared quotes between tabs", "n\ts\n1\t\"a\n2\tb\"\n", `quote '"'`, "n bigint|s text / 1|a\n2\tb", ""},
		{"a quoted line break between tabs", "n\ts\n1\t\"a\nb\"\n", "", "n bigint|s text / 1|a\nb", ""},
		{"late stray quotes", "n\ts\n" + strings.Repeat("0\tx\n", 500) + "1\t\"a\n2\tb\"\n", "", "error: line 502, column 2 (\"s\"): the quotes enclose", ""},
	})
}

func TestCommentsWhereverChunksEnd(t *testing.T) {
	const content = "#,\"open\r\nn,s\r\n" + "1,\"x\n#kept\"\r\n# 5\" nail,\"\r\n2,#\r\n" + "#\"\n3,z\n#end"
	for size := 1; size < len(content); size++ {
		f := newFixture(t, map[string]string{"f": content})
		f.env.chunkSize = size
		got, err := f.read("read_csv", "f", "header, delimiter ',', comment '#'")
		f.expect(got, err, "n bigint|s text / 1|x\n#kept / 2|# / 3|z")
	}
}

func TestJSONArraysWhereverChunksEnd(t *testing.T) {
	const content = "[{\"a\":1},{\"a\":2}]\n[]\n[{\"a\":3}]\n"
	for size := 1; size < len(content); size++ {
		f := newFixture(t, map[string]string{"f": content})
		f.env.chunkSize = size
		got, err := f.read("read_json", "f", "")
		f.expect(got, err, "a bigint / 1 / 2 / 3")
	}
}
