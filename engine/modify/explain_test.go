package modify_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

// operatorLine matches the root of a plan, an operator directly under it, or a Count Rows.
var operatorLine = regexp.MustCompile(`^(\w.*?|-> .*?| +-> Count Rows)(?:  \(estimated rows=\d+\))?(?:  \((rows=\d+) time=.*)?$`)

// expectOutline checks the top two levels of a statement's plans, with their rows if they ran.
func expectOutline(t *testing.T, c *sqltest.Conn, statement string, want ...string) {
	t.Helper()
	lines := strings.Split(c.Rows(statement), "; ")
	if strings.HasPrefix(statement, "EXPLAIN ANALYZE") {
		lines = lines[:len(lines)-1] // the summary
	}
	var got []string
	for _, line := range lines {
		if match := operatorLine.FindStringSubmatch(line); match != nil {
			got = append(got, strings.TrimSpace(match[1]+" "+match[2]))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("%s\ngot  %q\nwant %q\nin\n%s", statement, got, want, strings.Join(lines, "\n"))
	}
}

func TestExplainAnalyzeOfAMergeIsOnePlan(t *testing.T) {
	const merge = `EXPLAIN ANALYZE MERGE INTO t USING (VALUES (1, 0), (2, 5), (3, 5), (11, 5), (12, 0)) s(id, n) ON t.id = s.id
		WHEN MATCHED AND s.n = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED AND n > 0 THEN INSERT *`
	for properties, settling := range map[string][]string{
		"":                                     {"-> Rewrite Files rows=7"},
		tableProperties(withVectors):           {"-> Write Deletion Vectors rows=3"},
		tableProperties(withVectors, withFeed): {"-> Write Deletion Vectors rows=3", "-> Write Change Files rows=6"},
	} {
		c := sqltest.Open(t)
		c.Exec(`CREATE TABLE t` + properties + ` AS SELECT i AS id, 1 AS n FROM generate_series(1, 10) g(i)`)
		expectOutline(t, c, merge, append([]string{"Merge t rows=4", "-> Mark and Write Rows rows=4", "-> Count Rows rows=5"}, settling...)...)
		c.Expect(`SELECT count(*), sum(n) FROM t`, "10|22")
	}
}

func TestExplainAnalyzeOfOtherWrites(t *testing.T) {
	c := sqltest.Open(t)
	expectOutline(t, c, `EXPLAIN ANALYZE CREATE TABLE t PARTITIONED BY (p)`+tableProperties(withFeed)+
		` AS SELECT i AS id, i % 2 AS p FROM generate_series(1, 10) g(i)`, "Insert t rows=10", "-> Project rows=10")
	expectOutline(t, c, `EXPLAIN ANALYZE INSERT INTO t REPLACE WHERE id > 8 VALUES (20, 0)`,
		"Overwrite t rows=1", "-> Insert t rows=1", "-> Delete t rows=2", "-> Write Change Files rows=1")
	expectOutline(t, c, `EXPLAIN ANALYZE OPTIMIZE t`, "Optimize t rows=5", "-> Compact Files rows=5")
	expectOutline(t, c, `EXPLAIN ANALYZE DELETE FROM t WHERE p = 1`,
		"Delete t rows=4", "-> Remove Whole Files rows=4", "-> Mark Rows rows=0", "-> Rewrite Files rows=0", "-> Write Change Files rows=0")
	expectOutline(t, c, `EXPLAIN ANALYZE OPTIMIZE t ZORDER BY (id)`, "Optimize t rows=5", "-> Cluster Files rows=5")
}

func TestExplainShowsTheWriteOnTopAndWritesNothing(t *testing.T) {
	c := sqltest.Open(t)
	csv := "'" + t.TempDir() + "/t.csv'"
	c.Exec(`CREATE TABLE t AS SELECT 1 AS id, 1 AS n`, `INSERT INTO t VALUES (2, 2)`, `COPY t TO `+csv)
	files := filesUnder(t, c.Warehouse, "")
	for statement, want := range map[string][]string{
		`INSERT INTO t SELECT id + 1, n FROM t`:                         {"Insert t", "-> Project"},
		`CREATE TABLE u AS SELECT id + 1 AS id FROM t`:                  {"Insert u", "-> Project"},
		`COPY t FROM ` + csv:                                            {"Insert t", "-> Project"},
		`INSERT OVERWRITE t VALUES (3, 3)`:                              {"Overwrite t", "-> Insert t"},
		`INSERT INTO t VALUES (3, 3) ON CONFLICT (id) DO NOTHING`:       {"Merge t", "-> Write Rows", "-> Count Rows"},
		`UPDATE t SET n = 0`:                                            {"Update t", "-> Mark and Write Rows", "-> Rewrite Files"},
		`DELETE FROM t WHERE n = 1`:                                     {"Delete t", "-> Remove Whole Files", "-> Mark Rows", "-> Rewrite Files"},
		`MERGE INTO t USING t s ON t.id = s.n WHEN MATCHED THEN DELETE`: {"Merge t", "-> Mark Rows", "-> Count Rows", "-> Rewrite Files"},
		`OPTIMIZE t`:                   {"Optimize t", "-> Compact Files"},
		`OPTIMIZE t ZORDER BY (id, n)`: {"Optimize t", "-> Cluster Files"},
	} {
		expectOutline(t, c, "EXPLAIN "+statement, want...)
	}
	if after := filesUnder(t, c.Warehouse, ""); !slices.Equal(after, files) {
		t.Errorf("files were %v, and are %v", files, after)
	}
}
