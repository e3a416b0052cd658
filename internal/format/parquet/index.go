package parquet

import (
	"context"
	"errors"
	"math"
	"sync"

	"github.com/deltasql/deltasql/internal/format/parquet/thrift"
)

var errBadIndex = errors.New("a page index is malformed")

// pageLocation is an entry of an offset index. Its span includes the page's header.
type pageLocation struct {
	span
	firstRow int64
}

// maxKeptIndex is the size up to which a remote file's page index stays with its footer.
const maxKeptIndex = 1 << 20

// keptIndex is a file's whole page index, fetched once so that later queries save a round trip.
type keptIndex struct {
	// span is empty if the index is not to be kept.
	span
	mu      sync.Mutex
	fetched segments
}

// wholeIndex returns the span that holds the page indexes of all row groups, if it is short enough.
func (f *footer) wholeIndex() span {
	first, end := int64(math.MaxInt64), int64(0)
	for _, group := range f.groups {
		for i := range group.chunks {
			for _, index := range []span{group.chunks[i].columnIndex, group.chunks[i].offsetIndex} {
				if index.length > 0 {
					first, end = min(first, index.offset), max(end, index.end())
				}
			}
		}
	}
	if end == 0 || end-first > maxKeptIndex {
		return span{}
	}
	return span{first, end - first}
}

func (k *keptIndex) load(ctx context.Context, o Object) (segments, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.fetched == nil {
		fetched, err := o.fetch(ctx, []span{k.span})
		if err != nil {
			return nil, err
		}
		k.fetched = fetched
	}
	return k.fetched, nil
}

// LoadIndexes fetches the page indexes of the fields in bounded, and the small Bloom
// filters of those in probed. A field is a path of positions: a column's, then
// those of struct fields.
func (g *RowGroup) LoadIndexes(ctx context.Context, bounded, probed [][]int) error {
	var blooms []span
	for _, path := range probed {
		if chunk := g.leafChunk(path); chunk != nil && chunk.bloom.length <= wholeBloom {
			blooms = append(blooms, chunk.bloom)
		}
	}
	file := g.projection.file
	indexes := g.indexSpans(bounded)
	var err error
	if len(indexes) > 0 && file.index.length > 0 {
		if g.indexes, err = file.index.load(ctx, file.object); err == nil {
			g.blooms, err = g.fetchBlooms(ctx, blooms)
		}
	} else if g.keepsIndexes() && !file.object.Costly {
		if g.indexes, err = g.keptIndexes(ctx, indexes); err == nil {
			g.blooms, err = g.fetchBlooms(ctx, blooms)
		}
	} else {
		g.indexes, err = file.object.fetch(ctx, append(blooms, indexes...))
		g.blooms = g.indexes
	}
	if err == nil && len(indexes) > 0 {
		err = g.parseOffsetIndexes()
	}
	return file.object.blame(err)
}

// indexSpans lists the fields' column indexes and, if there are any, every leaf's offset index.
func (g *RowGroup) indexSpans(bounded [][]int) []span {
	var spans []span
	for _, path := range bounded {
		if chunk := g.leafChunk(path); chunk != nil && chunk.columnIndex.length > 0 {
			spans = append(spans, chunk.columnIndex)
		}
	}
	if len(spans) > 0 {
		for _, leaf := range g.projection.leaves {
			spans = append(spans, g.chunk(leaf).offsetIndex)
		}
	}
	return spans
}

// leafChunk returns nil unless the field is stored as one leaf.
func (g *RowGroup) leafChunk(path []int) *chunkInfo {
	if b := g.projection.resolve(path); b.node != nil && b.node.shape == leafShape {
		return g.chunk(b)
	}
	return nil
}

func (g *RowGroup) parseOffsetIndexes() error {
	g.pages = make([][]pageLocation, len(g.projection.leaves))
	for i, leaf := range g.projection.leaves {
		if chunk := g.chunk(leaf); chunk.offsetIndex.length > 0 {
			r := thrift.Reader{Rest: g.indexes.of(chunk.offsetIndex)}
			g.pages[i] = parseOffsetIndex(&r)
			if r.Err != nil || !tilesChunk(g.pages[i], chunk.pages, g.Rows()) {
				return errBadIndex
			}
		}
	}
	return nil
}

func parseOffsetIndex(r *thrift.Reader) (pages []pageLocation) {
	for id, kind := range r.Fields() {
		if id != 1 || kind != thrift.List {
			r.Skip(kind)
			continue
		}
		count, _ := r.List()
		for range count {
			var fields [4]int64
			for id, kind := range r.Fields() {
				if id >= 1 && id < len(fields) {
					fields[id] = r.Int()
				} else {
					r.Skip(kind)
				}
			}
			pages = append(pages, pageLocation{span{fields[1], fields[2]}, fields[3]})
		}
	}
	return pages
}

// tilesChunk checks that pages lie in order within their chunk, from its first row on.
func tilesChunk(pages []pageLocation, chunk span, rows int64) bool {
	offset, row := chunk.offset, int64(0)
	for _, p := range pages {
		if p.offset < offset || !p.within(chunk.end()) || p.firstRow < row || p.firstRow > rows {
			return false
		}
		offset = p.end()
		row = p.firstRow
	}
	return len(pages) == 0 || pages[0].firstRow == 0
}

// PageBounds describes the pages of a field whose index was loaded, or returns nil. The result must not be changed.
func (g *RowGroup) PageBounds(path []int) *Bounds {
	chunk := g.leafChunk(path)
	leaf := g.projection.resolve(path)
	if chunk == nil || chunk.columnIndex.length == 0 || len(g.pagesOf(leaf.firstLeaf)) < 2 {
		return nil
	}
	if g.keepsIndexes() {
		return g.keptBounds(chunk, leaf)
	}
	return g.parseBounds(chunk, leaf)
}

func (g *RowGroup) parseBounds(chunk *chunkInfo, leaf *binding) *Bounds {
	pages := g.pages[leaf.firstLeaf]
	runs := make([]runStatistics, len(pages))
	for i, page := range pages {
		end := g.Rows()
		if i+1 < len(pages) {
			end = pages[i+1].firstRow
		}
		runs[i] = runStatistics{rows: end - page.firstRow, nulls: -1}
	}
	r := thrift.Reader{Rest: g.indexes.of(chunk.columnIndex)}
	if !parseColumnIndex(&r, runs, chunk.ordered) {
		return nil
	}
	return leaf.bounds(runs)
}

func parseColumnIndex(r *thrift.Reader, runs []runStatistics, ordered bool) bool {
	const nullPages, minValues, maxValues, nullCounts = 1, 2, 3, 5
	empty := make([]bool, len(runs))
	for id, kind := range r.Fields() {
		if kind != thrift.List || id > nullCounts || !ordered && (id == minValues || id == maxValues) {
			r.Skip(kind)
			continue
		}
		if count, _ := r.List(); count != len(runs) {
			return false
		}
		for i := range runs {
			switch id {
			case nullPages:
				empty[i] = r.Bool()
			case minValues:
				runs[i].min = r.Binary()
			case maxValues:
				runs[i].max = r.Binary()
			default:
				runs[i].nulls = r.Int()
			}
		}
	}
	for i := range runs {
		if empty[i] { // Some writers say so of any page without bounds; only the count of NULLs is believed.
			runs[i].min, runs[i].max = nil, nil
		}
	}
	return r.Err == nil
}
