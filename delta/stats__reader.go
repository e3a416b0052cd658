package delta

import (
	"maps"

	"github.com/deltasql/deltasql/internal/jsontext"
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

// newStatsReader returns the reader for files that hold the columns.
func newStatsReader(columns Schema, mapping ColumnMapping) *StatsReader {
	return &StatsReader{
		bounds: structOf(columns, mapping, func(f Field) *vector.Type {
			if !f.Type.scalar() {
				return vector.NullType
			}
			return f.Column().Type
		}),
		nulls: structOf(columns, mapping, func(Field) *vector.Type { return vector.Int64Type }),
	}
}

func structOf(fields Schema, mapping ColumnMapping, leafType func(Field) *vector.Type) statsNode {
	group := statsNode{typ: vector.StructOf()}
	for _, f := range fields {
		member := statsNode{typ: leafType(f)}
		if f.Type.Name == Struct {
			member = structOf(f.Type.Fields, mapping, leafType)
		}
		member.physicalName = mapping.PhysicalName(f)
		group.members = append(group.members, member)
		group.typ.Fields = append(group.typ.Fields, vector.Field{Name: f.Name, Type: member.typ})
	}
	return group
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
		value, ok := parseValue(n.typ, jsontext.Unquote(raw))
		value.Null = !ok
		return value
	}
	recorded := maps.Collect(jsontext.Members(raw))
	value := vector.Value{Type: n.typ}
	for _, member := range n.members {
		value.Items = append(value.Items, member.read(recorded[member.physicalName]))
	}
	return value
}
