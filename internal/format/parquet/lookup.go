package parquet

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/deltasql/deltasql/internal/vector"
)

// maxLookupRows is the most rows that a lookup may be narrowed to and still have its pages kept.
const maxLookupRows = 64 << 10

// pageCache keeps the pieces of files that lookups used last.
type pageCache struct {
	mu          sync.Mutex
	pages       *simplelru.LRU[pageKey, *keptPage]
	size, limit int
}

// pageKey names a footer by its serial number, so that the pages of a file go out of use with it.
type pageKey struct{ footer, offset int64 }

// keptPage is a decompressed page, or a chunk's index. Its content never changes.
type keptPage struct {
	header pageHeader
	data   []byte
	// values are a dictionary's, and isText says that they were found to be UTF-8.
	values *vector.Vector
	isText bool
	// bounds are what a column index says of the bounded chunk.
	bounds  *Bounds
	bounded *chunkInfo
	// strings are a data page's, once a second lookup has needed them.
	strings atomic.Pointer[stringMarks]
}

func (p *keptPage) memory() int {
	const overhead = 256
	switch {
	case p.values != nil:
		return overhead + cap(p.data) + p.values.Bytes()
	case p.bounds != nil:
		return overhead + 2*cap(p.data) + p.bounds.Min.Bytes() + p.bounds.Max.Bytes()
	}
	return overhead + cap(p.data)
}

func newPageCache(limit int) *pageCache {
	c := &pageCache{limit: limit}
	// Only a count below 1 is an error.
	c.pages, _ = simplelru.NewLRU(math.MaxInt, func(_ pageKey, evicted *keptPage) { c.size -= evicted.memory() })
	return c
}

// keptAt returns nil if the piece at an offset is not kept.
func (f *footer) keptAt(offset int64) *keptPage {
	f.kept.mu.Lock()
	defer f.kept.mu.Unlock()
	page, _ := f.kept.pages.Get(pageKey{f.serial, offset})
	return page
}

func (f *footer) keep(offset int64, page *keptPage) {
	c := f.kept
	key := pageKey{f.serial, offset}
	if page.memory() > c.limit/4 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pages.Remove(key)
	c.pages.Add(key, page)
	for c.size += page.memory(); c.size > c.limit; {
		c.pages.RemoveOldest()
	}
}

func (g *RowGroup) keepsIndexes() bool { return g.Lookup && g.projection.file.kept != nil }

// keepsPages is true of a lookup that was narrowed to a small part of its file.
func (g *RowGroup) keepsPages() bool {
	if !g.keepsIndexes() || g.pages == nil {
		return false
	}
	var rows int64
	for _, r := range g.Ranges {
		rows += r.To - r.From
	}
	return rows <= min(maxLookupRows, g.projection.file.rows/2)
}

// keptIndexes is fetch for the page indexes of a lookup.
func (g *RowGroup) keptIndexes(ctx context.Context, spans []span) (segments, error) {
	file := g.projection.file
	var found segments
	var missing []span
	for _, s := range spans {
		if kept := file.keptAt(indexKey(s)); kept != nil && int64(len(kept.data)) == s.length {
			found = append(found, segment{s.offset, kept.data})
		} else if s.length > 0 {
			missing = append(missing, s)
		}
	}
	if len(missing) > 0 {
		fetched, err := file.object.fetch(ctx, slices.Clone(spans))
		if err != nil {
			return nil, err
		}
		for _, s := range missing {
			file.keep(indexKey(s), &keptPage{data: slices.Clone(fetched.of(s))})
		}
		return fetched, nil
	}
	slices.SortFunc(found, func(a, b segment) int { return cmp.Compare(a.offset, b.offset) })
	return found, nil
}

// keptBounds is parseBounds for a lookup.
func (g *RowGroup) keptBounds(chunk *chunkInfo, leaf *binding) *Bounds {
	file := g.projection.file
	index := file.keptAt(indexKey(chunk.columnIndex))
	if index != nil && index.bounded == chunk && index.bounds.Min.Type.Equal(leaf.t) {
		return index.bounds
	}
	bounds := g.parseBounds(chunk, leaf)
	if index != nil && bounds != nil {
		file.keep(indexKey(chunk.columnIndex), &keptPage{data: index.data, bounds: bounds, bounded: chunk})
	}
	return bounds
}

// indexKey keeps an index apart from the pages, wherever a damaged footer says that it is.
func indexKey(s span) int64 { return ^s.offset }

// unkeptSpans lists the dictionary and the pages of Ranges that are not kept.
func (g *RowGroup) unkeptSpans(chunk span, pages []pageLocation) []span {
	spans := []span{{chunk.offset, pages[0].offset - chunk.offset}}
	for _, rows := range g.Ranges {
		for _, page := range pages[pageOfRow(pages, rows.From) : pageOfRow(pages, rows.To-1)+1] {
			spans = append(spans, page.span)
		}
	}
	return slices.DeleteFunc(spans, func(s span) bool { return s.length == 0 || g.projection.file.keptAt(s.offset) != nil })
}

// inflateKept is inflate for a lookup, whose page may be kept already and otherwise will be.
func (l *leafReader) inflateKept(ctx context.Context, h *pageHeader) (*keptPage, error) {
	if h.kept != nil {
		l.source.skipBody(h)
		return h.kept, nil
	}
	src, err := l.source.body(ctx, h)
	if err != nil {
		return nil, err
	}
	page := &keptPage{header: *h, data: make([]byte, h.uncompressed)}
	if err := l.decompress(h, page.data, src); err != nil {
		return nil, err
	}
	l.source.group.projection.file.keep(h.offset, page)
	return page, nil
}

// keptDictionary returns the stored values of a lookup's dictionary.
func (l *leafReader) keptDictionary(ctx context.Context, h *pageHeader) (*vector.Vector, error) {
	page, err := l.inflateKept(ctx, h)
	if err != nil {
		return nil, err
	}
	if page.values != nil && page.isText == l.checksText() {
		return page.values, nil
	}
	page = &keptPage{header: page.header, data: page.data, values: &vector.Vector{}, isText: l.checksText()}
	if err := l.decodeDictionary(page.values, page.data, h); err != nil {
		return nil, err
	}
	l.source.group.projection.file.keep(h.offset, page)
	return page.values, nil
}
