//go:build unix

package differential

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

type rule struct{ kind, text string }

type grammar struct {
	// leaves have no placeholders, and branches do. Neither can fail.
	leaves, branches map[string][]string
	// tops are the rules that a query is made to exercise, each in turn.
	tops []rule
	// source is the text of all rules.
	source string
}

var placeholder = regexp.MustCompile(`\{(?:([a-z]):)?([a-z_]+)\}`)

func loadGrammar(t *testing.T) *grammar {
	files, err := filepath.Glob("testdata/*.grammar")
	check(t, err)
	g := &grammar{leaves: map[string][]string{}, branches: map[string][]string{}}
	for _, file := range files {
		content, err := os.ReadFile(file)
		check(t, err)
		g.source += string(content)
	}
	for line := range strings.Lines(g.source) {
		kind, alternatives, _ := strings.Cut(strings.TrimSpace(line), " ")
		if kind == "" || kind == "#" {
			continue
		}
		for text := range strings.SplitSeq(strings.TrimSpace(alternatives), " ¦ ") {
			g.add(kind, text)
		}
	}
	return g
}

func (g *grammar) add(kind, text string) {
	kind, fallible := strings.CutSuffix(kind, "!")
	switch {
	case fallible:
		g.tops = append(g.tops, rule{kind, text})
	case placeholder.MatchString(text):
		g.tops = append(g.tops, rule{kind, text})
		g.branches[kind] = append(g.branches[kind], text)
	default:
		g.leaves[kind] = append(g.leaves[kind], text)
	}
}

type generator struct {
	*grammar
	random *rand.Rand
}

func pick[T any](g *generator, choices []T) T { return choices[g.random.IntN(len(choices))] }

// expand fills in the placeholders of a rule, whose columns are of the table alias.
func (g *generator) expand(text, alias string, depth int) string {
	return placeholder.ReplaceAllStringFunc(strings.ReplaceAll(text, "x.", alias+"."), func(written string) string {
		parts := placeholder.FindStringSubmatch(written)
		owner, kind := alias, parts[2]
		if parts[1] != "" {
			owner = parts[1]
		}
		leaves, branches := g.leaves[kind], g.branches[kind]
		if len(branches) == 0 || len(leaves) > 0 && (depth <= 0 || g.random.IntN(3) > 0) {
			return g.expand(pick(g, leaves), owner, 0)
		}
		expanded := g.expand(pick(g, branches), owner, depth-1)
		if len(leaves) == 0 {
			return expanded
		}
		return "(" + expanded + ")"
	})
}

// query exercises the rules in turn.
func (g *generator) query(n int) string {
	top := g.tops[n%len(g.tops)]
	written := g.expand(top.text, "x", 2)
	rows := pick(g, []string{"", "", fmt.Sprint(" WHERE x.id = ", g.random.IntN(wideRows)), fmt.Sprint(" WHERE x.id % 13 = ", g.random.IntN(13))})
	switch {
	case top.kind == "query":
		return written
	case top.kind == "rows":
		return fmt.Sprintf("SELECT x.id, g::text FROM wide x, %s g%s", written, rows)
	case top.kind == "bool" && g.random.IntN(3) == 0:
		return fmt.Sprintf("SELECT x.id FROM wide x WHERE %s(%s)", pick(g, []string{"", "NOT "}), written)
	case slices.Contains(valueKinds, top.kind):
		return fmt.Sprintf("SELECT x.id, (%s)::text FROM wide x%s", written, rows)
	}
	return g.expand("{query}", "x", 2)
}

var valueKinds = strings.Fields("bool int bigint numeric real double text bytea date time timestamp timestamptz interval uuid json jsonb ints texts any")

const wideRows = 40

// tables gives the statements that fill each table with the grammar's literals.
func (g *generator) tables() (statements []string) {
	columns := [][3]string{
		{"b", "boolean", "bool"}, {"k", "integer", "small"}, {"h", "smallint", "smallint"}, {"i", "integer", "int"}, {"l", "bigint", "bigint"},
		{"n", "numeric(12,3)", "numeric"}, {"w", "numeric(30,6)", "wide"}, {"r", "real", "real"}, {"f", "double precision", "double"},
		{"s", "text", "text"}, {"c", "varchar(8)", "word"}, {"y", "bytea", "bytea"}, {"d", "date", "date"}, {"t", "time", "time"},
		{"ts", "timestamp", "timestamp"}, {"tz", "timestamptz", "timestamptz"}, {"u", "uuid", "uuid"}, {"j", "jsonb", "jsonb"},
		{"ai", "integer[]", "ints"}, {"at", "text[]", "texts"},
	}
	statements = []string{"CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad')", "CREATE TABLE hashed (k integer) PARTITION BY HASH (k)"}
	definitions := []string{"id integer"}
	for _, column := range columns {
		definitions = append(definitions, column[0]+" "+column[1])
	}
	for _, table := range []struct {
		name string
		rows int
	}{{"wide", wideRows}, {"other", 17}, {"tiny", 3}, {"nothing_", 0}} {
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s (%s)", table.name, strings.Join(definitions, ", ")))
		var rows []string
		for id := range table.rows {
			values := []string{fmt.Sprint(id)}
			for _, column := range columns {
				values = append(values, g.literal(column[2]))
			}
			rows = append(rows, "("+strings.Join(values, ", ")+")")
		}
		for chunk := range slices.Chunk(rows, 25) {
			statements = append(statements, fmt.Sprintf("INSERT INTO %s VALUES %s", table.name, strings.Join(chunk, ", ")))
		}
	}
	return statements
}

func (g *generator) literal(kind string) string {
	if g.random.IntN(7) == 0 {
		return "NULL"
	}
	return pick(g, slices.DeleteFunc(slices.Clone(g.leaves[kind]), func(leaf string) bool { return strings.Contains(leaf, "x.") }))
}
