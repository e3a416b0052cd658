package parquet

import (
	"context"
	"math"

	"github.com/deltasql/deltasql/internal/vector"
)

// Write gives all of the file's row groups to a Writer of the patch's columns and codec, with rows in the places of Old.
// A chunk none of whose values change is copied as it is stored. Nested columns are always encoded,
// since a footer does not tell what a Summary says of them.
func (p *Patch) Write(ctx context.Context, w *Writer, rows *vector.Batch) error {
	reader := p.cache.Reader()
	defer p.cache.Release(reader)
	p.written = w
	e := w.NewEncoder()
	unchanged := make([]bool, len(e.columns))
	for index := range p.file.groups {
		group := p.projection.RowGroup(index)
		if err := p.fetch(ctx, group); err != nil {
			return err
		}
		for i, column := range e.columns {
			unchanged[i] = p.mayCopy(index, column) && !p.changes(group.info, i, rows)
		}
		if err := p.writeGroup(ctx, e, reader, group, index, unchanged, rows); err != nil {
			return err
		}
	}
	return nil
}

// writeGroup copies the chunks of the unchanged columns, and encodes the others.
func (p *Patch) writeGroup(ctx context.Context, e *Encoder, reader *Reader, group *RowGroup, index int, unchanged []bool, rows *vector.Batch) error {
	var encoded, copied []int
	for i := range e.columns {
		if unchanged[i] {
			copied = append(copied, i)
		} else {
			encoded = append(encoded, i)
		}
	}
	reader.Start(group)
	if err := p.encode(ctx, e, reader, group, encoded, rows); err != nil {
		return err
	}
	if err := e.endChunks(); err != nil {
		return err
	}
	copier := chunkCopier{file: p.file}
	if err := copier.start(ctx, group); err != nil {
		return p.file.object.blame(err)
	}
	for _, i := range copied {
		extremes, _ := p.extremes(index, i)
		if err := copier.adopt(ctx, e.columns[i], group.chunk(p.projection.columns[i]), extremes); err != nil {
			return p.file.object.blame(err)
		}
	}
	return e.appendChunks()
}

// mayCopy reports whether a column's chunk comes with all that encoding it would give it.
func (p *Patch) mayCopy(group int, column *shredder) bool {
	if p.bounds[column.position] == nil {
		return false
	}
	info := &p.file.groups[group]
	leaf := p.projection.columns[column.position].node.column
	chunk := &info.chunks[leaf]
	if p.alike != nil && (!p.alike[leaf] || !chunk.mayAdopt(column.Type)) {
		return false
	}
	_, known := p.extremes(group, column.position)
	return known && (chunk.bloom.length > 0) == (hasBloom(column.Column) && chunk.nulls < info.rows)
}

func (p *Patch) extremes(group, column int) (extremes Extremes, known bool) {
	b := p.bounds[column]
	extremes = noExtremes(b.Min.Type)
	switch {
	case b.Nulls[group] < 0:
		return extremes, false
	case b.Nulls[group] == b.Rows[group]:
		return extremes, true
	case b.Min.IsNull(group):
		// The writer leaves out the bounds of floats only for a NaN.
		extremes.HasNaN = true
		return extremes, b.Min.Type.IsFloat()
	}
	extremes = Extremes{Min: b.Min.Value(group), Max: b.Max.Value(group)}
	// A stored bound does not tell which of the two zeros the chunk has, and min and max are answered from a Summary.
	return extremes, !b.Min.Type.IsFloat() || extremes.Min.Float != 0 && extremes.Max.Float != 0
}

func (p *Patch) changes(group *groupInfo, column int, rows *vector.Batch) bool {
	from, to := p.within(group)
	for row := from; row < to; row++ {
		if !identical(p.Old.Columns[column], rows.Columns[column], row) {
			return true
		}
	}
	return false
}

// identical tells apart even the values of a leaf that compare as equal, such as the two zeros.
func identical(a, b *vector.Vector, row int) bool {
	switch {
	case a.IsNull(row) || b.IsNull(row):
		return a.IsNull(row) == b.IsNull(row)
	case a.Type.IsFloat():
		return math.Float64bits(a.Value(row).Float) == math.Float64bits(b.Value(row).Float)
	case a.Type.Physical() == vector.PhysicalString:
		return vector.At[string](a, row) == vector.At[string](b, row)
	}
	return vector.CompareRows(a, row, b, row) == 0
}

// encode passes some columns of a row group to the encoder, with the new rows in their places.
func (p *Patch) encode(ctx context.Context, e *Encoder, reader *Reader, stored *RowGroup, columns []int, rows *vector.Batch) error {
	group := stored.info
	batch := &vector.Batch{Columns: make([]*vector.Vector, len(e.columns))}
	patched := make([]vector.Vector, len(columns))
	next, end := p.within(group)
	var places []int
	for row := int64(0); row < group.rows; row += int64(batch.Rows) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if err := reader.readBatch(ctx, stored, columns, row, batch); err != nil {
			return err
		}
		first := group.firstRow + row
		places = places[:0]
		for _, position := range p.positions[next:end] {
			if position >= first+int64(batch.Rows) {
				break
			}
			places = append(places, int(position-first))
		}
		for i, column := range columns {
			if len(places) > 0 {
				batch.Columns[column] = replace(&patched[i], batch.Columns[column], places, rows.Columns[column], next)
			}
		}
		next += len(places)
		if err := e.shred(batch); err != nil {
			return err
		}
	}
	return nil
}

// replace makes out a copy of values that has at the places the rows of others from first on.
func replace(out, values *vector.Vector, places []int, others *vector.Vector, first int) *vector.Vector {
	all := vector.SharedIdentity(values.Len())
	out.Reset(values.Type, 0)
	from := 0
	for i, place := range places {
		out.AppendSelected(values, all[from:place])
		out.AppendRow(others, first+i)
		from = place + 1
	}
	out.AppendSelected(values, all[from:])
	return out
}
