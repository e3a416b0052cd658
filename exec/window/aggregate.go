package window

import (
	"cmp"
	"context"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// aggregate computes an aggregate over each row's frame, once for neighbours with the same frame.
func (p *part) aggregate(ctx context.Context, call *Call, args []*vector.Vector) (*vector.Vector, error) {
	frames := p.frames(call)
	frameOf := make([]int32, p.rows.Rows)
	// owners has a row for each distinct frame.
	var owners []int32
	for row, frame := range frames {
		if row == 0 || frame != frames[row-1] || call.Exclude != plan.ExcludeNone || p.partitions.of[row] != p.partitions.of[row-1] {
			owners = append(owners, int32(row))
		}
		frameOf[row] = int32(len(owners) - 1)
	}
	var results *vector.Vector
	var err error
	grows := call.Start.Kind == plan.UnboundedPreceding && call.Exclude == plan.ExcludeNone
	if grows && (call.Function.Compact && !call.Distinct || len(owners) == len(p.partitions.starts)-1) {
		results, err = p.accumulate(call, args, frames, owners)
	} else {
		results, err = p.overTree(ctx, call, args, frames, owners)
	}
	if err != nil || len(owners) == len(frames) {
		return results, err
	}
	return gathered(results, frameOf), nil
}

// accumulate serves frames that start with their partition. Each frame's state
// takes the rows that the one before lacks, and then that one's state.
func (p *part) accumulate(call *Call, args []*vector.Vector, frames []span, owners []int32) (*vector.Vector, error) {
	groups := make([]int32, p.rows.Rows)
	unframed := int32(len(owners))
	for row := range groups {
		groups[row] = unframed
	}
	var later, earlier []int32
	for number, owner := range owners {
		added := frames[owner]
		if number > 0 && p.partitions.of[owner] == p.partitions.of[owners[number-1]] {
			added.from = frames[owners[number-1]].to
			later, earlier = append(later, int32(number)), append(earlier, int32(number-1))
		}
		for row := added.from; row < added.to; row++ {
			groups[row] = int32(number)
		}
	}
	states := call.NewStates(p.Query.Env)
	states.Resize(len(owners) + 1)
	if err := states.Update(groups, args); err != nil {
		return nil, err
	}
	if err := states.Merge(later, states, earlier); err != nil {
		return nil, err
	}
	results := vector.New(call.Function.Result, len(owners))
	return results, states.Results(results, 0)
}

// fanout is how many nodes of one level of a tree make a node of the next.
const fanout = 4

// tree is a segment tree of states: level 0 has one for each row. Any span of
// rows is the merge of a few nodes from each level. Levels are built on demand.
type tree struct {
	newStates func(groups int) aggregate.States
	levels    []aggregate.States
	rows      int
	// leading and trailing list, by level, the merges at the two ends of the spans.
	leading, trailing []merges
}

type merges struct{ to, from []int32 }

func (m *merges) add(to int32, from span) {
	for node := from.from; node < from.to; node++ {
		m.to, m.from = append(m.to, to), append(m.from, node)
	}
}

// maxFrameRows bounds the rows that the frames of one step hold, for states that keep them.
const maxFrameRows = 1 << 18

func (p *part) overTree(ctx context.Context, call *Call, args []*vector.Vector, frames []span, owners []int32) (*vector.Vector, error) {
	t := &tree{rows: p.rows.Rows, newStates: func(groups int) aggregate.States {
		states := call.NewStates(p.Query.Env)
		states.Resize(groups)
		return states
	}}
	t.levels = append(t.levels, t.newStates(t.rows))
	if err := t.levels[0].Update(p.sequence, args); err != nil {
		return nil, err
	}
	results := vector.New(call.Function.Result, 0)
	reservation := p.Query.Memory.Reserve("a window aggregate")
	defer reservation.Release()
	var pieces [][3]span
	var rows int
	for number, owner := range owners {
		pieces = append(pieces, p.pieces(call, frames[owner], int(owner)))
		if !call.Function.Compact || call.Distinct {
			rows += int(frames[owner].to - frames[owner].from)
		}
		if len(pieces) < p.Query.BatchSize && rows < maxFrameRows && number < len(owners)-1 {
			continue
		}
		if err := t.appendResults(results, pieces); err != nil {
			return nil, err
		}
		if err := cmp.Or(pipeline.Cancelled(ctx), reservation.GrowTo(ctx, int64(results.Bytes()+t.bytes()))); err != nil {
			return nil, err
		}
		pieces, rows = pieces[:0], 0
	}
	return results, nil
}

// bytes leaves out level 0, which the part has reserved.
func (t *tree) bytes() (bytes int) {
	for _, level := range t.levels[1:] {
		bytes += level.Bytes()
	}
	return bytes
}

func (t *tree) appendResults(results *vector.Vector, frames [][3]span) error {
	states := t.newStates(len(frames))
	for piece := range 3 {
		for number := range frames {
			t.cover(int32(number), frames[number][piece])
		}
		if err := t.merge(states); err != nil {
			return err
		}
	}
	out := vector.New(results.Type, len(frames))
	if err := states.Results(out, 0); err != nil {
		return err
	}
	results.Append(out)
	return nil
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
func (t *tree) merge(states aggregate.States) error {
	if err := t.build(len(t.leading)); err != nil {
		return err
	}
	apply := func(m *merges, level int) error {
		to, from := m.to, m.from
		m.to, m.from = to[:0], from[:0]
		return states.Merge(to, t.levels[level], from)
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

func (t *tree) build(levels int) error {
	for len(t.levels) < levels {
		nodes := t.rows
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
	}
	return nil
}
