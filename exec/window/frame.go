package window

import "github.com/deltasql/deltasql/planner/plan"

// span is the rows from one up to another. It is empty unless from < to.
type span struct{ from, to int32 }

// frames returns each row's frame, before any exclusion.
func (p *part) frames(call *Call) []span {
	frames := make([]span, p.rows.Rows)
	start, end := p.locator(call, call.Start, 0), p.locator(call, call.End, 1)
	for row := range frames {
		from := start(row)
		frames[row] = span{from, max(from, end(row))}
	}
	return frames
}

// locator returns the function that places a bound, for rows in rising order.
// With after 1 it gives the row after the bound, and with 0 the bound's first.
func (p *part) locator(call *Call, bound Bound, after int) func(row int) int32 {
	offset := bound.Offset
	if bound.Kind == plan.Preceding {
		offset = -offset
	}
	switch {
	case bound.Kind == plan.UnboundedPreceding:
		return p.partitions.start
	case bound.Kind == plan.UnboundedFollowing:
		return p.partitions.end
	case call.Unit == plan.RowsFrame:
		return func(row int) int32 { return p.withinPartition(row, row+offset+after) }
	case call.Unit == plan.GroupsFrame || bound.Kind == plan.CurrentRow:
		return func(row int) int32 {
			group := min(max(int(p.peers.of[row])+offset+after, 0), len(p.peers.starts)-1)
			return p.withinPartition(row, int(p.peers.starts[group]))
		}
	}
	return p.rangeLocator(bound, after)
}

func (p *part) withinPartition(row, target int) int32 {
	return int32(min(max(target, int(p.partitions.start(row))), int(p.partitions.end(row))))
}

// rangeLocator moves one position forward as the rows' keys rise. The moved
// value of a NULL key is NULL, so such a row's bounds are those of its peers.
func (p *part) rangeLocator(bound Bound, after int) func(row int) int32 {
	key := p.OrderBy[0]
	sorted, moved := p.rows.Columns[bound.Key], p.rows.Columns[bound.Value]
	var at int32
	return func(row int) int32 {
		at = max(at, p.partitions.start(row))
		for end := p.partitions.end(row); at < end && key.Compare(sorted, int(at), moved, row) < after; {
			at++
		}
		return at
	}
}

// pieces returns what is left of a row's frame after the exclusion, in order.
func (p *part) pieces(call *Call, frame span, row int) [3]span {
	current := span{int32(row), int32(row) + 1}
	hole, kept := span{p.peers.start(row), p.peers.end(row)}, span{}
	switch call.Exclude {
	case plan.ExcludeNone:
		return [3]span{frame}
	case plan.ExcludeCurrentRow:
		hole = current
	case plan.ExcludeTies:
		kept = span{max(current.from, frame.from), min(current.to, frame.to)}
	}
	return [3]span{{frame.from, min(hole.from, frame.to)}, kept, {max(hole.to, frame.from), frame.to}}
}
