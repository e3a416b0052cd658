package system

import (
	"strings"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/sql"
)

// boxedSets is the source of a set-returning function that lists each set whole.
type boxedSets struct {
	list func(args []vector.Value) []vector.Value
	sets [][]vector.Value
}

func listing(list func(args []vector.Value) []vector.Value) func(*expr.Env, *expr.Call) (expr.RowSource, error) {
	return func(*expr.Env, *expr.Call) (expr.RowSource, error) { return &boxedSets{list: list}, nil }
}

func (b *boxedSets) Start(args []*vector.Vector, counts []int64) error {
	input := vector.Batch{Columns: args}
	b.sets = make([][]vector.Value, len(counts))
	for i := range counts {
		b.sets[i] = b.list(input.Row(i))
		counts[i] = int64(len(b.sets[i]))
	}
	return nil
}

func (b *boxedSets) Append(out *vector.Vector, row int, skip int64, n int) {
	for _, value := range b.sets[row][skip:][:n] {
		out.AppendValue(value)
	}
}

func record(fields ...vector.Value) vector.Value { return vector.Value{Items: fields} }

func setFunctions() []*expr.Function {
	return []*expr.Function{{
		Name: "pg_get_keywords", Doc: "The keywords of the dialect.", Record: true, Rows: listing(keywords),
		Result: vector.StructOf(
			vector.Field{Name: "word", Type: vector.StringType},
			vector.Field{Name: "catcode", Type: vector.CharType},
			vector.Field{Name: "catdesc", Type: vector.StringType}),
	}, {
		Name: "pg_options_to_table", Doc: "The name and value of each option in an array such as `reloptions`.",
		Params: []*vector.Type{vector.ListOf(vector.StringType)}, Record: true, Rows: listing(namesAndValues),
		Result: vector.StructOf(vector.Field{Name: "option_name", Type: vector.StringType}, vector.Field{Name: "option_value", Type: vector.StringType}),
	}, {
		Name: "_pg_expandarray", Doc: "Each element x of an array, with its position n.",
		Params: []*vector.Type{expr.AnyArray}, Result: expr.AnyType, Record: true,
		Bind: func(_ *expr.Registry, call *expr.Call) (expr.Expr, error) {
			call.Typ = vector.StructOf(vector.Field{Name: "x", Type: call.Args[0].Type().Element()}, vector.Field{Name: "n", Type: vector.Int32Type})
			return call, nil
		},
		Rows: listing(func(args []vector.Value) (rows []vector.Value) {
			for i, item := range args[0].Items {
				rows = append(rows, record(item, number(i+1)))
			}
			return rows
		}),
	}}
}

func namesAndValues(args []vector.Value) (rows []vector.Value) {
	for _, option := range args[0].Items {
		name, value, hasValue := strings.Cut(option.Text, "=")
		rows = append(rows, record(choose(option.Null, null, text(name)), choose(hasValue, text(value), null)))
	}
	return rows
}

func keywords([]vector.Value) (rows []vector.Value) {
	descriptions := map[sql.KeywordCategory]string{
		sql.Reserved:         "reserved",
		sql.FunctionNameOnly: "reserved (can be function or type name)",
		sql.ColumnNameOnly:   "unreserved (cannot be function or type name)",
	}
	for _, keyword := range sql.Keywords() {
		rows = append(rows, record(text(keyword.Word), text(string(rune(keyword.Category))), text(descriptions[keyword.Category])))
	}
	return rows
}
