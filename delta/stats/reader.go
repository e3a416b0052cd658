package stats

import (
	"maps"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/internal/scalar"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/vector"
)

// Reader shows files' statistics as they are recorded, as structs with logical names.
// They are for people: prune by Files.Bounds.
type Reader struct {
	bounds, nulls node
}

// node is a column, or a struct of them.
type node struct {
	physicalName string
	typ          *vector.Type
	members      []node
}

// NewReader returns the reader for files that hold the columns.
func NewReader(columns schema.Schema, mapping schema.ColumnMapping) *Reader {
	return &Reader{
		bounds: structOf(columns, mapping, func(f schema.Field) *vector.Type {
			if !f.Type.Scalar() {
				return vector.NullType
			}
			return f.Column().Type
		}),
		nulls: structOf(columns, mapping, func(schema.Field) *vector.Type { return vector.Int64Type }),
	}
}

func structOf(fields schema.Schema, mapping schema.ColumnMapping, leafType func(schema.Field) *vector.Type) node {
	group := node{typ: vector.StructOf()}
	for _, f := range fields {
		member := node{typ: leafType(f)}
		if f.Type.Name == schema.Struct {
			member = structOf(f.Type.Fields, mapping, leafType)
		}
		member.physicalName = mapping.PhysicalName(f)
		group.members = append(group.members, member)
		group.typ.Fields = append(group.typ.Fields, vector.Field{Name: f.Name, Type: member.typ})
	}
	return group
}

// Types returns the type of minimums and maximums, and that of NULL counts.
func (r *Reader) Types() (bounds, nulls *vector.Type) { return r.bounds.typ, r.nulls.typ }

// Read returns a file's statistics, with NULL for what is not recorded.
func (r *Reader) Read(add *action.Add) (minValues, maxValues, nullCount vector.Value) {
	stats := action.SplitStats(add.Stats)
	return r.bounds.read(stats.MinValues), r.bounds.read(stats.MaxValues), r.nulls.read(stats.NullCount)
}

func (n node) read(raw string) vector.Value {
	if raw == "" || raw == "null" {
		return vector.NullValue(n.typ)
	}
	if n.typ.Kind != vector.Struct {
		value, ok := scalar.Parse(n.typ, jsontext.Unquote(raw))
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
