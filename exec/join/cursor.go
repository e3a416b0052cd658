package join

import (
	"github.com/deltasql/deltasql/internal/keys"
)

// cursor is where some probe rows stand among their candidates.
type cursor struct {
	// rows ascend. Those before first have no candidates left.
	rows  []int32
	first int
	// The candidates of each row are at the positions from at to end.
	at, end []int32
	// single says that each row has just the one at at.
	single  bool
	members []int32
	// skip, if not nil, passes over candidates that fail a threshold, which thresholds has for each row of the batch.
	skip       skipper
	thresholds []uint64
}

// skipper lists positions whose word reaches a threshold.
type skipper interface {
	// list fills out with those from at to end, and returns how many there were and where to go on.
	list(out []int32, at, end int32, threshold uint64) (n int, next int32)
	// prefetch reads what a list from each position reads first. The caller keeps the result.
	prefetch(positions []int32) uint64
}

// open gives each row the run of its group, and returns how many pairs that makes. The groups may be in c.at.
func (c *cursor) open(r runs, groups []int32) (pairs int) {
	c.first = 0
	c.members = r.members
	c.skip = nil
	c.single = r.starts == nil
	if c.single {
		return len(c.rows)
	}
	c.at, c.end = keys.Sized(c.at, len(groups)), keys.Sized(c.end, len(groups))
	at, end, starts := c.at, c.end, r.starts
	for i, group := range groups {
		at[i], end[i] = starts[group], starts[group+1]
		pairs += int(end[i] - at[i])
	}
	return pairs
}

func (c *cursor) isDone() bool { return c.first == len(c.rows) }

// step lists up to limit pairs, at most each for one row, and moves the cursor past them.
func (c *cursor) step(limit, each int, probe, build []int32) (_, _ []int32) {
	if c.single {
		from := c.first
		c.first = min(from+limit, len(c.rows))
		probe, build = append(probe[:0], c.rows[from:c.first]...), append(build[:0], c.at[from:c.first]...)
	} else {
		probe, build = keys.Sized(probe, limit+shortRun), keys.Sized(build, limit+shortRun)
		var pairs int
		if c.skip == nil {
			pairs = c.listRuns(limit, each, probe, build)
		} else {
			pairs = c.listSkipping(limit, each, probe, build)
		}
		probe, build = probe[:pairs], build[:pairs]
		for c.first < len(c.rows) && c.at[c.first] >= c.end[c.first] {
			c.first++
		}
	}
	if c.members != nil {
		keys.Pick(build, c.members, build)
	}
	return probe, build
}

// shortRun is how many pairs are written whatever a run's length, so that short runs take no branch.
const shortRun = 4

func (c *cursor) listRuns(limit, each int, probe, build []int32) (pairs int) {
	rows, positions, ends := c.rows, c.at, c.end
	for i := c.first; i < len(rows) && pairs < limit; i++ {
		row, at := rows[i], positions[i]
		n := min(int(ends[i]-at), each, limit-pairs)
		positions[i] = at + int32(n)
		for to, stop := pairs, pairs+n; ; {
			p, b := (*[shortRun]int32)(probe[to:]), (*[shortRun]int32)(build[to:])
			p[0], p[1], p[2], p[3] = row, row, row, row
			b[0], b[1], b[2], b[3] = at, at+1, at+2, at+3
			at += shortRun
			to += shortRun
			if to >= stop {
				break
			}
		}
		pairs += n
	}
	return pairs
}

func (c *cursor) listSkipping(limit, each int, probe, build []int32) (pairs int) {
	for i := c.first; i < len(c.rows) && pairs < limit; i++ {
		row := c.rows[i]
		var n int
		n, c.at[i] = c.skip.list(build[pairs:min(pairs+each, limit)], c.at[i], c.end[i], c.thresholds[row])
		for stop := pairs + n; pairs < stop; pairs++ {
			probe[pairs] = row
		}
	}
	return pairs
}

// retire takes out the rows that have no candidates left, and those whose flag is set if there are flags.
func (c *cursor) retire(done []bool) {
	if c.single {
		return
	}
	n := 0
	for i := c.first; i < len(c.rows); i++ {
		row, at, end := c.rows[i], c.at[i], c.end[i]
		c.rows[n], c.at[n], c.end[n] = row, at, end
		n += keys.One(at < end) & keys.One(done == nil || !done[row])
	}
	c.rows, c.at, c.end = c.rows[:n], c.at[:n], c.end[:n]
	c.first = 0
}
