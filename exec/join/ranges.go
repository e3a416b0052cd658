package join

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// Range is an inequality between the sides: Build Op Probe.
type Range struct {
	Build, Probe expr.Expr
	Op           expr.CompareOp
	// Conjunct is the part of the condition that says so, if any does.
	Conjunct expr.Expr
}

// descends reports whether the build rows that pass come last when their values descend, and not when they ascend.
func (r Range) descends() bool { return r.Op == expr.Lt || r.Op == expr.Le }

// strictness is 1 if equal values fail, and otherwise 0.
func (r Range) strictness() uint64 { return uint64(keys.One(r.Op == expr.Lt || r.Op == expr.Gt)) }

// Searchable picks those of a join's inequalities that one ordering answers: all on the
// build value that it sorts by, and one more, which comes last.
func Searchable(candidates []Range) (chosen []Range) {
	if len(candidates) == 0 {
		return nil
	}
	// Two bounds on one value, or one value between two bounds, leave the fewest pairs.
	opposed := func(same func(a, b Range) bool) int {
		return slices.IndexFunc(candidates, func(a Range) bool {
			return slices.ContainsFunc(candidates, func(b Range) bool { return a.descends() != b.descends() && same(a, b) })
		})
	}
	sameBuild := func(a, b Range) bool { return expr.Equal(a.Build, b.Build) }
	sameProbe := func(a, b Range) bool { return expr.Equal(a.Probe, b.Probe) }
	best := opposed(sameBuild)
	if best < 0 {
		best = max(opposed(sameProbe), 0)
	}
	first := candidates[best]
	var others []Range
	for _, r := range candidates {
		if sameBuild(first, r) {
			chosen = append(chosen, r)
		} else {
			others = append(others, r)
		}
	}
	if len(others) == 0 {
		return chosen
	}
	closing := slices.IndexFunc(others, func(r Range) bool { return sameProbe(first, r) && r.descends() != first.descends() })
	return append(chosen, others[max(closing, 0)])
}

// operands computes one side's values of some ranges.
type operands struct {
	evaluator *expr.Evaluator
	flattener keys.Flattener
	positions []int
}

func (j *Join) newOperands(side *Side, ranges []Range) (*operands, error) {
	exprs := make([]expr.Expr, len(ranges))
	for i, r := range ranges {
		exprs[i] = r.Probe
		if side == &j.Build {
			exprs[i] = r.Build
		}
	}
	evaluator, err := expr.NewEvaluator(j.Query.Env, side.IDs, exprs...)
	return &operands{evaluator: evaluator, positions: keys.Positions(len(ranges))}, err
}

// of returns a flat column for each range, valid until the next call.
func (o *operands) of(batch *vector.Batch) ([]*vector.Vector, error) {
	values, err := o.evaluator.Eval(batch)
	if err != nil {
		return nil, err
	}
	return o.flattener.Flatten(values, o.positions), nil
}

// unlessOptional drops the error of an operand that the join can do without. The condition
// then raises it only if a pair gets that far, as it would in a nested loop.
func (j *Join) unlessOptional(err error) error {
	if j.Kind.IsAsOf() {
		return err
	}
	return nil
}

// An ordering is made once the pairs that it would have spared cost about as much as the sort,
// and is used for the batches whose rows have more than a few candidates.
const (
	pairsPerSortedRow = 8
	pairsPerSearch    = 4
)

func (t *table) orderingPays(rows, pairs int) bool {
	return t.Kind.IsAsOf() || pairs > pairsPerSearch*rows && t.unordered.Add(int64(pairs)) > pairsPerSortedRow*int64(t.rows.Rows)
}

// narrower shortens, for one worker, the runs of a cursor to what passes the table's ranges.
type narrower struct {
	*table
	operands *operands
	// rest is the condition without the ranges.
	rest     *pairFilter
	sorter   keys.Sorter
	words    []uint64
	bisector bisector
	from, to []int32
	// touched keeps the compiler from dropping the reads that prefetch.
	touched uint64
}

func (t *table) newNarrower() (n *narrower, err error) {
	n = &narrower{table: t}
	if n.operands, err = t.newOperands(&t.Probe, t.ranges); err != nil {
		return nil, err
	}
	rest := slices.DeleteFunc(slices.Clone(expr.Conjuncts(t.residual)), func(e expr.Expr) bool {
		return slices.ContainsFunc(t.ranges, func(r Range) bool { return r.Conjunct == e })
	})
	if len(rest) > 0 {
		n.rest, err = t.newPairFilter(expr.AllOf(rest...))
	}
	return n, err
}

// narrow reports whether it could. If not, the cursor is as it was.
func (n *narrower) narrow(ctx context.Context, c *cursor, groups []int32, batch *vector.Batch) (bool, error) {
	o, err := n.ordered(ctx)
	if o == nil || err != nil {
		return false, err
	}
	values, err := n.operands.of(batch)
	if err != nil {
		return false, n.unlessOptional(err)
	}
	c.open(o.runs, groups)
	for _, v := range values {
		if v.Nulls == nil {
			continue
		}
		for i, row := range c.rows {
			if v.Nulls[row] {
				c.end[i] = c.at[i]
			}
		}
	}
	c.retire(nil)
	n.from, n.to = append(n.from[:0], c.at...), append(n.to[:0], c.end...)
	for i, r := range n.ranges[:o.sorting] {
		n.words = o.scale.words(&n.sorter, n.words, values[i], c.rows)
		if r.descends() == n.ranges[0].descends() {
			for k, position := range n.bisector.bisect(o, n.from, n.to, c.rows, n.words, r.strictness()) {
				c.at[k] = max(c.at[k], position)
			}
		} else {
			for k, position := range n.bisector.bisect(o, n.from, n.to, c.rows, n.words, 1-r.strictness()) {
				c.end[k] = min(c.end[k], position)
			}
		}
	}
	c.retire(nil)
	c.skip = o.skip
	if o.sorting < len(values) {
		c.thresholds = o.secondScale.words(&n.sorter, c.thresholds, values[o.sorting], c.rows)
		n.touched = o.skip.prefetch(c.at)
	} else if o.skip != nil {
		c.thresholds = keys.Sized(c.thresholds, batch.Rows)
		clear(c.thresholds)
	}
	return true, nil
}
