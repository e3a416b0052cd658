package window

import (
	"cmp"
	"context"
	"sync"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
)

const (
	// summaryFanout is how many summaries of one size make one of the next.
	summaryFanout = 16
	// A summary is kept if it is this many times smaller than its rows, or tiny.
	summaryGain      = 64
	tinySummaryBytes = 512
)

// fold adds the rows of each span to the group of its index, in order. The spans
// follow one another, and are used up. The group after the last takes the rows between.
func (c *computation) fold(ctx context.Context, states aggregate.States, rows []span) error {
	for i := 0; i < len(rows); {
		s := &rows[i]
		if s.from >= s.to {
			i++
			continue
		}
		page := c.pageOf(s.from)
		var err error
		if extent := c.extent(page); s.from == extent.from && s.to >= extent.to {
			end := c.pageOf(s.to)
			s.from = c.pages[end].first
			err = c.addPages(ctx, states, int32(i), page, end)
		} else {
			first := s.from
			i = c.assign(rows, i, extent.to)
			err = c.update(ctx, states, page, first-extent.from)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// assign lists in groups those of the rows from the start of a span up to end, and returns the first span that goes on.
func (c *computation) assign(rows []span, i, end int) int {
	first := rows[i].from
	groups, filled := keys.Sized(c.groups, end-first), 0
	for ; i < len(rows); i++ {
		s := rows[i]
		if s.from >= s.to {
			continue
		}
		if s.from >= end {
			break
		}
		for ; filled < s.from-first; filled++ {
			groups[filled] = int32(len(rows))
		}
		for stop := min(s.to, end) - first; filled < stop; filled++ {
			groups[filled] = int32(i)
		}
		if s.to > end {
			rows[i].from = end
			break
		}
	}
	c.groups = groups[:filled]
	return i
}

// update adds a page's rows, from the first on, to groups.
func (c *computation) update(ctx context.Context, states aggregate.States, page, first int) error {
	rows, err := c.read(page)
	if err != nil {
		return err
	}
	c.piece.Slice(pipeline.Pick(&c.view, rows, c.Positions), first, first+len(c.groups))
	if err := states.Update(c.groups, c.piece.Columns); err != nil {
		return err
	}
	return cmp.Or(pipeline.Cancelled(ctx), c.holdValues(ctx, 2*states.Bytes()))
}

// summaryKey names the state of one call over a power of summaryFanout pages, from a multiple of that.
type summaryKey struct{ call, page, pages int }

// summary is made by the first worker that needs it. Its state stays nil if it is too large to keep.
type summary struct {
	mu    sync.Mutex
	tried bool
	state aggregate.States
}

func (b *book) summary(key summaryKey) *summary {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.summaries == nil {
		b.summaries = map[summaryKey]*summary{}
	}
	if b.summaries[key] == nil {
		b.summaries[key] = &summary{}
	}
	return b.summaries[key]
}

// addPages adds whole pages to a group, by as few summaries as cover them.
func (c *computation) addPages(ctx context.Context, states aggregate.States, group int32, from, to int) error {
	for from < to {
		pages := 1
		for from%(pages*summaryFanout) == 0 && from+pages*summaryFanout <= to {
			pages *= summaryFanout
		}
		if err := c.addSummary(ctx, states, group, from, pages); err != nil {
			return err
		}
		from += pages
	}
	return nil
}

func (c *computation) addSummary(ctx context.Context, states aggregate.States, group int32, page, pages int) error {
	s := c.summary(summaryKey{c.number, page, pages})
	state, err := c.summarize(ctx, s, page, pages)
	switch {
	case err != nil:
		return err
	case state == nil:
		return c.addParts(ctx, states, group, page, pages)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return states.Merge([]int32{group}, state, []int32{0})
}

// summarize returns a summary's state. One that is too large to keep is returned only to the worker that made it.
func (c *computation) summarize(ctx context.Context, s *summary, page, pages int) (aggregate.States, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.tried {
		return s.state, nil
	}
	s.tried = true
	state := c.newStates(1)
	if err := c.addParts(ctx, state, 0, page, pages); err != nil {
		return nil, err
	}
	rowBytes := 0
	for i := range pages {
		rowBytes += c.pages[page+i].rows.Bytes
	}
	if bytes := state.Bytes(); bytes > max(rowBytes/summaryGain, tinySummaryBytes) || !c.memory.TryGrow(int64(bytes)) {
		return state, nil
	}
	// A copy has none of the buffers that taking rows needs.
	kept, only := c.newStates(1), []int32{0}
	if err := kept.Merge(only, state, only); err != nil {
		return nil, err
	}
	s.state = kept
	return kept, nil
}

// addParts adds what a summary is made of: smaller ones, or a page's rows.
func (c *computation) addParts(ctx context.Context, states aggregate.States, group int32, page, pages int) error {
	if pages == 1 {
		c.groups = keys.Sized(c.groups, c.pages[page].rows.Rows)
		for row := range c.groups {
			c.groups[row] = group
		}
		return c.update(ctx, states, page, 0)
	}
	for part := page; part < page+pages; part += pages / summaryFanout {
		if err := c.addSummary(ctx, states, group, part, pages/summaryFanout); err != nil {
			return err
		}
		if err := c.holdValues(ctx, 2*states.Bytes()); err != nil {
			return err
		}
	}
	return nil
}
