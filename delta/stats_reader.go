package delta

import (
	"maps"

	"github.com/deltasql/deltasql/internal/vector"
)

// StatsReader shows files' statistics as they are recorded, as structs with logical names.
// They are for people: prune by Files.Bounds.
type StatsReader struct {
	bounds, nulls statsNode
}

// statsNode is a column, or a struct of them.
type statsNode struct {
	physicalName string
	typ          *vector.Type
	members      []statsNode
}

// StatsReader returns the reader for files of this version's schema.
func (s *Snapshot) StatsReader() *StatsReader {
	return &StatsReader{
		bounds: s.statsStruct(s.DataColumns(), func(f Field) *vector.Type {
			if !f.Type.scalar() {
				return vector.NullType
			}
			return f.Column().Type
		}),
		nulls: s.statsStruct(s.DataColumns(), func(Field) *vector.Type { return vector.Int64Type }),
	}
}

func (s *Snapshot) statsStruct(fields Schema, leafType func(Field) *vector.Type) statsNode {
	node := statsNode{typ: vector.StructOf()}
	for _, f := range fields {
		member := statsNode{typ: leafType(f)}
		if f.Type.Name == Struct {
			member = s.statsStruct(f.Type.Fields, leafType)
		}
		member.physicalName = s.Mapping.PhysicalName(f)
		node.members = append(node.members, member)
		node.typ.Fields = append(node.typ.Fields, vector.Field{Name: f.Name, Type: member.typ})
	}
	return node
}

// Types returns the type of minimums and maximums, and that of NULL counts.
func (r *StatsReader) Types() (bounds, nulls *vector.Type) { return r.bounds.typ, r.nulls.typ }

// Read returns a file's statistics, with NULL for what is not recorded.
func (r *StatsReader) Read(add *Add) (minValues, maxValues, nullCount vector.Value) {
	stats := splitStats(add.Stats)
	return r.bounds.read(stats.minValues), r.bounds.read(stats.maxValues), r.nulls.read(stats.nullCount)
}

func (n statsNode) read(raw string) vector.Value {
	if raw == "" || raw == "null" {
		return vector.NullValue(n.typ)
	}
	if n.typ.Kind != vector.Struct {
		value, ok := parseValue(n.typ, jsonText(raw))
		value.Null = !ok
		return value
	}
	recorded := maps.Collect(jsonMembers(raw))
	value := vector.Value{Type: n.typ}
	for _, member := range n.members {
		value.Items = append(value.Items, member.read(recorded[member.physicalName]))
	}
	return value
}
