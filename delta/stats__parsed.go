package delta

import (
	"cmp"
	"slices"

	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/vector"
)

// Parsed returns the struct in which a checkpoint holds statistics, and what makes one of their JSON.
func (w *StatsWriter) Parsed() (*vector.Type, func(text string) vector.Value) {
	boundType := func(f Field) *vector.Type {
		if !f.Type.hasBounds() {
			return nil
		}
		return f.storedScalar()
	}
	countType := func(Field) *vector.Type { return vector.Int64Type }
	root := statsNode{typ: vector.StructOf()}
	root.adopt("numRecords", statsNode{typ: vector.Int64Type})
	root.adopt("minValues", w.indexedStruct(w.columns, nil, boundType))
	root.adopt("maxValues", w.indexedStruct(w.columns, nil, boundType))
	root.adopt("nullCount", w.indexedStruct(w.columns, nil, countType))
	if w.tight {
		root.adopt("tightBounds", statsNode{typ: vector.BoolType})
	}
	return root.typ, root.read
}

// indexedStruct has the leaves that get statistics and that leafType gives a type, under their physical names.
func (w *StatsWriter) indexedStruct(fields Schema, parent []string, leafType func(Field) *vector.Type) statsNode {
	group := statsNode{typ: vector.StructOf()}
	for _, f := range fields {
		name := w.mapping.PhysicalName(f)
		path := append(slices.Clip(parent), name)
		switch {
		case w.Indexes(path):
			group.adopt(name, statsNode{typ: leafType(f)})
		case f.Type.Name == Struct:
			group.adopt(name, w.indexedStruct(f.Type.Fields, path, leafType))
		}
	}
	return group
}

// adopt adds a member, unless it has no type or is an empty struct, which Parquet cannot hold.
func (n *statsNode) adopt(name string, member statsNode) {
	if member.typ == nil || member.typ.Kind == vector.Struct && len(member.members) == 0 {
		return
	}
	member.physicalName = name
	n.members = append(n.members, member)
	n.typ.Fields = append(n.typ.Fields, vector.Field{Name: name, Type: member.typ})
}

// appendParsedStats spells one row of a struct of statistics as JSON. The section is the outermost member, or "" at the top.
func appendParsedStats(b []byte, v *vector.Vector, row int, section string) []byte {
	b = append(b, '{')
	for i, child := range v.Children {
		name := v.Type.Fields[i].Name
		switch {
		case child.IsNull(row):
		case child.Type.Kind == vector.Struct:
			b = appendParsedStats(jsontext.AppendKey(b, name), child, row, cmp.Or(section, name))
		default:
			if bound := formatBound(child.Value(row), section == "maxValues"); bound != "" {
				b = append(jsontext.AppendKey(b, name), bound...)
			}
		}
	}
	return append(b, '}')
}
