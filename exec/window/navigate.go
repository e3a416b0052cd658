package window

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/expr/aggregate"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// A navigation function counts among the rows that it sees: all, or with IGNORE NULLS those with a value.
// An index is such a count from the start of the book.
const (
	// absent is the index of a row that does not exist, and unknown that of a NULL offset.
	absent  = -1
	unknown = -2
	// farthest is beyond any book, and leaves room for sums.
	farthest = 1 << 60
)

// shift is lag for the direction -1, and lead for 1.
func (c *computation) shift(ctx context.Context, direction int) error {
	partitions := c.partitions()
	bounds, own := &c.frames, &c.excluding[0]
	bounds.from = keys.Pick(bounds.from, partitions.starts, partitions.of)
	bounds.to = keys.Pick(bounds.to, partitions.starts[1:], partitions.of)
	own.resize(c.rows.Rows)
	for row := range own.from {
		own.from[row], own.to[row] = c.here.from+row, c.here.from+row+1
	}
	if err := c.toIndexes([]spans{*bounds, *own}); err != nil {
		return err
	}
	var offsets []int64
	var nulls []bool
	if len(c.Positions) > 1 {
		offsets, nulls = vector.Values[int64](c.argument(1)), c.argument(1).Nulls
	}
	indexes := keys.Sized(c.positions, c.rows.Rows)
	c.positions = indexes
	for row := range indexes {
		offset := direction
		if offsets != nil {
			offset *= int(min(max(offsets[row], -farthest), farthest))
		}
		index := own.from[row] + offset
		if offset > 0 {
			index = own.to[row] + offset - 1
		}
		switch {
		case nulls != nil && nulls[row] || offset == 0 && own.from[row] == own.to[row]:
			index = unknown
		case index < bounds.from[row] || index >= bounds.to[row]:
			index = absent
		}
		indexes[row] = index
	}
	return c.fetch(ctx, indexes)
}

// frameValue is first_value, last_value and nth_value.
func (c *computation) frameValue(ctx context.Context) error {
	pieces, err := c.pieces()
	if err != nil {
		return err
	}
	if err := c.toIndexes(pieces); err != nil {
		return err
	}
	kind := c.Function.Window
	if kind == aggregate.LastValue {
		slices.Reverse(pieces)
	}
	c.positions = keys.Sized(c.positions, c.rows.Rows)
	for row := range c.positions {
		c.positions[row] = absent
		passed := 0
		if kind == aggregate.NthValue {
			if c.argument(1).IsNull(row) {
				continue
			}
			n := vector.At[int64](c.argument(1), row)
			if n <= 0 {
				return sqlerr.New(sqlerr.InvalidArgumentForNthValue, "argument of nth_value must be greater than zero")
			}
			passed = int(n - 1)
		}
		for i := range pieces {
			piece := pieces[i].at(row)
			if size := piece.to - piece.from; passed >= size {
				passed -= size
				continue
			}
			c.positions[row] = piece.from + passed
			if kind == aggregate.LastValue {
				c.positions[row] = piece.to - 1
			}
			break
		}
	}
	return c.fetch(ctx, c.positions)
}

// toIndexes replaces positions by how many rows the call sees before them.
func (c *computation) toIndexes(lists []spans) error {
	for i := 0; i < len(lists) && c.IgnoreNulls; i++ {
		if err := cmp.Or(c.countBefore(lists[i].from), c.countBefore(lists[i].to)); err != nil {
			return err
		}
	}
	return nil
}

func (c *computation) countBefore(positions []int) error {
	for len(positions) > 0 {
		page := min(c.pageOf(positions[0]), c.pageCount()-1)
		rows, err := c.read(page)
		if err != nil {
			return err
		}
		extent, values := c.extent(page), rows.Columns[c.Positions[0]]
		at, count := extent.from, c.firstIndex(page)
		for ; len(positions) > 0 && positions[0] <= extent.to; positions = positions[1:] {
			for ; at < positions[0]; at++ {
				count += keys.One(!values.IsNull(at - extent.from))
			}
			positions[0] = count
		}
	}
	return nil
}

func (c *computation) firstIndex(page int) int {
	if c.IgnoreNulls {
		return c.pages[page].valuesBefore[c.number]
	}
	return c.pages[page].first
}

// fetch makes the first argument's values at some indexes the results. It reads each page once.
func (c *computation) fetch(ctx context.Context, indexes []int) error {
	c.picks = keys.Sized(c.picks, len(indexes))
	wanted, rising, previous := c.groups[:0], true, 0
	for row, index := range indexes {
		c.picks[row] = -1
		if index >= 0 {
			wanted = append(wanted, int32(row))
			rising = rising && index >= previous
			previous = index
		}
	}
	c.groups = wanted
	if !rising {
		slices.SortFunc(wanted, func(a, b int32) int { return cmp.Compare(indexes[a], indexes[b]) })
	}
	values := &c.results
	values.Reset(c.argument(0).Type, 0)
	for len(wanted) > 0 {
		taken, err := c.fetchFromPage(indexes, wanted)
		if err := cmp.Or(err, pipeline.Cancelled(ctx), c.hold(ctx, values.Bytes())); err != nil {
			return err
		}
		wanted = wanted[taken:]
	}
	if len(c.Positions) > 2 {
		defaults := c.groups[:0]
		for row, index := range indexes {
			if index == absent {
				c.picks[row] = int32(values.Len() + len(defaults))
				defaults = append(defaults, int32(row))
			}
		}
		values.AppendSelected(c.argument(2), defaults)
	}
	keys.GatherOrNull(&c.out, values, c.picks)
	return nil
}

// fetchFromPage serves those of the wanted rows whose values are on the first one's page, and counts them.
func (c *computation) fetchFromPage(indexes []int, wanted []int32) (taken int, err error) {
	page := sort.Search(c.pageCount(), func(page int) bool { return c.firstIndex(page+1) > indexes[wanted[0]] })
	rows, err := c.read(page)
	if err != nil {
		return 0, err
	}
	source, first, end := rows.Columns[c.Positions[0]], c.firstIndex(page), c.firstIndex(page+1)
	selection, previous, base := c.selection[:0], -1, c.results.Len()-1
	for _, row := range wanted {
		index := indexes[row]
		if index >= end {
			break
		}
		if index != previous {
			selection = append(selection, int32(index-first))
			previous = index
		}
		c.picks[row] = int32(base + len(selection))
		taken++
	}
	c.selection = selection
	if c.IgnoreNulls && source.Nulls != nil {
		c.seen = keys.SelectFlags(c.seen, source.Nulls, false)
		keys.Pick(selection, c.seen, selection)
	}
	c.results.AppendSelected(source, selection)
	return taken, nil
}
