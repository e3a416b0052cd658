package scan

import (
	"context"
	"slices"
	"sort"

	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/prune"
	"github.com/deltasql/deltasql/internal/vector"
)

// A row group for which no memory was set aside is fetched whole only up to a share of the
// limit, or the size of those that are usual. A larger one is read a page at a time.
const (
	fetchShare = 4
	leastFetch = 80 << 20
)

// morsel is what one worker reads at a time: a row group, or some of its rows.
type morsel struct {
	*rowGroup
	parquet.RowRange
}

// rowGroup is a row group that statistics did not rule out.
type rowGroup struct {
	file *openFile
	// stored is nil if the log alone gives the rows.
	stored *parquet.RowGroup
	// ordinal is the group's place among its file's.
	ordinal int
	// reserved is the memory that was set aside to fetch it ahead.
	reserved int64

	// prepared sets the ranges of rows to read, and fetches their pages.
	prepared job
	ranges   []parquet.RowRange
}

// appendRanges adds the morsel's share of its prepared group's ranges.
func (m morsel) appendRanges(ranges []parquet.RowRange) []parquet.RowRange {
	for _, r := range m.ranges {
		r.From, r.To = max(r.From, m.From), min(r.To, m.To)
		if r.From < r.To {
			ranges = append(ranges, r)
		}
	}
	return ranges
}

func (m morsel) endsGroup() bool { return m.stored == nil || m.To == m.stored.Rows() }

func (g *rowGroup) prepare(ctx context.Context) error {
	s := g.file.scan
	wanted := g.wanted(g.stored.Ranges)
	if g.stored.Rows() == 0 || len(wanted) == 0 {
		return nil
	}
	bounded := s.storedPaths(s.pruner.Bounded())
	indexed := bounded
	if g.file.Ranges != nil && len(bounded) == 0 && len(s.stored) > 0 {
		// With any column's index come the places of all pages.
		indexed = [][]int{{0}}
	}
	if err := g.stored.LoadIndexes(ctx, indexed, s.storedPaths(s.pruner.Probed())); err != nil {
		return err
	}
	if len(bounded) > 0 {
		matching, err := g.matchingRanges(ctx, bounded)
		if err != nil {
			return err
		}
		wanted = g.wanted(matching)
	}
	g.stored.Ranges = wanted
	g.ranges = wanted
	if len(g.ranges) == 0 {
		return nil
	}
	skipped := g.stored.Rows()
	for _, r := range g.ranges {
		skipped -= r.To - r.From
	}
	s.counters.groupsRead.Add(1)
	s.counters.rowsSkipped.Add(skipped)
	if limit := s.query.Memory.Limit(); limit > 0 && g.reserved == 0 && g.stored.FetchSize() > max(limit/fetchShare, leastFetch) {
		return nil
	}
	return g.stored.Fetch(ctx)
}

// wanted narrows ranges of the group's rows to those of its file that are to be read.
func (g *rowGroup) wanted(ranges []parquet.RowRange) []parquet.RowRange {
	if g.file.Ranges == nil {
		return ranges
	}
	var both []parquet.RowRange
	first := g.stored.FirstRow()
	for _, r := range ranges {
		next := sort.Search(len(g.file.Ranges), func(i int) bool { return g.file.Ranges[i].To > first+r.From })
		for _, w := range g.file.Ranges[next:] {
			if w.From >= first+r.To {
				break
			}
			both = append(both, parquet.RowRange{From: max(r.From, w.From-first), To: min(r.To, w.To-first)})
		}
	}
	return both
}

func (s *scan) storedPaths(fields []prune.Field) [][]int {
	var paths [][]int
	for _, field := range fields {
		if path := s.storedPath(field); path != nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// matchingRanges prunes by Bloom filters and the page index. Columns end their
// pages at different rows, so the zones are the runs between any two page ends.
func (g *rowGroup) matchingRanges(ctx context.Context, paths [][]int) ([]parquet.RowRange, error) {
	s := g.file.scan
	pages := make([]*parquet.Bounds, len(paths))
	cuts := []int64{0, g.stored.Rows()}
	for i, path := range paths {
		if bounds := g.stored.PageBounds(path); bounds != nil {
			pages[i] = bounds
			var end int64
			for _, rows := range bounds.Rows {
				end += rows
				cuts = append(cuts, end)
			}
		}
	}
	slices.Sort(cuts)
	cuts = slices.Compact(cuts)
	starts := cuts[:len(cuts)-1]
	zones := prune.Zones{
		Values: g.file.values(len(starts)),
		Bounds: func(field prune.Field) *prune.Bounds {
			stored := s.storedPath(field)
			if i := slices.IndexFunc(paths, func(path []int) bool { return slices.Equal(path, stored) }); i >= 0 {
				return boundsAt(pages[i], starts)
			}
			return nil
		},
	}
	kept := vector.Identity(nil, len(starts))
	if g.file.Costly && len(starts) > 1 {
		kept = s.pruner.Keep(zones, kept)
	}
	var err error
	// One page costs a request, as asking a filter does.
	if len(kept) > 1 || len(starts) == 1 {
		zones.MayContain = func(field prune.Field, values []vector.Value) (may bool) {
			path := s.storedPath(field)
			if path == nil || err != nil {
				return true
			}
			may, err = g.stored.MayContain(ctx, path, values)
			return may
		}
		kept = s.pruner.Keep(zones, kept)
	}

	var ranges []parquet.RowRange
	for _, zone := range kept {
		if last := len(ranges) - 1; last >= 0 && ranges[last].To == cuts[zone] {
			ranges[last].To = cuts[zone+1]
		} else {
			ranges = append(ranges, parquet.RowRange{From: cuts[zone], To: cuts[zone+1]})
		}
	}
	return ranges, err
}

// boundsAt gives each zone the bounds of the page that it starts in.
func boundsAt(pages *parquet.Bounds, starts []int64) *prune.Bounds {
	if pages == nil {
		return nil
	}
	if len(starts) == len(pages.Rows) && !slices.Contains(pages.Rows, 0) {
		return zoneBounds(pages)
	}
	b := &prune.Bounds{Min: &vector.Vector{}, Max: &vector.Vector{}}
	var chosen []int32
	page, end := 0, pages.Rows[0]
	for _, start := range starts {
		for start >= end {
			page++
			end += pages.Rows[page]
		}
		chosen = append(chosen, int32(page))
		b.Nulls = append(b.Nulls, pages.Nulls[page])
		b.Rows = append(b.Rows, pages.Rows[page])
	}
	b.Min.Gather(pages.Min, chosen)
	b.Max.Gather(pages.Max, chosen)
	return b
}
