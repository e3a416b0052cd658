package files

import "testing"

func TestStreamingSinkGivesOnlyCommittedFiles(t *testing.T) {
	added := func(path string) string { return "\n" + `{"path":"s3a://other/out/` + path + `","action":"add"}` }
	f := newFixture(t, map[string]string{
		"all/out/_spark_metadata/0":         "v1" + added("k=a/expired.json"),
		"all/out/_spark_metadata/1.compact": "v1" + added("k=a/1.json"),
		"all/out/_spark_metadata/2":         "v1" + added("k=b%252F%20c/2.json"),
		"all/out/_spark_metadata/.3.tmp":    "v1" + added("k=a/failed.json"),
		"all/out/k=a/1.json":                `{"n":1}`,
		"all/out/k=a/2.json":                `{"n":9}`,
		"all/out/k=a/failed.json":           `{"n":9}`,
		"all/out/k=b%2F c/2.json":           `{"n":2}`,
		"flat/_spark_metadata/0":            "v1" + added("1.json"),
		"flat/1.json":                       `{"n":1}`,
		"flat/2.json":                       `{"n":9}`,
		"gap/_spark_metadata/1":             "v1",
		"lost/_spark_metadata/0":            "v1" + added("1.json"),
		"cut/_spark_metadata/0":             "v1\n{\"path",
	})
	const both = "n bigint|k text / 1|a / 2|b/ c"
	for path, want := range map[string]string{
		"all": both, "all/out": both, "all/out/*/*.json": both,
		"all/out/k=a": "n bigint / 1", "flat/*.json": "n bigint / 1", "flat/2.json": "n bigint / 9",
		"gap": "error: lacks batch 0", "lost": "error: not in its folder", "cut": "error: is damaged",
	} {
		got, err := f.read("read_json", path, "")
		f.expect(got, err, want)
	}
	fields := f.fields("n int")
	f.expect("", f.export("flat/", "append", fields, f.batch(fields), nil), "error: streaming query")
}
