package aggregate

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

func bindCount(args []*vector.Type) *Function {
	if len(args) > 1 {
		return nil
	}
	return &Function{Params: settled(args), Result: vector.Int64Type, Compact: true,
		newStates: func(*expr.Env) States { return &counts{} }}
}

// CountRows returns count(*).
func CountRows() *Function { return counting.describe(bindCount(nil)) }

type counts struct{ flat[int64] }

func nullsOf(args []*vector.Vector) []bool {
	if len(args) == 0 {
		return nil
	}
	return args[0].Nulls
}

func (c *counts) Update(groups []int32, args []*vector.Vector) error {
	countRows(c.states, groups, nullsOf(args))
	return nil
}

func countRows(counts []int64, groups []int32, nulls []bool) {
	if nulls == nil {
		for _, group := range groups {
			counts[group]++
		}
		return
	}
	for row, group := range groups {
		counts[group] += int64(keys.One(!nulls[row]))
	}
}

func (c *counts) UpdateGroup(group int32, rows []int32, args []*vector.Vector) error {
	count := int64(len(rows))
	if nulls := nullsOf(args); nulls != nil {
		for _, row := range rows {
			if nulls[row] {
				count--
			}
		}
	}
	c.states[group] += count
	return nil
}

func (c *counts) Merge(to []int32, other States, from []int32) error {
	source := other.(*counts).states
	for i, group := range to {
		c.states[group] += source[from[i]]
	}
	return nil
}

func (c *counts) Results(out *vector.Vector, first int) error {
	copy(vector.Values[int64](out), c.states[first:])
	return nil
}

// tally notes the values that each group's total has taken. A sum only needs to know of one.
type tally struct {
	average bool
	counts  []int64
	seen    []bool
}

func (t *tally) Resize(groups int) {
	if t.average {
		t.counts = resized(t.counts, groups)
	} else {
		t.seen = resized(t.seen, groups)
	}
}

func (t *tally) Bytes() int { return 8*cap(t.counts) + cap(t.seen) }

func (t *tally) update(groups []int32, nulls []bool) {
	switch seen := t.seen; {
	case t.average:
		countRows(t.counts, groups, nulls)
	case nulls == nil:
		for _, group := range groups {
			seen[group] = true
		}
	default:
		for row, group := range groups {
			if !nulls[row] {
				seen[group] = true
			}
		}
	}
}

func (t *tally) add(group int32, count int64) {
	if t.average {
		t.counts[group] += count
	} else if count > 0 {
		t.seen[group] = true
	}
}

// count is at most 1 for a sum.
func (t *tally) count(group int32) int64 {
	if t.average {
		return t.counts[group]
	}
	return int64(keys.One(t.seen[group]))
}
