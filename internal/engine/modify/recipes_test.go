package modify_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/testkit/sqltest"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

var (
	sqlBlock = regexp.MustCompile("(?s)```sql\n(.*?)```")
	date     = regexp.MustCompile(`\d{4}-\d\d-\d\d`)
	// documentedStatement is a statement and the rows that are shown under it.
	documentedStatement = regexp.MustCompile(`(?s)(.*?);\n((?:-- [^\n]*\n)*)`)
)

func examplesOf(t *testing.T, page string) (blocks []string) {
	t.Helper()
	text, err := os.ReadFile("../../../docs/" + page)
	if err != nil {
		t.Fatal(err)
	}
	for _, block := range sqlBlock.FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, block[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("%s has no examples", page)
	}
	return blocks
}

func runExample(c *sqltest.Conn, block string) {
	for _, match := range documentedStatement.FindAllStringSubmatch(block, -1) {
		if rows := strings.TrimSpace(match[2]); rows != "" {
			// The driver hands dates over as times.
			rows = date.ReplaceAllString(strings.TrimPrefix(rows, "-- "), "${0}T00:00:00Z")
			c.Expect(match[1], strings.ReplaceAll(rows, "\n-- ", "; "))
		} else {
			c.Exec(match[1])
		}
	}
}

func TestDocumentedExamples(t *testing.T) {
	for _, page := range []string{"recipes.md", "writing.md"} {
		c := sqltest.Open(t)
		for _, block := range examplesOf(t, page) {
			runExample(c, block)
		}
	}
}

func TestErasureLeavesNoTrace(t *testing.T) {
	const name = "Zebulon"
	blocks := examplesOf(t, "recipes.md")
	deleting, erasing, _ := strings.Cut(blocks[len(blocks)-1], "REORG")
	c := sqltest.Open(t)
	runExample(c, deleting)
	if found := objectsWith(t, c.Warehouse, name); len(found) != 4 {
		t.Errorf("the data file, the change file and two commits should hold the name: %v", found)
	}
	runExample(c, "REORG"+erasing)
	if found := objectsWith(t, c.Warehouse, name); len(found) > 0 {
		t.Errorf("the name is still in %v", found)
	}
}

func objectsWith(t *testing.T, folder, text string) []string {
	t.Helper()
	return slices.DeleteFunc(filesUnder(t, folder, ""), func(path string) bool {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		found := strings.Contains(path+string(content), text) || strings.HasSuffix(path, ".parquet") && holds(decodedValues(t, path), text)
		return !found
	})
}

func holds(values []vector.Value, text string) bool {
	return slices.ContainsFunc(values, func(v vector.Value) bool { return strings.Contains(v.Text, text) || holds(v.Items, text) })
}

// decodedValues returns every value of a Parquet file.
func decodedValues(t *testing.T, path string) (values []vector.Value) {
	t.Helper()
	at, _ := objectstore.Parse(path)
	object, err := objectstore.Local{}.Stat(t.Context(), at)
	if err != nil {
		t.Fatal(err)
	}
	file, err := parquet.Open(t.Context(), objectstore.Local{}, at, object.Size)
	if err != nil {
		t.Fatal(err)
	}
	fields, err := file.Fields()
	if err == nil {
		err = file.Read(t.Context(), parquet.Columns(fields), func(batch *vector.Batch) error {
			for row := range batch.Rows {
				values = append(values, batch.Row(row)...)
			}
			return nil
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return values
}
