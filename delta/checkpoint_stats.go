package delta

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/vector"
)

// writtenAddLayout has statistics as JSON, as a struct or as both, as the table asks.
// Turning off only the JSON asks for the struct, which Spark has on by default.
func (s *Snapshot) writtenAddLayout() layout[Add] {
	off := func(key string) bool { return strings.EqualFold(s.Properties()[key], "false") }
	l := layout[Add]{addLayout.name, slices.Clone(addLayout.attributes)}
	if off(propStatsAsJSON) {
		l.attributes = slices.DeleteFunc(l.attributes, func(a attribute[Add]) bool { return a.Name == "stats" })
	}
	if s.Properties().Bool(propStatsAsStruct) || off(propStatsAsJSON) && !off(propStatsAsStruct) {
		l.attributes = append(l.attributes, s.parsedStats())
		if len(s.PartitionColumns) > 0 {
			l.attributes = append(l.attributes, s.parsedPartitionValues())
		}
	}
	return l
}

// storedScalar is a scalar's type in Parquet, where a uuid or a time is text.
func storedScalar(f Field) *vector.Type { return Field{Type: f.Type}.Column().Type }

func (s *Snapshot) parsedPartitionValues() attribute[Add] {
	fields := make([]vector.Field, len(s.PartitionColumns))
	for i, column := range s.PartitionColumns {
		fields[i] = vector.Field{Name: s.Mapping.PhysicalName(column), Type: storedScalar(column)}
	}
	t := vector.StructOf(fields...)
	zone := s.Zone()
	return attribute[Add]{Field: vector.Field{Name: "partitionValues_parsed", Type: t}, write: func(a *Add) vector.Value {
		values := vector.Value{Type: t}
		for _, field := range fields {
			// A value that cannot be read fails the queries that read it, and not the checkpoint.
			value, err := ParsePartitionValue(field, a.PartitionValues.Get(field.Name), zone)
			value.Null = value.Null || err != nil
			values.Items = append(values.Items, value)
		}
		return values
	}}
}

func (s *Snapshot) parsedStats() attribute[Add] {
	indexed := s.StatsWriter()
	boundType := func(f Field) *vector.Type {
		if !f.Type.hasBounds() {
			return nil
		}
		return storedScalar(f)
	}
	countType := func(Field) *vector.Type { return vector.Int64Type }
	root := statsNode{typ: vector.StructOf()}
	root.adopt("numRecords", statsNode{typ: vector.Int64Type})
	root.adopt("minValues", s.indexedStruct(indexed, s.DataColumns(), nil, boundType))
	root.adopt("maxValues", s.indexedStruct(indexed, s.DataColumns(), nil, boundType))
	root.adopt("nullCount", s.indexedStruct(indexed, s.DataColumns(), nil, countType))
	if s.Protocol.Has(FeatureDeletionVectors) {
		root.adopt("tightBounds", statsNode{typ: vector.BoolType})
	}
	return attribute[Add]{Field: vector.Field{Name: parsedStatsColumn, Type: root.typ}, write: func(a *Add) vector.Value { return root.read(a.Stats) }}
}

// indexedStruct has the leaves that get statistics and that leafType gives a type, under their physical names.
func (s *Snapshot) indexedStruct(indexed *StatsWriter, fields Schema, parent []string, leafType func(Field) *vector.Type) statsNode {
	node := statsNode{typ: vector.StructOf()}
	for _, f := range fields {
		name := s.Mapping.PhysicalName(f)
		path := append(slices.Clip(parent), name)
		switch {
		case indexed.Indexes(path):
			node.adopt(name, statsNode{typ: leafType(f)})
		case f.Type.Name == Struct:
			node.adopt(name, s.indexedStruct(indexed, f.Type.Fields, path, leafType))
		}
	}
	return node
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
