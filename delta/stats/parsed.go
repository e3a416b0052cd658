package stats

import (
	"cmp"
	"slices"

	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/vector"
)

// Parsed returns the struct in which a checkpoint holds statistics, and what makes one of their JSON.
func (w *Writer) Parsed() (*vector.Type, func(text string) vector.Value) {
	boundType := func(f schema.Field) *vector.Type {
		if !f.Type.HasBounds() {
			return nil
		}
		return f.StoredScalar()
	}
	countType := func(schema.Field) *vector.Type { return vector.Int64Type }
	root := node{typ: vector.StructOf()}
	root.adopt("numRecords", node{typ: vector.Int64Type})
	root.adopt("minValues", w.indexedStruct(w.columns, nil, boundType))
	root.adopt("maxValues", w.indexedStruct(w.columns, nil, boundType))
	root.adopt("nullCount", w.indexedStruct(w.columns, nil, countType))
	if w.tight {
		root.adopt("tightBounds", node{typ: vector.BoolType})
	}
	return root.typ, root.read
}

// indexedStruct has the leaves that get statistics and that leafType gives a type, under their physical names.
func (w *Writer) indexedStruct(fields schema.Schema, parent []string, leafType func(schema.Field) *vector.Type) node {
	group := node{typ: vector.StructOf()}
	for _, f := range fields {
		name := w.mapping.PhysicalName(f)
		path := append(slices.Clip(parent), name)
		switch {
		case w.Indexes(path):
			group.adopt(name, node{typ: leafType(f)})
		case f.Type.Name == schema.Struct:
			group.adopt(name, w.indexedStruct(f.Type.Fields, path, leafType))
		}
	}
	return group
}

// adopt adds a member, unless it has no type or is an empty struct, which Parquet cannot hold.
func (n *node) adopt(name string, member node) {
	if member.typ == nil || member.typ.Kind == vector.Struct && len(member.members) == 0 {
		return
	}
	member.physicalName = name
	n.members = append(n.members, member)
	n.typ.Fields = append(n.typ.Fields, vector.Field{Name: name, Type: member.typ})
}

// AppendParsed spells one row of a struct of statistics as JSON. The section is the outermost member, or "" at the top.
func AppendParsed(b []byte, v *vector.Vector, row int, section string) []byte {
	b = append(b, '{')
	for i, child := range v.Children {
		name := v.Type.Fields[i].Name
		switch {
		case child.IsNull(row):
		case child.Type.Kind == vector.Struct:
			b = AppendParsed(jsontext.AppendKey(b, name), child, row, cmp.Or(section, name))
		default:
			if bound := formatBound(child.Value(row), section == "maxValues"); bound != "" {
				b = append(jsontext.AppendKey(b, name), bound...)
			}
		}
	}
	return append(b, '}')
}
