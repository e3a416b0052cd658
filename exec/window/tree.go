package window

import (
	"cmp"
	"context"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// fanout is how many nodes of one level of a tree make a node of the next.
const fanout = 4

// tree is a segment tree of states, for aggregates that must see their rows in order. Any
// span of its leaves is the merge of a few nodes from each level. Levels are built on demand.
type tree struct {
	*computation
	levels []aggregate.States
	leaves int
	// leading and trailing list, by level, the merges at the two ends of the spans.
	leading, trailing []merges
}

type merges struct{ to, from []int32 }

func (m *merges) add(to int32, from span) {
	for node := from.from; node < from.to; node++ {
		m.to = append(m.to, to)
		m.from = append(m.from, int32(node))
	}
}

func (m *merges) clear() { *m = merges{m.to[:0], m.from[:0]} }

// overTree computes an aggregate over frames that are given in pieces, which it overwrites.
func (c *computation) overTree(ctx context.Context, pieces []spans) error {
	count := len(pieces[0].from)
	sizes := make([]int, count)
	for _, piece := range pieces {
		for i := range sizes {
			sizes[i] += piece.to[i] - piece.from[i]
		}
	}
	leaves := leavesOf(pieces)
	t := &tree{computation: c, leaves: len(leaves), levels: []aggregate.States{c.newStates(len(leaves) + 1)}}
	if err := c.fold(ctx, t.levels[0], leaves); err != nil {
		return err
	}
	covered := 1
	for _, leaf := range leaves {
		covered += leaf.to - leaf.from
	}
	rowBytes := t.levels[0].Bytes()/covered + 1
	c.results.Reset(c.Function.Result, 0)
	from, bytes := 0, 0
	for i, size := range sizes {
		bytes += size * rowBytes
		if bytes < c.stepBytes() && i < count-1 {
			continue
		}
		if err := t.appendResults(ctx, pieces, from, i+1); err != nil {
			return err
		}
		from, bytes = i+1, 0
	}
	return nil
}

// leavesOf cuts the rows at every end of the spans, and makes those count leaves in place of rows.
// A leaf that lies in no span is returned empty.
func leavesOf(pieces []spans) []span {
	var cuts []int
	for _, piece := range pieces {
		cuts = union(union(cuts, piece.from), piece.to)
	}
	opened := make([]int, len(cuts))
	for _, piece := range pieces {
		for side, positions := range [][]int{piece.from, piece.to} {
			at := 0
			for i, position := range positions {
				for cuts[at] < position {
					at++
				}
				positions[i] = at
				opened[at] += 1 - 2*side
			}
		}
	}
	leaves := make([]span, len(cuts)-1)
	open := 0
	for i := range leaves {
		open += opened[i]
		leaves[i] = span{cuts[i], cuts[i+keys.One(open > 0)]}
	}
	return leaves
}

// union merges two rising lists, without repeats.
func union(a, b []int) []int {
	all := make([]int, 0, len(a)+len(b))
	for len(a)+len(b) > 0 {
		if len(a) == 0 || len(b) > 0 && b[0] < a[0] {
			a, b = b, a
		}
		if len(all) == 0 || all[len(all)-1] != a[0] {
			all = append(all, a[0])
		}
		a = a[1:]
	}
	return all
}

func (t *tree) appendResults(ctx context.Context, pieces []spans, from, to int) error {
	states := t.newStates(to - from)
	for _, piece := range pieces {
		for i := from; i < to; i++ {
			t.cover(int32(i-from), span{piece.from[i], piece.to[i]})
		}
		if err := t.merge(ctx, states); err != nil {
			return err
		}
	}
	out := vector.New(t.results.Type, to-from)
	if err := states.Results(out, 0); err != nil {
		return err
	}
	t.results.Append(out)
	return t.holdLevels(ctx, t.results.Bytes()+out.Bytes()+states.Bytes())
}

// holdLevels reserves the tree's memory, and that many bytes more.
func (t *tree) holdLevels(ctx context.Context, bytes int) error {
	for _, level := range t.levels {
		bytes += level.Bytes()
	}
	return cmp.Or(pipeline.Cancelled(ctx), t.holdValues(ctx, bytes))
}

// cover lists the nodes that make up a span.
func (t *tree) cover(group int32, s span) {
	for level := 0; s.from < s.to; level++ {
		if level == len(t.leading) {
			t.leading, t.trailing = append(t.leading, merges{}), append(t.trailing, merges{})
		}
		parents := span{(s.from + fanout - 1) / fanout, s.to / fanout}
		if parents.from >= parents.to {
			t.leading[level].add(group, s)
			return
		}
		t.leading[level].add(group, span{s.from, parents.from * fanout})
		t.trailing[level].add(group, span{parents.to * fanout, s.to})
		s = parents
	}
}

// merge does the listed merges in the order of their rows: up the tree, then down.
func (t *tree) merge(ctx context.Context, states aggregate.States) error {
	if err := t.build(ctx, len(t.leading)); err != nil {
		return err
	}
	apply := func(m *merges, level int) error {
		defer m.clear()
		return states.Merge(m.to, t.levels[level], m.from)
	}
	for level := range t.leading {
		if err := apply(&t.leading[level], level); err != nil {
			return err
		}
	}
	for level := len(t.trailing) - 1; level >= 0; level-- {
		if err := apply(&t.trailing[level], level); err != nil {
			return err
		}
	}
	return nil
}

func (t *tree) build(ctx context.Context, levels int) error {
	for len(t.levels) < levels {
		nodes := t.leaves
		for range t.levels {
			nodes /= fanout
		}
		parents := make([]int32, nodes*fanout)
		children := vector.Identity(nil, nodes*fanout)
		for child := range parents {
			parents[child] = int32(child / fanout)
		}
		level := t.newStates(nodes)
		if err := level.Merge(parents, t.levels[len(t.levels)-1], children); err != nil {
			return err
		}
		t.levels = append(t.levels, level)
		if err := t.holdLevels(ctx, level.Bytes()); err != nil {
			return err
		}
	}
	return nil
}
