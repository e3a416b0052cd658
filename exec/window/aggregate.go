package window

import (
	"cmp"
	"context"
	"slices"

	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

// aggregate computes an aggregate over each row's frame, once for neighbours with the same frame.
func (c *computation) aggregate(ctx context.Context, pieces []spans) (*vector.Vector, error) {
	if c.Exclude != plan.ExcludeNone {
		return &c.results, c.overFrames(ctx, pieces)
	}
	frames := &pieces[0]
	c.picks = frames.compact(c.picks)
	count := len(frames.from)
	last := frames.at(count - 1)
	if count == 1 && last == c.last {
		// The frame goes on from the last page.
		for row := range c.picks {
			c.picks[row] = int32(c.results.Len() - 1)
		}
		c.out.Gather(&c.results, c.picks)
		return &c.out, nil
	}
	err := c.overFrames(ctx, pieces)
	c.last = last
	if err != nil || count == len(c.picks) {
		return &c.results, err
	}
	c.out.Gather(&c.results, c.picks)
	return &c.out, nil
}

// compact drops the spans that repeat the one before, and returns where each went.
func (s *spans) compact(buffer []int32) []int32 {
	places := keys.Sized(buffer, len(s.from))
	from, to := s.from, s.to[:len(s.from)]
	last, previous := -1, span{-1, -1}
	for i := range places {
		current := span{from[i], to[i]}
		last += keys.One((current.from^previous.from)|(current.to^previous.to) != 0)
		from[last], to[last] = current.from, current.to
		places[i] = int32(last)
		previous = current
	}
	*s = spans{from[:last+1], to[:last+1]}
	return places
}

func (c *computation) newStates(groups int) aggregate.States {
	states := c.NewStates(c.Query.Env)
	states.Resize(groups)
	return states
}

// emptyStates is newStates, with the memory of some that are no longer needed if it can.
func (c *computation) emptyStates(groups int) aggregate.States {
	for len(c.retired) > 0 {
		states := c.retired[len(c.retired)-1]
		c.retired = c.retired[:len(c.retired)-1]
		if aggregate.Forget(states) {
			states.Resize(groups)
			return states
		}
	}
	return c.newStates(groups)
}

// retire offers states, or nil, for reuse.
func (c *computation) retire(states aggregate.States) {
	if states != nil {
		c.retired = append(c.retired, states)
	}
}

// overFrames fills results.
func (c *computation) overFrames(ctx context.Context, pieces []spans) error {
	if !c.Function.Compact || c.Distinct && !c.Function.IgnoresDuplicates {
		return c.overKeptValues(ctx, pieces)
	}
	count := len(pieces[0].from)
	all := vector.SharedIdentity(count)
	states, err := c.slide(ctx, pieces[0])
	if err != nil {
		return err
	}
	for _, piece := range pieces[1:] {
		more, err := c.slide(ctx, piece)
		if err != nil {
			return err
		}
		if err := states.Merge(all, more, all); err != nil {
			return err
		}
		c.retire(more)
	}
	if len(pieces) == 1 {
		c.retire(c.carried)
		c.carried = states
		c.carriedGroup = int32(count - 1)
	} else {
		c.retire(states)
	}
	c.results.Reset(c.Function.Result, count)
	return states.Results(&c.results, 0)
}

// slide returns a state for each frame, at the cost of a few merges whatever its size. Nothing is
// ever subtracted, so floats do not drift and any compact aggregate will do.
//
// Frames that overlap are split at one pivot. The state of the part after it is that of the frame
// before, with the rows that have come. That of the part before it is the next frame's, with the rows that go.
//
//	frame 0    [ falling  |rising )
//	frame 1       [       |          )
//	frame 2           [   |             )
func (c *computation) slide(ctx context.Context, frames spans) (aggregate.States, error) {
	count := len(frames.from)
	rising, falling := keys.Sized(c.rising, count), keys.Sized(c.falling, count)
	c.rising, c.falling = rising, falling
	c.forward.clear()
	c.backward.clear()
	pivot, reached, falls := -1, 0, false
	for i := range rising {
		frame := frames.at(i)
		switch {
		case frame.from <= pivot:
			rising[i] = span{reached, frame.to}
			c.forward.link(i, i-1)
			if frame.from < pivot {
				falling[i-1].to = frame.from
				c.backward.link(i-1, i)
			}
		case frame.from >= reached:
			pivot = frame.from
			rising[i] = frame
		default:
			pivot = frame.to
			rising[i] = span{}
			falls = true
		}
		falling[i] = span{frame.from, pivot}
		reached = frame.to
	}
	states := c.emptyStates(count + 1)
	if c.carried != nil && c.last.from == rising[0].from {
		rising[0].from = c.last.to
		if err := states.Merge([]int32{0}, c.carried, []int32{c.carriedGroup}); err != nil {
			return nil, err
		}
	}
	if err := c.chain(ctx, states, rising, &c.forward); err != nil || !falls {
		return states, err
	}
	slices.Reverse(c.backward.to)
	slices.Reverse(c.backward.from)
	before, all := c.emptyStates(count+1), vector.SharedIdentity(count)
	defer c.retire(before)
	if err := c.chain(ctx, before, falling, &c.backward); err != nil {
		return nil, err
	}
	return states, states.Merge(all, before, all)
}

func (m *merges) link(to, from int) {
	m.to = append(m.to, int32(to))
	m.from = append(m.from, int32(from))
}

// chain gives each group its own rows, and then the state of its neighbour.
func (c *computation) chain(ctx context.Context, states aggregate.States, rows []span, links *merges) error {
	if err := c.fold(ctx, states, rows); err != nil {
		return err
	}
	return cmp.Or(states.Merge(links.to, states, links.from), c.hold(ctx, 2*states.Bytes()))
}
