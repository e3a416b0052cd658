package join

import (
	"slices"
	"testing"

	"github.com/deltasql/deltasql/exec/internal/harness"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/sample"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// Each side has two columns for keys, two for ranges, one for another condition and two for a mark's test.
const (
	rangeColumn     = 2
	conditionColumn = 4
	testColumn      = 5
	sideColumns     = 7

	kinds = int(plan.RightAntiJoin) + 1
)

// comparison is left[probe] op right[build].
type comparison struct {
	probe int
	op    expr.CompareOp
	build int
}

func (c comparison) isNull(left, right []vector.Value) bool {
	return left[c.probe].Null || right[c.build].Null
}

func (c comparison) holds(left, right []vector.Value) bool {
	return !c.isNull(left, right) && c.op.Holds(left[c.probe].Compare(right[c.build]))
}

type scenario struct {
	*Join
	source           *sample.Source
	left, right      [][]vector.Value
	conditions, test []comparison
	nearest          comparison
}

func newScenario(s *sample.Source, q *pipeline.Query, kind plan.JoinKind, leftRows, rightRows int) *scenario {
	ordered := sample.Choose(s, vector.Int32Type, vector.Float64Type, sample.Choose(s, sample.Types()...), sample.Choose(s, sample.Types()...))
	types := []*vector.Type{
		sample.Choose(s, vector.Int16Type, sample.Choose(s, sample.Types()...)), sample.Choose(s, vector.Int32Type, vector.Int64Type),
		ordered, ordered, vector.Int32Type, vector.Int16Type, vector.Int32Type,
	}
	c := &scenario{Join: &Join{Query: q, Profile: &pipeline.Profile{}, Kind: kind}, source: s}
	left, right := s.Batch(leftRows, types...), s.Batch(rightRows, types...)
	c.left, c.right = sample.Rows(left), sample.Rows(right)
	c.Probe = Side{harness.Input(q, s, left), []expr.ColumnID{1, 2, 3, 4, 5, 6, 7}, types, []int{0, rangeColumn, testColumn}}
	c.Build = Side{harness.Input(q, s, right), []expr.ColumnID{11, 12, 13, 14, 15, 16, 17}, types, []int{1, rangeColumn, conditionColumn}}
	switch {
	case c.yieldsOnlyProbe():
		c.Build.Output = nil
	case c.yieldsOnlyBuild():
		c.Probe.Output = nil
	case kind.IsAsOf():
		// Which of several equally near rows is taken is left open.
		c.Build.Output = []int{rangeColumn}
		c.nearest = comparison{rangeColumn, c.inequality(), rangeColumn}
		c.Ranges = []Range{c.asRange(c.nearest, nil)}
	}
	return c
}

func (c *scenario) inequality() expr.CompareOp {
	return sample.Choose(c.source, expr.Lt, expr.Le, expr.Gt, expr.Ge)
}

func (c *scenario) compare(m comparison) *expr.Compare {
	t := c.Probe.Types[m.probe]
	return &expr.Compare{Op: m.op, Left: &expr.Column{ID: c.Probe.IDs[m.probe], Typ: t}, Right: &expr.Column{ID: c.Build.IDs[m.build], Typ: t}}
}

func (c *scenario) asRange(m comparison, conjunct expr.Expr) Range {
	operands := c.compare(m)
	return Range{Build: operands.Right, Op: m.op.Flip(), Probe: operands.Left, Conjunct: conjunct}
}

func (c *scenario) addKeys(columns ...int) {
	for _, column := range columns {
		c.Keys = append(c.Keys, Key{column, column, c.source.IntN(3) == 0})
	}
}

// addCondition adds that many inequalities, and perhaps a comparison that no index helps with.
func (c *scenario) addCondition(inequalities int) {
	var conjuncts []expr.Expr
	var candidates []Range
	for range inequalities {
		m := comparison{rangeColumn + c.source.IntN(2), c.inequality(), rangeColumn + c.source.IntN(2)}
		conjunct := c.compare(m)
		c.conditions = append(c.conditions, m)
		conjuncts = append(conjuncts, conjunct)
		candidates = append(candidates, c.asRange(m, conjunct))
	}
	if c.source.IntN(3) == 0 {
		m := comparison{conditionColumn, sample.Choose(c.source, expr.Lt, expr.Eq), conditionColumn}
		c.conditions = append(c.conditions, m)
		conjuncts = append(conjuncts, c.compare(m))
	}
	if conjuncts != nil {
		c.Condition = expr.AllOf(conjuncts...)
	}
	if !c.Kind.IsAsOf() {
		c.Ranges = Searchable(candidates)
	}
}

// addTest gives a mark join IN with one column or two, ANY with an inequality or with <>, or nothing.
func (c *scenario) addTest(form int) {
	if c.Kind != plan.MarkJoin || form == 4 {
		return
	}
	c.test = []comparison{{testColumn, []expr.CompareOp{expr.Eq, expr.Eq, c.inequality(), expr.Ne}[form], testColumn}}
	if form == 1 {
		c.test = append(c.test, comparison{testColumn + 1, expr.Eq, testColumn + 1})
	}
	var conjuncts []expr.Expr
	for _, m := range c.test {
		conjuncts = append(conjuncts, c.compare(m))
		if m.op != expr.Ne {
			c.TestKeys = append(c.TestKeys, Key{Probe: m.probe, Build: m.build})
		}
	}
	c.Test = expr.AllOf(conjuncts...)
	if form == 2 {
		c.TestRange = new(c.asRange(c.test[0], c.Test))
	}
}

func (c *scenario) matches(left, right []vector.Value) bool {
	for _, key := range c.Keys {
		if a, b := &left[key.Probe], &right[key.Build]; a.Null && !key.NullsEqual || a.Compare(*b) != 0 {
			return false
		}
	}
	return !slices.ContainsFunc(c.conditions, func(m comparison) bool { return !m.holds(left, right) })
}

func (c *scenario) mark(left []vector.Value, partners [][]vector.Value) vector.Value {
	result := vector.BoolValue(false)
	for _, right := range partners {
		switch {
		case slices.ContainsFunc(c.test, func(m comparison) bool { return !m.isNull(left, right) && !m.holds(left, right) }):
		case slices.ContainsFunc(c.test, func(m comparison) bool { return m.isNull(left, right) }):
			result.Null = true
		default:
			return vector.BoolValue(true)
		}
	}
	return result
}

func (c *scenario) onlyNearest(left []vector.Value, partners [][]vector.Value) (nearest [][]vector.Value) {
	for _, right := range partners {
		if c.nearest.holds(left, right) && (nearest == nil || c.nearest.op.Holds(right[rangeColumn].Compare(nearest[0][rangeColumn]))) {
			nearest = [][]vector.Value{right}
		}
	}
	return nearest
}

// expected is the join by its definition. It reports whether a left row has several partners.
func (c *scenario) expected() (rows [][]vector.Value, several bool) {
	nulls := slices.Repeat([]vector.Value{{Null: true}}, sideColumns)
	emit := func(left, right []vector.Value) {
		rows = append(rows, slices.Concat(lists.Pick(left, c.Probe.Output), lists.Pick(right, c.Build.Output)))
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
		if c.Kind.IsAsOf() {
			partners = c.onlyNearest(left, partners)
		}
		several = several || len(partners) > 1
		switch {
		case c.Kind == plan.MarkJoin:
			rows = append(rows, append(lists.Pick(left, c.Probe.Output), c.mark(left, partners)))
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
