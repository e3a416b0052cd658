package parquet

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// maxKeptRows is how many rows a Patch may read and still count as a lookup.
	maxKeptRows = 1024
	// maxPatchedRow is the average size of a row up to which a full batch is a modest amount of memory.
	maxPatchedRow = 4 << 10
)

// Patch makes a copy of a file in which some rows have other values. It is for one goroutine.
type Patch struct {
	file       *File
	projection *Projection
	cache      *Cache
	// bounds has those of the row groups for each column, and nil for a nested one.
	bounds []*Bounds
	// alike is nil if this package wrote the file, and otherwise tells which columns are stored as it would store them.
	alike []bool

	positions []int64
	// Old has the rows that Read was asked for.
	Old *vector.Batch
	// Ordered is the first column by which the pages around those rows ascend, or -1.
	Ordered int

	// held is the row group that was last fetched whole, and heldBytes its content.
	held      *groupInfo
	heldBytes segments

	// written has the copy.
	written *Writer
}

// NewPatch returns nil unless the file has just these columns and this codec. Nested ones must have been written by this package.
func NewPatch(file *File, columns []Column, compression Codec, cache *Cache) (*Patch, error) {
	schema, err := newWrittenSchema(columns)
	if err != nil || len(schema.columns) < len(columns) || slices.ContainsFunc(file.groups, func(g groupInfo) bool { return !g.mayPatch(compression) }) {
		return nil, err
	}
	p := &Patch{file: file, cache: cache, bounds: make([]*Bounds, len(columns)), Ordered: -1}
	if !file.hasOwnSchema(schema) {
		if p.alike, err = file.storedAlike(schema); p.alike == nil {
			return nil, err
		}
	}
	if p.projection, err = file.Project(columns); err != nil {
		return nil, err
	}
	types := make([]*vector.Type, len(columns))
	for i, column := range columns {
		types[i] = column.Type
		if b := p.projection.columns[i]; b.node != nil && b.node.shape == leafShape {
			p.bounds[i] = p.projection.Bounds([]int{i})
		}
	}
	p.Old = vector.NewBatch(types)
	return p, nil
}

func (g *groupInfo) mayPatch(compression Codec) bool {
	var size int64
	for i := range g.chunks {
		if g.chunks[i].codec != codecs[compression].id {
			return false
		}
		size += g.chunks[i].uncompressed
	}
	return g.rows > 0 && size/g.rows <= maxPatchedRow
}

// Memory is about the most that patching takes: a row group as it was, and as it will be.
func (p *Patch) Memory() int64 {
	var largest int64
	for i := range p.file.groups {
		var size int64
		for _, s := range p.file.groups[i].spans() {
			size += s.length
		}
		largest = max(largest, size)
	}
	return 2 * largest
}

// spans lists the group's pages and Bloom filters.
func (g *groupInfo) spans() (spans []span) {
	for i := range g.chunks {
		spans = append(spans, g.chunks[i].pages, g.chunks[i].bloom)
	}
	return spans
}

// within returns the bounds of the part of the positions that lies in a row group.
func (p *Patch) within(g *groupInfo) (from, to int) {
	from, _ = slices.BinarySearch(p.positions, g.firstRow)
	to, _ = slices.BinarySearch(p.positions, g.firstRow+g.rows)
	return from, to
}

// Read fills Old with the rows that will be replaced, whose positions ascend.
// It reports false if the file lacks any of them, or if they take more bytes than the limit.
func (p *Patch) Read(ctx context.Context, positions []int64, limit int) (bool, error) {
	p.positions = positions
	reader := p.cache.Reader()
	defer p.cache.Release(reader)
	for index := range p.file.groups {
		from, to := p.within(&p.file.groups[index])
		if from == to {
			continue
		}
		group, err := p.narrowed(ctx, index, positions[from:to])
		if err != nil {
			return false, err
		}
		reader.Start(group)
		for _, position := range positions[from:to] {
			if err := p.readRow(ctx, reader, position-group.FirstRow()); err != nil || p.Old.Bytes() > limit {
				return false, err
			}
		}
	}
	return p.Old.Rows == len(positions), nil
}

func (p *Patch) readRow(ctx context.Context, reader *Reader, row int64) error {
	for i, column := range p.Old.Columns {
		value, err := reader.Read(ctx, i, row, 1)
		if err != nil {
			return err
		}
		column.Append(value)
	}
	p.Old.Rows++
	return ctx.Err()
}

// narrowed prepares a row group for reading a few rows, whose pages the lookups that found them have probably kept.
func (p *Patch) narrowed(ctx context.Context, index int, positions []int64) (*RowGroup, error) {
	group := p.projection.RowGroup(index)
	group.Lookup = len(p.positions) <= maxKeptRows
	paths := make([][]int, len(p.bounds))
	for i := range paths {
		paths[i] = []int{i}
	}
	if err := group.LoadIndexes(ctx, paths, nil); err != nil {
		return nil, err
	}
	if p.Ordered < 0 {
		p.Ordered = slices.IndexFunc(paths, func(path []int) bool { return mostlyAscends(group.PageBounds(path)) })
	}
	group.Ranges = make([]RowRange, len(positions))
	for i, position := range positions {
		row := position - group.FirstRow()
		group.Ranges[i] = RowRange{row, row + 1}
	}
	if len(group.spans()) == 0 {
		return group, nil
	}
	return group, p.fetch(ctx, group)
}

// fetch brings a whole row group where requests are costly.
func (p *Patch) fetch(ctx context.Context, group *RowGroup) (err error) {
	if !p.file.object.Costly {
		return nil
	}
	if p.held != group.info {
		if p.heldBytes, err = p.file.object.fetch(ctx, group.info.spans()); err != nil {
			return p.file.object.blame(err)
		}
		p.held = group.info
	}
	group.fetched = p.heldBytes
	return nil
}

// mostlyAscends reports whether at least half of the runs, which may be nil, lie above the one before.
func mostlyAscends(b *Bounds) bool {
	if b == nil {
		return false
	}
	rising := 0
	for i := 1; i < len(b.Rows); i++ {
		if !b.Min.IsNull(i) && vector.CompareRows(b.Max, i-1, b.Min, i) <= 0 && vector.CompareRows(b.Min, i-1, b.Max, i) < 0 {
			rising++
		}
	}
	return 2*rising >= len(b.Rows)-1
}
