package reference

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

var update = flag.Bool("update", false, "rewrite the page")

const page = "../../docs/functions.md"

const introduction = `# Functions and operators

` + "```sql" + `
SELECT upper(product) AS product, date_part('month', day) AS month FROM sales WHERE id = 3;
-- product | month
-----------+------
-- MUG     | 2
` + "```" + `

A name that PostgreSQL has behaves as it does there, and any other as in Spark, within
the limits in [dialect.md](dialect.md). Arguments in brackets are optional. An argument
may be of any type that converts implicitly: a smaller integer, or a date for a timestamp.
To run an example, put SELECT before it. Semicolons part the rows of its result.

The function registry generates this page: ` + "`go test ./tests/reference -update`.\n"

var shortNames = strings.NewReplacer(
	"timestamp with time zone", "timestamptz", " without time zone", "", " precision", "")

// entry gathers the signatures that have one name within a topic.
type entry struct {
	name      string
	docs      []string
	functions []*expr.Function
}

func entries(topic expr.Topic) (all []*entry) {
	for _, f := range topic.Functions {
		at := slices.IndexFunc(all, func(e *entry) bool { return e.name == f.Name })
		if at < 0 {
			at = len(all)
			all = append(all, &entry{name: f.Name})
		}
		e := all[at]
		e.functions = append(e.functions, f)
		if f.Doc != "" && !slices.Contains(e.docs, f.Doc) {
			e.docs = append(e.docs, f.Doc)
		}
	}
	slices.SortFunc(all, func(a, b *entry) int { return strings.Compare(a.name, b.name) })
	return all
}

// shortens reports whether short is long without its last parameters.
func shortens(short, long *expr.Function) bool {
	n := len(short.Params)
	return !expr.IsOperator(long.Name) && n < len(long.Params) && short.Result == long.Result && slices.Equal(short.Params, long.Params[:n])
}

func (e *entry) signatures() (written []string) {
	for _, f := range e.functions {
		if !slices.ContainsFunc(e.functions, func(long *expr.Function) bool { return shortens(f, long) }) {
			written = append(written, e.signature(f))
		}
	}
	return slices.Compact(written)
}

func (e *entry) signature(f *expr.Function) string {
	if f.Kind != expr.ScalarFunction {
		return "`(" + f.Arguments + ")`"
	}
	var params, closing string
	for i, t := range f.Params {
		if slices.ContainsFunc(e.functions, func(short *expr.Function) bool { return len(short.Params) == i && shortens(short, f) }) {
			params += "["
			closing += "]"
		}
		if i > 0 {
			params += ", "
		}
		params += typeName(t)
	}
	if f.Variadic {
		params += "…"
	}
	result := typeName(f.Result)
	if f.ReturnsSet() {
		result = "setof " + result
	}
	return fmt.Sprintf("`(%s%s) → %s`", params, closing, result)
}

func typeName(t *vector.Type) string {
	if t == nil {
		return "any"
	}
	return expr.TypeName(t)
}

// meaning is the description and the examples, which it runs.
func (e *entry) meaning(t *testing.T, session *engine.Session) string {
	lines := []string{shortNames.Replace(strings.Join(e.docs, " "))}
	for _, f := range e.functions {
		if f.Example == "" {
			continue
		}
		rows, err := rowsOf(t, session, "SELECT "+f.Example)
		if err != nil {
			t.Errorf("%s: %v", f.Example, err)
		}
		lines = append(lines, fmt.Sprintf("`%s` → `%s`", f.Example, rows))
	}
	return strings.Join(slices.Compact(lines), "<br>")
}

func render(t *testing.T, functions *expr.Registry) string {
	session := sessionWith(t, functions)
	var b strings.Builder
	b.WriteString(introduction)
	for _, topic := range functions.Topics() {
		fmt.Fprintf(&b, "\n## %s\n\n| Name | Arguments | Meaning |\n|---|---|---|\n", topic.Title)
		for _, e := range entries(topic) {
			if e.docs == nil {
				t.Errorf("%s has no description under %s", e.name, topic.Title)
			}
			arguments := shortNames.Replace(strings.Join(e.signatures(), "<br>"))
			fmt.Fprintf(&b, "| `%s` | %s | %s |\n", inCell(e.name), inCell(arguments), inCell(e.meaning(t, session)))
		}
	}
	return b.String()
}

func inCell(text string) string { return strings.ReplaceAll(text, "|", `\|`) }

func TestPageIsCurrent(t *testing.T) {
	want := render(t, engine.Functions())
	if *update {
		if err := os.WriteFile(page, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := os.ReadFile(page); err != nil || string(got) != want {
		t.Errorf("%s is out of date (%v); run go test ./tests/reference -update", page, err)
	}
}
