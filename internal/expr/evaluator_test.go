package expr_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/builtin"
	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/vector"
)

var registry = builtin.NewRegistry()

// samples gives the types of the input's columns, each twice, and some values of them.
var samples = []struct {
	t      *vector.Type
	values []string
}{
	{vector.BoolType, []string{"t", "f"}},
	{vector.Int32Type, []string{"0", "1", "-3", "7", "2147483647"}},
	{vector.Int64Type, []string{"0", "1", "7", "-9223372036854775808", "9223372036854775807"}},
	{vector.DecimalOf(9, 2), []string{"0", "1", "-2.55", "9999999.99"}},
	{vector.DecimalOf(30, 4), []string{"1", "-0.0001", "99999999999999999999999999.9999"}},
	{vector.Float64Type, []string{"0", "-0", "1", "2.5", "NaN", "-Infinity"}},
	{vector.StringType, []string{"", "1", "ab", "aB%"}},
	{vector.ListOf(vector.Int32Type), []string{"{}", "{1,NULL}", "{7,0}"}},
}

func drawValue(t *rapid.T, sample int) vector.Value {
	s := samples[sample]
	choice := rapid.IntRange(0, len(s.values)).Draw(t, "value")
	if choice == len(s.values) {
		return vector.NullValue(s.t)
	}
	value, err := text.Parse(s.t, s.values[choice], text.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// drawColumn returns a vector in any form.
func drawColumn(t *rapid.T, sample, rows int) *vector.Vector {
	form := vector.Form(rapid.IntRange(0, 2).Draw(t, "form"))
	if form == vector.Constant {
		return vector.NewConstant(drawValue(t, sample), rows)
	}
	entries := vector.FromValues(samples[sample].t, drawValue(t, sample), drawValue(t, sample), drawValue(t, sample))
	entries.Frozen = rapid.Bool().Draw(t, "frozen")
	v := &vector.Vector{}
	copy(v.ResetDictionary(entries, rows), rapid.SliceOfN(rapid.Int32Range(0, 2), rows, rows).Draw(t, "codes"))
	for row, code := range v.Codes {
		if entries.IsNull(int(code)) {
			v.WritableNulls()[row] = true
		}
	}
	if form == vector.Flat {
		return v.Clone()
	}
	return v
}

// Each operation takes operands of the kinds that its letters name: boolean, number, text or array.
var operations = map[byte][][2]string{
	'b': {
		{"=", "nn"}, {"<", "nn"}, {">=", "nn"}, {"<>", "nn"}, {"<=>", "nn"}, {">", "tt"}, {"=", "aa"}, {"<=", "bb"}, {"~~", "tt"},
		{"and", "bbb"}, {"or", "bbb"}, {"not", "b"}, {"in", "nnn"}, {"in", "ttt"}, {"isnull", "n"}, {"array_contains", "an"},
	},
	'n': {{"+", "nn"}, {"*", "nn"}, {"/", "nn"}, {"if", "bnn"}, {"coalesce", "nnn"}, {"nullif", "nn"}, {"least", "nn"}, {"length", "t"}, {"int4", "t"}},
	't': {{"||", "tt"}, {"upper", "t"}, {"if", "btt"}, {"coalesce", "tt"}, {"concat", "tb"}},
	'a': {{"if", "baa"}, {"coalesce", "aa"}, {"||", "aa"}, {"array_sort", "a"}},
}

func drawExpr(t *rapid.T, kind byte, depth int) expr.Expr {
	if depth == 0 || rapid.IntRange(0, 3).Draw(t, "leaf") == 0 {
		sample := rapid.SampledFrom(map[byte][]int{'b': {0}, 'n': {1, 2, 3, 4, 5}, 't': {6}, 'a': {7}}[kind]).Draw(t, "type")
		if which := rapid.IntRange(0, 2).Draw(t, "column"); which < 2 {
			return &expr.Column{ID: expr.ColumnID(2*sample + which), Typ: samples[sample].t}
		}
		return expr.Const(drawValue(t, sample))
	}
	operation := rapid.SampledFrom(operations[kind]).Draw(t, "operation")
	var args []expr.Expr
	for _, kind := range []byte(operation[1]) {
		args = append(args, drawExpr(t, kind, depth-1))
	}
	e, err := registry.Resolve(operation[0], args...)
	switch operation[0] {
	case "and":
		return &expr.And{Args: args}
	case "or":
		return &expr.Or{Args: args}
	case "not":
		return &expr.Not{Arg: args[0]}
	case "in":
		e, err = expr.NewInList(args[0], args[1:], rapid.Bool().Draw(t, "negated"))
	}
	if err != nil {
		t.Fatal(err)
	}
	return e
}

// rowByRow evaluates with the row's values in place of the columns, and reports whether every row succeeds.
func rowByRow(e expr.Expr, batch *vector.Batch) (results []vector.Value, ok bool) {
	for row := range batch.Rows {
		values := map[expr.ColumnID]expr.Expr{}
		for id, value := range batch.Row(row) {
			values[expr.ColumnID(id)] = expr.Const(value)
		}
		result, err := expr.Evaluate(nil, expr.Substitute(e, values))
		if err != nil {
			return nil, false
		}
		results = append(results, result)
	}
	return results, true
}

func drawBatch(t *rapid.T) *vector.Batch {
	batch := &vector.Batch{Rows: rapid.IntRange(1, 9).Draw(t, "rows")}
	for id := range 2 * len(samples) {
		batch.Columns = append(batch.Columns, drawColumn(t, id/2, batch.Rows))
	}
	return batch
}

func layout() (ids []expr.ColumnID) {
	for id := range 2 * len(samples) {
		ids = append(ids, expr.ColumnID(id))
	}
	return ids
}

func TestBatchesAndFoldingAgreeWithSingleRows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := drawExpr(t, rapid.SampledFrom([]byte("bnta")).Draw(t, "kind"), 3)
		evaluator, err := expr.NewEvaluator(nil, layout(), e, expr.Fold(nil, e))
		if err != nil {
			t.Fatal(err)
		}
		for range 3 {
			batch := drawBatch(t)
			want, ok := rowByRow(e, batch)
			got, err := evaluator.Eval(batch)
			if ok != (err == nil) || !ok && !expr.CanFail(e) {
				t.Fatalf("%s: the batch gives %v, and single rows succeed: %v", expr.String(e), err, ok)
			}
			for row, value := range want {
				if values := got.Row(row); values[0].Compare(value) != 0 || values[1].Compare(value) != 0 {
					t.Fatalf("%s: row %d is %+v, want %+v", expr.String(e), row, values, value)
				}
			}
		}
	})
}

func TestFiltersSelectTheRowsThatAreTrue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		e := drawExpr(t, 'b', 3)
		filter, err := expr.NewFilter(nil, layout(), e)
		if err != nil {
			t.Fatal(err)
		}
		for range 3 {
			batch := drawBatch(t)
			truths, ok := rowByRow(e, batch)
			if !ok {
				continue
			}
			sel := slices.DeleteFunc(vector.Identity(nil, batch.Rows), func(int32) bool { return rapid.Bool().Draw(t, "skip") })
			for _, sel := range [][]int32{nil, sel} {
				var want []int32
				for row, truth := range truths {
					if truth.Bool && (sel == nil || slices.Contains(sel, int32(row))) {
						want = append(want, int32(row))
					}
				}
				if got, err := filter.Select(batch, sel); err == nil && !slices.Equal(got, want) || err != nil && !expr.CanFail(e) {
					t.Fatalf("%s selects %v (%v) of %v, want %v", expr.String(e), got, err, sel, want)
				}
			}
		}
	})
}

func resolve(t testing.TB, name string, args ...expr.Expr) expr.Expr {
	e, err := registry.Resolve(name, args...)
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func TestFoldLeavesWhatPruningCanUse(t *testing.T) {
	a := &expr.Column{Name: "a", Typ: vector.Int32Type}
	day := &expr.Column{ID: 1, Name: "day", Typ: vector.DateType}
	big := func(n int64) expr.Expr { return expr.Const(vector.Int64Value(n)) }
	month, _ := expr.Coerce(&expr.Literal{Text: "1 month"}, vector.IntervalType, expr.Explicit)
	list, _ := registry.Quantified("=", false, a, &expr.Literal{Text: "{1,2}"})
	for want, e := range map[string]expr.Expr{
		"a > 5":                           resolve(t, "<", big(5), a),
		"a::bigint < 9223372036854775807": resolve(t, "<", a, big(math.MaxInt64)),
		"a IN (1, 2)":                     list,
		"a IN (3, 4)":                     expr.AnyOf(resolve(t, "=", a, big(3)), resolve(t, "=", a, big(4))),
		"a >= 1":                          &expr.Not{Arg: resolve(t, "<", a, big(1))},
		"NULL":                            resolve(t, "=", a, expr.Null(vector.NullType)),
		"1 / 0":                           resolve(t, "/", big(1), big(0)),
		"day <= '1970-02-01'":             resolve(t, "<=", day, resolve(t, "+", expr.Const(vector.IntValue(vector.DateType, 0)), month)),
	} {
		if got := expr.String(expr.Fold(nil, e)); got != want {
			t.Errorf("%s folds to %s, want %s", expr.String(e), got, want)
		}
	}
}

func TestVolatileCallsAreNotShared(t *testing.T) {
	evaluator, err := expr.NewEvaluator(nil, nil, resolve(t, "random"), resolve(t, "random"))
	if err != nil {
		t.Fatal(err)
	}
	out, err := evaluator.Eval(&vector.Batch{Rows: 2})
	if err != nil {
		t.Fatal(err)
	}
	if first := out.Row(0); first[0].Float == first[1].Float || first[0].Float == out.Row(1)[0].Float {
		t.Errorf("random() repeats: %v, %v", first, out.Row(1))
	}
}

func BenchmarkDiscountedPrice(b *testing.B) {
	money := vector.DecimalOf(15, 2)
	one := expr.Const(vector.Int32Value(1))
	column := func(id expr.ColumnID) expr.Expr { return &expr.Column{ID: id, Typ: money} }
	discounted := resolve(b, "*", column(0), resolve(b, "-", one, column(1)))
	evaluator, err := expr.NewEvaluator(nil, layout(), discounted, resolve(b, "*", discounted, resolve(b, "+", one, column(2))))
	values := vector.Of(money, slices.Repeat([]int64{7}, vector.DefaultBatchRows))
	batch := &vector.Batch{Columns: []*vector.Vector{values, values, values}, Rows: values.Len()}
	for err == nil && b.Loop() {
		_, err = evaluator.Eval(batch)
	}
	if err != nil {
		b.Fatal(err)
	}
}
