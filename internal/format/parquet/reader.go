package parquet

import (
	"context"
	"errors"
	"fmt"

	"github.com/deltasql/deltasql/internal/format/parquet/codec"
	"github.com/deltasql/deltasql/internal/format/parquet/variant"
	"github.com/deltasql/deltasql/internal/vector"
)

var errUnevenLeaves = errors.New("the parts of a nested column differ in length")

// Reader decodes row groups, of any files, for one goroutine. It keeps its
// buffers from one to the next. The zero Reader is ready for Start.
type Reader struct {
	projection   *Projection
	leaves       []*leafReader
	vectors      []*vector.Vector // by binding
	decompressor codec.Decompressor
	// copiedRows is the most that readBatch reads of this group at once, or 0 for a whole batch.
	copiedRows int
}

// Start moves to the first row of a row group.
func (r *Reader) Start(group *RowGroup) {
	r.projection = group.projection
	for len(r.vectors) < r.projection.bindings {
		r.vectors = append(r.vectors, &vector.Vector{})
	}
	for i := range r.projection.leaves {
		if i == len(r.leaves) {
			r.leaves = append(r.leaves, &leafReader{})
		}
		r.leaves[i].start(group, i, &r.decompressor)
	}
}

// Read decodes rows of one column, which lie after those last read from it. The
// vector is valid until the column's next Read. It is a dictionary where the file
// has one; a dictionary that is not Frozen lasts until the next Start.
func (r *Reader) Read(ctx context.Context, column int, from int64, rows int) (*vector.Vector, error) {
	b := r.projection.columns[column]
	if b.node == nil {
		r.vectors[b.index].SetConstant(vector.NullValue(b.t), rows)
		return r.vectors[b.index], nil
	}
	values, err := r.read(ctx, b, from, rows)
	if errors.Is(err, ErrTooWide) {
		return nil, err
	}
	if err != nil {
		return nil, r.projection.file.object.blame(fmt.Errorf("column %q: %w", b.node.name, err))
	}
	return values, nil
}

func (r *Reader) read(ctx context.Context, b *binding, from int64, rows int) (*vector.Vector, error) {
	for _, leaf := range r.leaves[b.firstLeaf:b.endLeaf] {
		if err := leaf.seek(ctx, from); err != nil {
			return nil, err
		}
		if err := leaf.decode(ctx, rows); err != nil {
			return nil, err
		}
	}
	if b.node.shape == leafShape {
		return r.leaves[b.firstLeaf].vector()
	}
	return r.assemble(b, rows)
}

// assemble builds a flat vector from the decoded leaves below a node.
func (r *Reader) assemble(b *binding, rows int) (*vector.Vector, error) {
	out := r.vectors[b.index]
	if b.node == nil {
		out.Reset(b.t, 0)
		out.AppendNulls(rows)
		return out, nil
	}
	leaf := r.leaves[b.firstLeaf]
	if leaf.countSlots(b.slots) != rows {
		return nil, errUnevenLeaves
	}
	if b.node.shape == leafShape {
		values, err := leaf.vector()
		if err != nil {
			return nil, err
		}
		return values.FlattenShared(out), nil
	}
	if b.isVariant {
		parts, err := r.assemble(b.children[0], rows)
		if err != nil {
			return nil, err
		}
		return out, variant.Assemble(out, parts)
	}
	out.Reset(b.t, rows)
	if b.t.Kind == vector.Bool { // A struct's shell.
		clear(vector.Values[bool](out))
	}
	leaf.markNulls(out, b)
	if b.node.shape != structShape {
		rows = leaf.measureLists(vector.Values[vector.Span](out), b)
	}
	for i, child := range b.children {
		var err error
		if out.Children[i], err = r.assemble(child, rows); err != nil {
			return nil, err
		}
	}
	return out, nil
}
