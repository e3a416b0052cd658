package planner_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/builtin"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/sql"
)

const tableOID, viewOID = 100, 200

// fixture resolves the table t and views, given by their text.
type fixture struct {
	views map[string]string
	asOf  *planner.AsOf
}

func (f *fixture) Table(_ context.Context, name sql.TableName, asOf *planner.AsOf) (*planner.Table, error) {
	f.asOf = asOf
	if definition, ok := f.views[name.Name]; ok {
		query, err := sql.ParseQuery(definition)
		return &planner.Table{Name: name.Name, OID: viewOID, View: &planner.View{Query: query}}, err
	}
	return &planner.Table{Name: "t", OID: tableOID, Source: fields{
		{Name: "n", Type: vector.Int32Type}, {Name: "s", Type: vector.StringType}, {Name: "day", Type: vector.DateType},
	}}, nil
}

// fields is a source that is bound and never read.
type fields []vector.Field

func (f fields) Fields() []vector.Field { return f }
func (fields) EstimatedRows() int64     { return 0 }

func (*fixture) TableFunction(context.Context, *planner.TableCall) (*planner.Table, error) {
	return nil, nil
}

func (*fixture) Statement(context.Context, sql.Statement) (*planner.Table, error) {
	return nil, sqlerr.Unsupported("a statement in FROM")
}

var functions = builtin.NewRegistry()

func (f *fixture) binder(t *testing.T, params ...vector.Value) *planner.Binder {
	return planner.New(t.Context(), planner.Options{Resolver: f, Functions: functions, Env: &expr.Env{Params: params}})
}

func parse(t *testing.T, query string) *sql.Query {
	t.Helper()
	parsed, err := sql.ParseQuery(query)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func bind(t *testing.T, b *planner.Binder, query string) *planner.Result {
	t.Helper()
	result, err := b.Query(parse(t, query))
	if err != nil {
		t.Fatalf("%.100s: %v", query, err)
	}
	return result
}

func TestParametersTakeTheirTypesFromTheirContext(t *testing.T) {
	for query, want := range map[string]string{
		"SELECT $1":                                          "[text]",
		"SELECT $2::date":                                    "[text date]",
		"SELECT 1 FROM t WHERE n = $1 AND $2":                "[integer boolean]",
		"SELECT 1 FROM t WHERE $1 IS NULL OR day > $1":       "[date]",
		"SELECT 1 FROM t WHERE n = ANY ($1) AND s LIKE $2":   "[integer[] text]",
		"SELECT 1 FROM t WHERE day BETWEEN $1 AND $2":        "[date date]",
		"SELECT 1 FROM t WHERE $1 IN (SELECT n FROM t)":      "[integer]",
		"SELECT 1 FROM t LIMIT $1 OFFSET $2":                 "[bigint bigint]",
		"SELECT $1 UNION SELECT day FROM t":                  "[date]",
		"SELECT $1 FROM t WHERE n = $1":                      "[integer]",
		"VALUES ($1), (1)":                                   "[integer]",
		"SELECT n + $1, count(*) FROM t GROUP BY n + $1":     "[integer]",
		"SELECT sum(n) OVER (ROWS $1 PRECEDING) FROM t":      "[bigint]",
		"SELECT 1 FROM t VERSION AS OF $1":                   "[bigint]",
		"SELECT CASE WHEN $1 THEN $2 ELSE n END FROM t":      "[boolean integer]",
		"SELECT 1 FROM t WHERE (n, day) IN (($1, $2))":       "[integer date]",
		"SELECT 1 FROM t WHERE s = $1 OR $2 IS NULL":         "[text text]",
		"SELECT 1 FROM t, generate_series(n, $1) WHERE true": "[integer]",
	} {
		b := new(fixture).binder(t)
		result := bind(t, b, query)
		if got := fmt.Sprint(b.ParamTypes()); got != want {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
		if expr.IsUntyped(result.Columns[0].Ref()) {
			t.Errorf("%s: the result has no type", query)
		}
	}
}

func TestAVersionMayBeAParameter(t *testing.T) {
	f := &fixture{}
	bind(t, f.binder(t, vector.Int64Value(7)), "SELECT 1 FROM t VERSION AS OF $1")
	if f.asOf == nil || *f.asOf.Version != 7 {
		t.Errorf("got %+v, want version 7", f.asOf)
	}
}

func TestResultColumnsRememberTheirOrigin(t *testing.T) {
	f := &fixture{views: map[string]string{"v": "SELECT 1, s FROM t"}}
	result := bind(t, f.binder(t), "WITH w AS (SELECT day AS d FROM t) SELECT d, x.n, x.n + 1, v.s FROM w, (TABLE t) x, v ORDER BY 1")
	want := []planner.Origin{{TableOID: tableOID, Number: 3}, {TableOID: tableOID, Number: 1}, {}, {TableOID: viewOID, Number: 2}}
	for i, c := range result.Columns {
		if c.Origin != want[i] {
			t.Errorf("column %d: got %v, want %v", i+1, c.Origin, want[i])
		}
	}
}

func TestViewsThatCannotBeExpandedAreRefused(t *testing.T) {
	f := &fixture{views: map[string]string{"a": "TABLE b", "b": "TABLE a", "stale": "SELECT 1, 2, 3, dropped FROM t", "v0": "SELECT 1"}}
	for i := range 40 {
		f.views[fmt.Sprint("v", i+1)] = fmt.Sprintf("SELECT 1 FROM v%d x, v%d y", i, i)
	}
	for view, want := range map[string]sqlerr.Code{"a": sqlerr.InvalidObjectDefinition, "stale": sqlerr.UndefinedColumn, "v40": sqlerr.StatementTooComplex} {
		_, err := f.binder(t).Query(parse(t, "TABLE "+view))
		if !sqlerr.Is(err, want) || sqlerr.From(err).Position != len("TABLE ")+1 {
			t.Errorf("%s: got %#v, want %s at the view's name", view, err, want)
		}
	}
}

func TestACTEIsSharedOnlyWhenItMustBe(t *testing.T) {
	for query, want := range map[string]bool{
		"WITH w AS (TABLE t) TABLE w":                       false,
		"WITH w AS (TABLE t), unused AS (TABLE w) TABLE w":  false,
		"WITH w AS (TABLE t) TABLE w UNION ALL TABLE w":     true,
		"WITH w AS MATERIALIZED (TABLE t) TABLE w":          true,
		"WITH w AS (SELECT random()) TABLE w":               true,
		"WITH w AS (TABLE t), v AS (TABLE w) SELECT FROM v": false,
	} {
		if _, shared := bind(t, new(fixture).binder(t), query).Root.(*plan.With); shared != want {
			t.Errorf("%s: shared is %v", query, shared)
		}
	}
}

func repeated(count int, format, separator string) string {
	parts := make([]string, count)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(parts, separator)
}

func TestLargeStatementsBind(t *testing.T) {
	for query, want := range map[string]int{
		"SELECT 1 FROM t WHERE n IN (" + repeated(100_000, "%d", ",") + ")":                        1,
		"VALUES " + repeated(100_000, "(%d, 'a')", ","):                                            2,
		"SELECT 1 FROM t WHERE " + repeated(10_000, "n = %d", " OR "):                              1,
		"SELECT " + repeated(2000, "sum(n + %d)", ",") + " FROM t":                                 2000,
		"SELECT " + repeated(2000, "n + %d", ",") + " FROM t GROUP BY ALL":                         2000,
		"SELECT CASE n " + repeated(10_000, "WHEN %d THEN s", " ") + " END FROM t":                 1,
		"SELECT 1 FROM " + repeated(200, "t t%d", ","):                                             1,
		repeated(2000, "SELECT %d", " UNION "):                                                     1,
		"SELECT " + strings.Repeat("(SELECT max(n) + ", 40) + "1" + strings.Repeat(" FROM t)", 40): 1,
	} {
		if got := len(bind(t, new(fixture).binder(t), query).Columns); got != want {
			t.Errorf("%.60s: got %d columns, want %d", query, got, want)
		}
	}
}

func TestStoredExpressionsMeanWhatSparkMeans(t *testing.T) {
	for written, want := range map[string]string{
		"7 / 2":                      "3.5",
		"7 DIV 2":                    "3",
		"CAST(-2.7 AS INT)":          "-2",
		"array(10, 20)[1]":           "20",
		"concat('a', 1, 2)":          "a12",
		"concat('a', NULL) <=> NULL": "t",
		"log(1)":                     "0",
	} {
		parsed, err := sql.ParseSparkExpr(written)
		if err != nil {
			t.Fatal(err)
		}
		bound, err := new(fixture).binder(t).SparkExpr(planner.NewRelation(plan.SingleRow(), "", nil), parsed)
		if err != nil {
			t.Fatalf("%s: %v", written, err)
		}
		if value, err := expr.Evaluate(&expr.Env{}, bound); err != nil || text.Format(value, text.Options{}) != want {
			t.Errorf("%s: got %s (%v), want %s", written, text.Format(value, text.Options{}), err, want)
		}
	}
}

func TestATrialLeavesParametersUntyped(t *testing.T) {
	b := new(fixture).binder(t)
	bind(t, b.Scratch(), "SELECT $1")
	if _, err := b.QueryInto(parse(t, "SELECT $1"), []planner.Target{{Name: "day", Type: vector.DateType}}); err != nil {
		t.Fatal(err)
	}
	if got := b.ParamTypes(); !slices.Equal(got, []*vector.Type{vector.DateType}) {
		t.Errorf("got %v, want date", got)
	}
}
