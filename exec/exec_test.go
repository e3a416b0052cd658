package exec

import (
	"context"
	"errors"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

const splitRows = 10

// counting is an endless source of 0, 1, 2..., whose splits call a hook first.
type counting struct{ hook func(split int) error }

func (counting) Fields() []vector.Field { return []vector.Field{{Name: "n", Type: vector.Int64Type}} }
func (counting) EstimatedRows() int64   { return 0 }

func (c counting) Splits(context.Context, plan.ScanRequest) iter.Seq2[plan.Split, error] {
	return func(yield func(plan.Split, error) bool) {
		for split := 0; yield(c.split(split), nil); split++ {
		}
	}
}

func (c counting) split(split int) plan.Split {
	return func(_ context.Context, emit func(*vector.Batch) error) error {
		err := c.hook(split)
		value := []int64{0}
		batch := &vector.Batch{Columns: []*vector.Vector{vector.Of(vector.Int64Type, value)}, Rows: 1}
		for row := 0; row < splitRows && err == nil; row++ {
			value[0] = int64(split*splitRows + row)
			err = emit(batch)
		}
		return err
	}
}

func countingScan(hook func(split int) error) *plan.Scan {
	column := plan.Column{ID: 1, Name: "n", Type: vector.Int64Type}
	return &plan.Scan{Name: "numbers", Source: counting{hook}, Output: []plan.ScanColumn{{Column: column}}}
}

// A synctest bubble fails if a worker outlives the test.
func TestStreamIsOrderedBoundedAndStops(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const workers, wanted = 4, 200
		var started atomic.Int64
		stream := Open(t.Context(), countingScan(func(split int) error {
			started.Add(1)
			time.Sleep(time.Duration(workers-split%workers) * time.Second) // Later splits are ready sooner.
			return nil
		}), Options{Workers: workers})
		defer stream.Close()
		for want := range int64(wanted) {
			if batch, err := stream.Next(); err != nil || batch.Row(0)[0].Int != want {
				t.Fatalf("row %d is %v, %v", want, batch, err)
			}
		}
		time.Sleep(time.Hour)
		if splits := started.Load(); splits > wanted/splitRows+workers {
			t.Errorf("%d splits were started for %d rows", splits, wanted)
		}
	})
}

func TestFailuresEndTheQuery(t *testing.T) {
	failure := sqlerr.New(sqlerr.IOError, "the split failed")
	for code, fail := range map[sqlerr.Code]func(cancel func()) error{
		sqlerr.IOError:       func(func()) error { return failure },
		sqlerr.InternalError: func(func()) error { panic(errors.New("a bug")) },
		sqlerr.QueryCanceled: func(cancel func()) error { cancel(); return nil },
	} {
		ctx, cancel := context.WithCancel(t.Context())
		err := Each(ctx, countingScan(func(split int) error {
			if split == 7 {
				return fail(cancel)
			}
			return nil
		}), Options{Workers: 3}, func(*vector.Batch) error { return nil })
		cancel()
		if err == nil || sqlerr.From(err).Code != code {
			t.Errorf("got %v, want %s", err, code)
		}
	}
}

func TestNestedLimitsEndAnEndlessSource(t *testing.T) {
	limit := func(input plan.Node, count, offset int64) plan.Node {
		return &plan.Limit{Input: input, Count: expr.Const(vector.Int64Value(count)), Offset: expr.Const(vector.Int64Value(offset))}
	}
	root := limit(limit(countingScan(func(int) error { return nil }), 40, 25), 3, 12)
	var got []int64
	var explained []string
	options := Options{Workers: 4, Analyzed: func(lines []string) { explained = lines }}
	err := Each(t.Context(), root, options, func(batch *vector.Batch) error {
		got = append(got, vector.Values[int64](batch.Columns[0])...)
		return nil
	})
	if err != nil || !slices.Equal(got, []int64{37, 38, 39}) {
		t.Fatalf("got %v, %v", got, err)
	}
	if !strings.HasPrefix(explained[0], "Limit  (rows=3 time=") || !strings.HasPrefix(explained[3], "-> Limit  (rows=15 time=") {
		t.Errorf("the analysis is\n%s", strings.Join(explained, "\n"))
	}
}

func TestVerifyRefusesAPlanWhoseColumnsDoNotFit(t *testing.T) {
	for want, read := range map[string]plan.Column{
		"Sort reads column 2, which no input yields":    {ID: 2, Type: vector.Int64Type},
		"Sort reads column 1 of type bigint as boolean": {ID: 1, Type: vector.BoolType},
	} {
		_, err := Compile(&plan.Sort{Input: countingScan(nil), Keys: []plan.SortKey{{Expr: read.Ref()}}}, Options{Verify: true}, nil)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAConsumerIsReportedWithItsPlans(t *testing.T) {
	var reports [][]string
	options := Options{Workers: 1, Analyzed: func(lines []string) { reports = append(reports, lines) }}
	sink := options.NewOperator("Count")
	for _, rows := range []int64{2, 3} {
		p, err := Compile(&plan.Limit{Input: countingScan(func(int) error { return nil }), Count: expr.Const(vector.Int64Value(rows))}, options, sink)
		if err != nil {
			t.Fatal(err)
		}
		if err := p.Each(t.Context(), func(batch *vector.Batch) error {
			sink.Profile.AddRows(int64(batch.Rows))
			return nil
		}); err != nil {
			t.Fatal(err)
		}
	}
	options.Report(sink)
	want := regexp.MustCompile(`(?s)^Count  \(rows=5 .*\n-> Limit  \(rows=2 .*\n-> Limit  \(rows=3 `)
	if len(reports) != 1 || !want.MatchString(strings.Join(reports[0], "\n")) {
		t.Errorf("the reports are %q", reports)
	}
}
