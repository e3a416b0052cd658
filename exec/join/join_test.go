package join

import (
	"fmt"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/exec/internal/harness"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/sample"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// Each side has two columns for keys, one for the condition and one for a mark's test.
const (
	conditionColumn = 2
	testColumn      = 3
	sideColumns     = 4
)

type scenario struct {
	*Join
	left, right [][]vector.Value
	testOp      expr.CompareOp
}

func newScenario(s *sample.Source, q *pipeline.Query, kind plan.JoinKind, leftRows, rightRows int) *scenario {
	types := []*vector.Type{sample.Choose(s, sample.Types()...), sample.Choose(s, vector.Int32Type, vector.Int64Type), vector.Int32Type, vector.Int16Type}
	c := &scenario{Join: &Join{Query: q, Profile: &pipeline.Profile{}, Kind: kind}}
	left, right := s.Batch(leftRows, types...), s.Batch(rightRows, types...)
	c.left, c.right = sample.Rows(left), sample.Rows(right)
	c.Probe = Side{harness.Input(q, s, left), []expr.ColumnID{1, 2, 3, 4}, types, []int{0, 1, 2, 3}}
	c.Build = Side{harness.Input(q, s, right), []expr.ColumnID{5, 6, 7, 8}, types, []int{0, 1, 2, 3}}
	switch kind {
	case plan.SemiJoin, plan.AntiJoin, plan.MarkJoin:
		c.Build.Output = nil
	case plan.RightSemiJoin, plan.RightAntiJoin:
		c.Probe.Output = nil
	}
	for _, column := range sample.Choose(s, nil, []int{0}, []int{1}, []int{1}, []int{0, 1}) {
		c.Keys = append(c.Keys, Key{column, column, s.IntN(3) == 0})
	}
	if s.IntN(2) == 0 {
		c.Condition = c.compare(expr.Lt, conditionColumn)
	}
	if kind == plan.MarkJoin && s.IntN(4) > 0 {
		c.testOp = sample.Choose(s, expr.Eq, expr.Eq, expr.Gt)
		c.Test = c.compare(c.testOp, testColumn)
		if c.testOp == expr.Eq {
			c.TestKeys = []Key{{Probe: testColumn, Build: testColumn}}
		}
	}
	return c
}

func (c *scenario) compare(op expr.CompareOp, column int) expr.Expr {
	t := c.Probe.Types[column]
	return &expr.Compare{Op: op, Left: &expr.Column{ID: c.Probe.IDs[column], Typ: t}, Right: &expr.Column{ID: c.Build.IDs[column], Typ: t}}
}

func (c *scenario) matches(left, right []vector.Value) bool {
	for _, key := range c.Keys {
		if a, b := left[key.Probe], right[key.Build]; a.Null && !key.NullsEqual || a.Compare(b) != 0 {
			return false
		}
	}
	a, b := left[conditionColumn], right[conditionColumn]
	return c.Condition == nil || !a.Null && !b.Null && a.Int < b.Int
}

func (c *scenario) mark(left []vector.Value, partners [][]vector.Value) vector.Value {
	result := vector.BoolValue(false)
	for _, right := range partners {
		switch a, b := left[testColumn], right[testColumn]; {
		case c.Test != nil && (a.Null || b.Null):
			result.Null = true
		case c.Test == nil || c.testOp.Holds(a.Compare(b)):
			return vector.BoolValue(true)
		}
	}
	return result
}

// expected is the join by its definition. It reports whether a left row has several partners.
func (c *scenario) expected() (rows [][]vector.Value, several bool) {
	nulls := slices.Repeat([]vector.Value{{Null: true}}, sideColumns)
	emit := func(left, right []vector.Value) {
		rows = append(rows, slices.Concat(left[:len(c.Probe.Output)], right[:len(c.Build.Output)]))
	}
	matched := make([]bool, len(c.right))
	for _, left := range c.left {
		var partners [][]vector.Value
		for i, right := range c.right {
			if c.matches(left, right) {
				partners = append(partners, right)
				matched[i] = true
			}
		}
		several = several || len(partners) > 1
		switch {
		case c.Kind == plan.MarkJoin:
			rows = append(rows, append(slices.Clone(left), c.mark(left, partners)))
		case len(partners) == 0 && c.yieldsUnmatchedProbe(), len(partners) > 0 && c.Kind == plan.SemiJoin:
			emit(left, nulls)
		case len(c.Probe.Output) > 0 && len(c.Build.Output) > 0:
			for _, right := range partners {
				emit(left, right)
			}
		}
	}
	for i, right := range c.right {
		if matched[i] && c.Kind == plan.RightSemiJoin || !matched[i] && c.yieldsUnmatchedBuild() {
			emit(nulls, right)
		}
	}
	return rows, several
}

func (c *scenario) check(t *testing.T) {
	want, several := c.expected()
	if c.Kind != plan.SingleJoin || !several {
		harness.SameRows(t, harness.Rows(t, c.Produce), want)
	} else if err := harness.Discard(t, c.Produce); !sqlerr.Is(err, sqlerr.CardinalityViolation) {
		t.Fatalf("got %v, want a cardinality violation", err)
	}
}

func TestEveryKindAgreesWithItsDefinition(t *testing.T) {
	for seed := range 500 {
		kind := plan.JoinKind(seed % 10)
		t.Run(fmt.Sprint(kind, " ", seed), func(t *testing.T) {
			s := sample.New(seed, []int{3, 12, 300}[seed%3])
			newScenario(s, harness.Query(t, s, 0), kind, sample.Choose(s, 0, 1, 9, 50), sample.Choose(s, 0, 1, 9, 50)).check(t)
		})
	}
}

func TestEveryKindSpills(t *testing.T) {
	for seed := range 20 {
		kind := plan.JoinKind(seed % 10)
		t.Run(fmt.Sprint(kind, " ", seed), func(t *testing.T) {
			s := sample.New(seed, 4000)
			s.Extremes, s.NullShare = false, s.NullShare/20
			q := harness.Query(t, s, 128<<10)
			q.BatchSize = 64
			c := newScenario(s, q, kind, 200, 2000)
			c.Keys = []Key{{1, 1, seed >= 10}}
			c.check(t)
			harness.Spilled(t, c.Profile)
		})
	}
}

func TestNestedLoopThatCannotFitFails(t *testing.T) {
	s := sample.New(0, 100)
	c := newScenario(s, harness.Query(t, s, 16<<10), plan.InnerJoin, 1, 2000)
	c.Keys = nil
	if err := harness.Discard(t, c.Produce); !sqlerr.Is(err, sqlerr.OutOfMemory) {
		t.Fatalf("got %v, want 53200", err)
	}
}

func TestFiltersKeepEveryPartnerAndFewOthers(t *testing.T) {
	for seed := range 60 {
		s := sample.New(seed, 500)
		c := newScenario(s, harness.Query(t, s, 0), plan.InnerJoin, 200, sample.Choose(s, 20, 100))
		column := seed % 2
		filter := &Filter{Wanted: true}
		c.Keys, c.Filters = []Key{{Probe: column, Build: column}}, []*Filter{filter}
		if err := harness.Discard(t, c.Produce); err != nil || filter.Ready == c.Probe.Types[column].IsNested() {
			t.Fatalf("seed %d: error %v, ready %v", seed, err, filter.Ready)
		}
		strangers := 0
		for _, left := range c.left {
			key := left[column]
			same := func(v vector.Value) bool { return !v.Null && v.Compare(key) == 0 }
			kept := !filter.Ready || len(filter.NewMatcher()(vector.NewConstant(key, 1), []int32{0})) == 1 &&
				(filter.Min.Null || filter.Min.Compare(key) <= 0 && filter.Max.Compare(key) >= 0) &&
				(filter.Values == nil || slices.ContainsFunc(filter.Values, same))
			switch partner := slices.ContainsFunc(c.right, func(right []vector.Value) bool { return same(right[column]) }); {
			case partner && !kept:
				t.Fatalf("seed %d: dropped %s", seed, sample.Text(key))
			case kept && !partner && filter.Ready:
				strangers++
			}
		}
		if strangers > len(c.left)/10 {
			t.Errorf("seed %d: kept %d rows without a partner", seed, strangers)
		}
	}
}
