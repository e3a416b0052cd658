package reference

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

const root = "../.."

var (
	sqlBlock = regexp.MustCompile("(?s)```sql\n(.*?)```")
	date     = regexp.MustCompile(`\d{4}-\d\d-\d\d`)
	// documentedStatement is a statement, any remark beside it, and the rows that are shown under it.
	documentedStatement = regexp.MustCompile(`(?s)(.*?)(?:;(?: +--[^\n]*)?\n|\z)((?:-- [^\n]*\n)*)`)
)

// premises are the scripts that make what a page's examples take for granted.
// Each example of such a page starts afresh. Those of other pages build on each other.
var premises = map[string]string{
	"README.md":           "examples/sample.sql",
	"docs/files.md":       "tests/reference/testdata/files.sql",
	"docs/maintenance.md": "tests/reference/testdata/maintenance.sql",
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(path.Join(root, file))
	check(t, err)
	return string(content)
}

func examplesOf(t *testing.T, page string) (blocks []string) {
	t.Helper()
	for _, block := range sqlBlock.FindAllStringSubmatch(read(t, page), -1) {
		blocks = append(blocks, block[1])
	}
	return blocks
}

// runExample stands a local folder in for s3://bucket, and only parses what names another bucket.
func runExample(t *testing.T, c *sqltest.Conn, block string) {
	t.Helper()
	for _, match := range documentedStatement.FindAllStringSubmatch(block, -1) {
		statement, rows := strings.ReplaceAll(match[1], "s3://bucket/", "./bucket/"), strings.TrimSpace(match[2])
		switch {
		case strings.TrimSpace(statement) == "":
		case strings.Contains(block, "s3://") && !strings.Contains(block, "s3://bucket/"):
			_, err := sql.Parse(statement)
			check(t, err)
		case rows != "":
			// The driver hands dates over as times.
			rows = date.ReplaceAllString(strings.TrimPrefix(rows, "-- "), "${0}T00:00:00Z")
			c.Expect(statement, strings.ReplaceAll(rows, "\n-- ", "; "))
		default:
			c.Exec(statement)
		}
	}
}

// backdate puts the commits of each table an hour apart, in the morning that the examples travel to.
func backdate(t *testing.T, warehouse string) {
	t.Helper()
	logs, err := filepath.Glob(filepath.Join(warehouse, "*", "_delta_log"))
	check(t, err)
	for _, log := range logs {
		commits, err := filepath.Glob(filepath.Join(log, "*.json"))
		check(t, err)
		for version, commit := range commits {
			at := time.Date(2024, 5, 1, 8+version, 0, 0, 0, time.UTC)
			check(t, os.Chtimes(commit, at, at))
		}
	}
}

func TestDocumentedExamples(t *testing.T) {
	pages, err := fs.Glob(os.DirFS(root), "docs/*.md")
	check(t, err)
	if len(pages) == 0 {
		t.Fatal("there are no pages")
	}
	for _, page := range append(pages, "README.md") {
		t.Run(page, func(t *testing.T) {
			blocks := examplesOf(t, page)
			premise := ""
			if script := premises[page]; script != "" {
				premise = read(t, script)
			}
			var c *sqltest.Conn
			for _, block := range blocks {
				if c == nil || premise != "" {
					t.Chdir(t.TempDir())
					c = sqltest.Open(t)
					runExample(t, c, premise)
					backdate(t, c.Warehouse)
				}
				runExample(t, c, block)
			}
		})
	}
}
