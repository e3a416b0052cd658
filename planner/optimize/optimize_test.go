package optimize_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/planner/optimize"
	"github.com/deltasql/deltasql/planner/plan"
)

var update = flag.Bool("update", false, "rewrite the plans in testdata")

const divider = "\n----\n"

// eachGoldenFile gives a file's cases, which are a query, the divider and its plan.
func eachGoldenFile(t *testing.T, test func(t *testing.T, path string, cases []string)) {
	paths, err := filepath.Glob("testdata/*.plans")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no golden files: %v", err)
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, path, strings.Split(strings.TrimSpace(string(content)), "\n\n")) })
	}
}

func TestGoldenPlans(t *testing.T) {
	eachGoldenFile(t, func(t *testing.T, path string, cases []string) {
		for i, want := range cases {
			query, _, _ := strings.Cut(want, divider)
			cases[i] = query + divider + strings.TrimSpace(outline(optimized(t, query), ""))
			if cases[i] != want && !*update {
				t.Errorf("got\n%s\nwant\n%s", cases[i], want)
			}
		}
		if *update {
			if err := os.WriteFile(path, []byte(strings.Join(cases, "\n\n")+"\n"), 0o666); err != nil {
				t.Fatal(err)
			}
		}
	})
}

func TestPlansRunWithAnyPassOff(t *testing.T) {
	choices := append(slices.Collect(slices.Chunk(optimize.Passes(), 1)), optimize.Passes())
	eachGoldenFile(t, func(t *testing.T, _ string, cases []string) {
		for _, c := range cases {
			query, _, _ := strings.Cut(c, divider)
			want := bind(t, query).Root.Columns()
			for _, disabled := range choices {
				root := optimized(t, query, disabled...)
				if got := root.Columns(); !slices.EqualFunc(got, want, func(a, b plan.Column) bool { return a.ID == b.ID }) {
					t.Errorf("%s\nwithout %v yields %v, want %v", query, disabled, got, want)
				}
				plan.Walk(root, func(node plan.Node) bool {
					if join, ok := node.(*plan.Join); ok && join.Dependent {
						t.Errorf("%s\nwithout %v keeps a dependent join", query, disabled)
					}
					return true
				})
			}
		}
	})
}

// chain joins tables that FROM lists far from their partners.
func chain(tables int) string {
	var from, where []string
	for i := range tables {
		from = append(from, fmt.Sprintf("buyer t%d", i*7%tables))
		where = append(where, fmt.Sprintf("t%d.b_age = t%d.b_id", i, i+1))
	}
	return "SELECT 1 FROM " + strings.Join(from, ", ") + " WHERE " + strings.Join(where[:tables-1], " AND ")
}

func TestLargeJoinsHaveNoProducts(t *testing.T) {
	for _, tables := range []int{12, 13, 64} {
		joins := 0
		plan.Walk(optimized(t, chain(tables)), func(node plan.Node) bool {
			if join, ok := node.(*plan.Join); ok && len(join.Keys) == 1 {
				joins++
			}
			return true
		})
		if joins != tables-1 {
			t.Errorf("%d tables have %d joins with a key", tables, joins)
		}
	}
}

func TestNestedProjectionsDoNotMultiplyAPredicate(t *testing.T) {
	const levels = 12
	nest := func(innermost string) string {
		return strings.Repeat("(SELECT x + x - x AS x FROM ", levels) + innermost + strings.Repeat(") q", levels)
	}
	for _, query := range []string{
		"SELECT x FROM " + nest("(SELECT b_id AS x FROM buyer) q") + " WHERE x = 1",
		"SELECT 1 FROM sale WHERE s_day IN (SELECT x FROM " + nest("(SELECT b_id + s_price AS x FROM buyer) q") + ")",
	} {
		if size := len(outline(optimized(t, query), "")); size > 100*len(query) {
			t.Errorf("%s\nhas a plan of %d bytes", query, size)
		}
	}
}

func benchmarkOptimize(b *testing.B, text string) {
	for b.Loop() {
		b.StopTimer()
		query := bind(b, text)
		b.StartTimer()
		if err := optimize.Optimize(query, optimize.Options{}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkPointQuery(b *testing.B) {
	benchmarkOptimize(b, "SELECT b_age FROM buyer WHERE b_id = 7")
}
func Benchmark64Tables(b *testing.B) { benchmarkOptimize(b, chain(64)) }
