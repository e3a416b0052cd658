package parquet

import (
	"context"
	"encoding/binary"
	"errors"
	"math"

	"github.com/deltasql/deltasql/internal/format/parquet/thrift"
	"github.com/deltasql/deltasql/internal/vector"
)

var errBadIndex = errors.New("a page index is malformed")

// pageLocation is an entry of an offset index. Its span includes the page's header.
type pageLocation struct {
	span
	firstRow int64
}

// LoadIndexes fetches, in one round trip, the page indexes of the fields in
// bounded and the Bloom filters of those in probed. A field is a path of
// positions: a column's, then those of struct fields.
func (g *RowGroup) LoadIndexes(ctx context.Context, bounded, probed [][]int) (err error) {
	var spans []span
	for _, path := range bounded {
		if chunk := g.leafChunk(path); chunk != nil && chunk.columnIndex.length > 0 {
			spans = append(spans, chunk.columnIndex)
		}
	}
	paged := len(spans) > 0
	if paged {
		for _, leaf := range g.projection.leaves {
			spans = append(spans, g.chunk(leaf).offsetIndex)
		}
	}
	for _, path := range probed {
		if chunk := g.leafChunk(path); chunk != nil {
			spans = append(spans, chunk.bloom)
		}
	}
	object := g.projection.file.object
	if g.indexes, err = object.fetch(ctx, spans); err == nil && paged {
		err = g.parseOffsetIndexes()
	}
	return object.blame(err)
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
			if g.pages[i] = parseOffsetIndex(&r); r.Err != nil || !tilesChunk(g.pages[i], chunk.pages, g.Rows()) {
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
		offset, row = p.end(), p.firstRow
	}
	return len(pages) == 0 || pages[0].firstRow == 0
}

// PageBounds describes the pages of a field whose index was loaded, or returns nil.
func (g *RowGroup) PageBounds(path []int) *Bounds {
	chunk, leaf := g.leafChunk(path), g.projection.resolve(path)
	if chunk == nil || chunk.columnIndex.length == 0 || len(g.pagesOf(leaf.firstLeaf)) < 2 {
		return nil
	}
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

// Bounds describe one field over several runs of rows: row groups, or pages.
type Bounds struct {
	// Min and Max have a row for each run, NULL where unknown. They leave out NaN.
	Min, Max *vector.Vector
	// Nulls is -1 where unknown.
	Nulls, Rows []int64
}

type runStatistics struct {
	min, max    []byte
	nulls, rows int64
}

// Bounds describes a field in each row group.
func (p *Projection) Bounds(path []int) *Bounds {
	b := p.resolve(path)
	runs := make([]runStatistics, len(p.file.groups))
	for i, group := range p.file.groups {
		runs[i] = runStatistics{rows: group.rows, nulls: -1}
		if b.node == nil {
			runs[i].nulls = group.rows
		} else if b.node.shape == leafShape {
			chunk := &group.chunks[b.node.column]
			runs[i].min, runs[i].max, runs[i].nulls = chunk.min, chunk.max, chunk.nulls
		}
	}
	if b.node == nil { // What the file lacks may be a struct above the field.
		b = &binding{t: p.typeOf(path)}
	}
	return b.bounds(runs)
}

func (p *Projection) typeOf(path []int) *vector.Type {
	t := p.columns[path[0]].t
	for _, field := range path[1:] {
		t = t.Fields[field].Type
	}
	return t
}

func (b *binding) bounds(runs []runStatistics) *Bounds {
	bounds := &Bounds{Min: vector.New(b.t, 0), Max: vector.New(b.t, 0)}
	var raw vector.Vector
	var scratch converter
	for _, run := range runs {
		bounds.Nulls, bounds.Rows = append(bounds.Nulls, run.nulls), append(bounds.Rows, run.rows)
		if pair := b.decodeBounds(run, &raw, &scratch); pair != nil {
			bounds.Min.AppendRow(pair, 0)
			bounds.Max.AppendRow(pair, 1)
		} else {
			bounds.Min.AppendNulls(1)
			bounds.Max.AppendNulls(1)
		}
	}
	return bounds
}

// decodeBounds returns the least and the greatest value, or nil if they make no sense.
func (b *binding) decodeBounds(run runStatistics, raw *vector.Vector, scratch *converter) *vector.Vector {
	if run.min == nil || run.max == nil {
		return nil
	}
	raw.Reset(rawTypes[b.node.stored], 0)
	for _, plain := range [][]byte{run.min, run.max} {
		switch size := b.node.plainSize(); {
		case size == 0:
			plain = append(binary.LittleEndian.AppendUint32(nil, uint32(len(plain))), plain...)
		case size != len(plain) || b.node.stored == storedBool && plain[0] > 1:
			return nil
		}
		if _, err := appendRaw(raw, b.node, plain, 1); err != nil {
			return nil
		}
	}
	pair, err := scratch.run(b.steps, raw, b.t)
	if err != nil || vector.CompareRows(pair, 0, pair, 1) > 0 || b.t.IsFloat() && math.IsNaN(pair.Value(1).Float) {
		return nil
	}
	return pair
}
