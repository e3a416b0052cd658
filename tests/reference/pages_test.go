package reference

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// root is absolute, because the examples run in folders of their own.
var root, _ = filepath.Abs("../..")

var (
	fenced = regexp.MustCompile("(?ms)(?:^<!-- needs [^\n]+; tested in (\\S+) -->\n)?^ *```(\\w*)\n(.*?)^ *```$")
	link   = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	title  = regexp.MustCompile(`(?m)^#+ (.+)$`)
	// notInAnchor is what a heading loses on its way into a link.
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
)

// block is a fenced piece of a page.
type block struct {
	language, text string
	// line is the number of the text's first line.
	line int
	// testedIn names the test that stands in for a block that cannot be run.
	testedIn string
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(root, file))
	check(t, err)
	return string(content)
}

func pages(t *testing.T) []string {
	t.Helper()
	found, err := fs.Glob(os.DirFS(root), "docs/*.md")
	check(t, err)
	if len(found) == 0 {
		t.Fatal("there are no pages")
	}
	return append(found, "README.md")
}

func blocksOf(t *testing.T, page string) (blocks []block) {
	t.Helper()
	content := read(t, page)
	for _, at := range fenced.FindAllStringSubmatchIndex(content, -1) {
		b := block{language: content[at[4]:at[5]], text: content[at[6]:at[7]], line: 1 + strings.Count(content[:at[6]], "\n")}
		if at[2] >= 0 {
			b.testedIn = content[at[2]:at[3]]
		}
		blocks = append(blocks, b)
	}
	prose := fenced.ReplaceAllString(content, "")
	if isManual(page) && (strings.Contains(prose, "```") || strings.Contains(prose, "\n\n    ")) {
		t.Errorf("%s has code outside a plain fence, where no test finds it", page)
	}
	return blocks
}

// isManual leaves out the pages whose commands are the tests and benchmarks themselves.
func isManual(page string) bool {
	return page != "docs/architecture.md" && page != "docs/performance.md"
}

func unindented(code string) string { return strings.ReplaceAll(code, "\t", "") }

func TestEveryBlockIsRun(t *testing.T) {
	goExamples := unindented(read(t, "example_test.go"))
	for _, page := range pages(t) {
		for _, b := range blocksOf(t, page) {
			switch {
			case b.testedIn != "":
				if _, err := os.Stat(filepath.Join(root, b.testedIn)); err != nil {
					t.Errorf("%s:%d: %v", page, b.line, err)
				}
			case b.language == "go" && isManual(page):
				if !strings.Contains(goExamples, unindented(b.text)) {
					t.Errorf("%s:%d: this is no excerpt of example_test.go", page, b.line)
				}
			case b.language == "sql", b.language == "sh", b.language == "ebnf", !isManual(page):
			default:
				t.Errorf("%s:%d: nothing runs a block of %q", page, b.line, b.language)
			}
		}
	}
}

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(fenced.ReplaceAllString(read(t, page), ""), -1) {
			target, anchor := page, match[2]
			if match[1] != "" {
				target = filepath.Join(filepath.Dir(page), match[1])
			}
			_, err := os.Stat(filepath.Join(root, target))
			if err != nil || anchor != "" && !hasHeading(read(t, target), anchor) {
				t.Errorf("%s: %s leads nowhere", page, match[0])
			}
		}
	}
}

func hasHeading(content, anchor string) bool {
	for _, heading := range title.FindAllStringSubmatch(content, -1) {
		if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
