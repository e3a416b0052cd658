package group

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/exec/internal/harness"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/sample"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// The columns of a table, after its keys.
const (
	anything = iota
	number
	small
	word
	serial
	condition
	fraction
	fractions
	comma
)

type table struct {
	*vector.Batch
	keyCount int
}

// newTable has up to that many groups, of which the first takes about half the rows.
func newTable(s *sample.Source, seed, keyCount, groups, rows int) table {
	few := sample.New(seed, groups)
	few.Extremes = false
	t := table{few.Batch(rows, []*vector.Type{sample.Choose(s, vector.Int64Type, vector.StringType), vector.BoolType}[:keyCount]...), keyCount}
	skewed := vector.Identity(nil, rows)
	for row := range skewed {
		skewed[row] *= s.Int32N(2)
	}
	for i, column := range t.Columns {
		t.Columns[i] = &vector.Vector{}
		t.Columns[i].Gather(column, skewed)
	}
	order := vector.Identity(nil, rows)
	s.Shuffle(rows, func(i, j int) { order[i], order[j] = order[j], order[i] })
	list := vector.Value{Type: vector.ListOf(vector.Float64Type), Items: []vector.Value{
		vector.Float64Value(1), vector.NullValue(vector.Float64Type), vector.Float64Value(0.1), vector.Float64Value(0),
	}}
	t.Columns = slices.Concat(t.Columns,
		s.Batch(rows, sample.Choose(s, sample.Types()...), vector.Float64Type).Columns,
		sample.New(seed, 7).Batch(rows, vector.Int32Type, vector.StringType).Columns,
		[]*vector.Vector{vector.Of(vector.Int32Type, order), s.Batch(rows, vector.BoolType).Columns[0]},
		lists.Map([]vector.Value{vector.Float64Value(s.Float64()), list, vector.StringValue(",")}, func(value vector.Value) *vector.Vector {
			return vector.NewConstant(value, rows).Clone()
		}))
	return t
}

func (t table) call(test *testing.T, name string, columns ...int) Call {
	var call Call
	for _, column := range columns {
		call = t.withInput(call, column)
	}
	var err error
	if call.Function, err = aggregate.Resolve(name, call.Inputs...); err != nil {
		test.Fatal(err)
	}
	return call
}

func (t table) withInput(call Call, column int) Call {
	call.Positions = append(call.Positions, t.keyCount+column)
	call.Inputs = append(call.Inputs, t.Columns[t.keyCount+column].Type)
	if column >= fraction {
		call.Constants = append(call.Constants, t.keyCount+column)
	}
	return call
}

// ordered leaves no ties, which may come in any order.
func (t table) ordered(s *sample.Source, call Call) Call {
	for _, column := range []int{sample.Choose(s, small, word, number), serial} {
		call.Order = append(call.Order, keys.Order{Column: len(call.Inputs), Descending: s.IntN(2) == 0, NullsFirst: s.IntN(2) == 0})
		call = t.withInput(call, column)
	}
	return call
}

func distinctCall(call Call) Call {
	call.Distinct = true
	return call
}

// summaries have short results, however large the group.
func (t table) summaries(test *testing.T, s *sample.Source) []Call {
	return []Call{
		t.call(test, "median", number), t.call(test, "percentile_cont", number, fractions), t.call(test, "percentile_disc", anything, fraction),
		t.call(test, "percentile_disc", small, fractions), t.call(test, "mode", anything), t.call(test, "mode", word),
		distinctCall(t.call(test, "count", anything)), distinctCall(t.call(test, "sum", serial)), distinctCall(t.call(test, "median", number)),
		distinctCall(t.call(test, "string_agg", word, comma)), t.ordered(s, t.call(test, "collect_set", small)),
		t.ordered(s, t.call(test, "last", anything)), t.call(test, "collect_set", word), t.call(test, "count"), t.call(test, "sum", small),
	}
}

func (t table) listings(test *testing.T, s *sample.Source) []Call {
	return []Call{
		t.call(test, "array_agg", small), t.ordered(s, t.call(test, "array_agg", small)), t.call(test, "collect_list", small),
		t.ordered(s, t.call(test, "string_agg", word, comma)), t.call(test, "string_agg", word, word), t.ordered(s, t.call(test, "json_agg", small)),
	}
}

func (t table) aggregation(q *pipeline.Query, s *sample.Source, calls ...Call) *Aggregation {
	a := &Aggregation{Query: q, Profile: &pipeline.Profile{}, Input: harness.Input(q, s, t.Batch), Calls: calls}
	for _, column := range t.Columns[:t.keyCount] {
		a.KeyTypes = append(a.KeyTypes, column.Type)
	}
	return a
}

// withOthers adds some calls to one, and gives some of them a FILTER.
func (t table) withOthers(s *sample.Source, call Call, others []Call) []Call {
	calls := []Call{call}
	for range s.IntN(4) {
		other := sample.Choose(s, others...)
		if s.IntN(3) == 0 {
			other.Filtered = true
			other = t.withInput(other, condition)
		}
		calls = append(calls, other)
	}
	s.Shuffle(len(calls), func(i, j int) { calls[i], calls[j] = calls[j], calls[i] })
	return calls
}

// plainly gives all the rows at once to each call's States.
func (t table) plainly(test *testing.T, a *Aggregation) [][]vector.Value {
	g := newGrouper(keys.NewTable(a.KeyTypes))
	g.findGroups(t.Batch)
	results := g.table.Keys
	for _, call := range a.Calls {
		states := call.NewStates(&expr.Env{})
		states.Resize(results.Rows)
		out := vector.New(call.Function.Result, results.Rows)
		if err := errors.Join(states.Update(g.groupOf, lists.Pick(t.Columns, call.Positions)), states.Results(out, 0)); err != nil {
			test.Fatal(err)
		}
		results.Columns = append(results.Columns, out)
	}
	return sample.Rows(results)
}

func TestMethodsAgreeWithPlainStates(t *testing.T) {
	for seed := range 126 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := sample.New(seed, []int{3, 50, 3000}[seed%3])
			rows := newTable(s, seed, s.IntN(3), sample.Choose(s, 2, 40), sample.Choose(s, 0, 5, 150, 400))
			all := slices.Concat(rows.summaries(t, s), rows.listings(t, s))
			a := rows.aggregation(harness.Query(t, s, 0), s, rows.withOthers(s, all[seed%len(all)], all)...)
			harness.SameRows(t, harness.Rows(t, a.Produce), rows.plainly(t, a))
		})
	}
}

func TestRepeatsOfADictionaryAreSkipped(t *testing.T) {
	for seed := range 20 {
		s := sample.New(seed, 50)
		rows := newTable(s, seed, 0, 2, sample.Choose(s, 0, 1, 300))
		calls := lists.Map([]string{"min", "max", "approx_count_distinct", "collect_set"}, func(name string) Call { return rows.call(t, name, word) })
		a := rows.aggregation(harness.Query(t, s, 0), s, calls[:3+seed%2]...)
		harness.SameRows(t, harness.Rows(t, a.Produce), rows.plainly(t, a))
	}
}

func TestLargeGroupsSpill(t *testing.T) {
	for seed := range 7 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := sample.New(seed, 1<<20)
			s.NullShare /= 10
			rows := newTable(s, seed, seed%3, sample.Choose(s, 3, 300), 14_000)
			q := harness.Query(t, s, sample.Choose[int64](s, 640<<10, 800<<10))
			q.BatchSize = 256
			summaries := rows.summaries(t, s)
			spilling := []Call{summaries[0], summaries[1], summaries[7], summaries[8], summaries[10], rows.listings(t, s)[1], rows.call(t, "mode", serial)}
			calls := append(rows.withOthers(s, spilling[seed%len(spilling)], summaries), rows.call(t, "percentile_disc", word, fraction))
			a := rows.aggregation(q, s, calls...)
			harness.SameRows(t, harness.Rows(t, a.Produce), rows.plainly(t, a))
			harness.Spilled(t, a.Profile)
		})
	}
}

func TestSpilledRowsKeepTheirOrderOfArrival(t *testing.T) {
	for seed := range 3 {
		s := sample.New(seed, 100)
		rows := newTable(s, seed, seed, 200, 15_000)
		q := harness.Query(t, s, 300<<10)
		q.BatchSize = 64
		a := rows.aggregation(q, s, rows.call(t, "array_agg", serial), rows.call(t, "last", word))
		harness.SameRows(t, harness.Rows(t, a.Produce), rows.plainly(t, a))
		harness.Spilled(t, a.Profile)
	}
}

func TestEndlessListFailsEarly(t *testing.T) {
	s := sample.New(0, 9)
	for keyCount := range 2 {
		rows := newTable(s, 0, keyCount, 2, 100)
		rows.Columns[keyCount+word] = vector.NewConstant(vector.StringValue(strings.Repeat("x", 100)), rows.Rows)
		for _, name := range []string{"array_agg", "string_agg"} {
			a := rows.aggregation(harness.Query(t, s, 256<<10), s, rows.call(t, name, word))
			a.Input = func(ctx context.Context, sink pipeline.Sink) error {
				return pipeline.DriveMorsels(ctx, 1, 1000, sink, func() pipeline.MorselFunc {
					return func(_ context.Context, morsel int, emit pipeline.ConsumerFunc) error {
						if morsel == 999 {
							return errors.New("read all the input")
						}
						return emit(rows.Batch)
					}
				})
			}
			if err := harness.Discard(t, a.Produce); !sqlerr.Is(err, sqlerr.OutOfMemory) {
				t.Errorf("%s with %d keys: got %v, want 53200", name, keyCount, err)
			}
		}
	}
}
