package parquet

import (
	"slices"

	"github.com/deltasql/deltasql/internal/vector"
)

// Part returns the column that reads only what vector.Type.Part finds at a path.
func (c Column) Part(path []int) Column {
	if len(path) == 0 {
		return c
	}
	if path[0] == vector.Shell {
		c.isShell = true
		return c
	}
	children := c.children()
	child := children[path[0]].Part(path[1:])
	if c.Type.Kind == vector.Struct {
		c.member = &child
		return c
	}
	c.Type = c.Type.Part(path)
	c.Children = slices.Clone(children)
	c.Children[path[0]] = child
	return c
}

// bindMember binds a struct's field in the struct's place. The field's levels tell of a NULL struct too.
func (p *Projection) bindMember(column Column, n *node, slots levels) (*binding, error) {
	if !n.holdsValues() {
		return p.bind(*column.member, nil, slots)
	}
	if n.shape != structShape {
		return nil, n.otherShape(column.Type)
	}
	return p.bindField(*column.member, n, slots)
}
