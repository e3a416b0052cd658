package delta

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/vector"
)

// writtenAddLayout has statistics as JSON, as a struct or as both, as the table asks.
// Turning off only the JSON asks for the struct, which Spark has on by default.
func (s checkpointState) writtenAddLayout() layout[Add] {
	off := func(key string) bool { return strings.EqualFold(s.Metadata.Configuration[key], "false") }
	l := layout[Add]{addLayout.name, slices.Clone(addLayout.attributes)}
	if off(propStatsAsJSON) {
		l.attributes = slices.DeleteFunc(l.attributes, func(a attribute[Add]) bool { return a.Name == "stats" })
	}
	if s.Metadata.Configuration.Bool(propStatsAsStruct) || off(propStatsAsJSON) && !off(propStatsAsStruct) {
		l.attributes = append(l.attributes, s.parsedStats())
		if len(s.PartitionColumns) > 0 {
			l.attributes = append(l.attributes, s.parsedPartitionValues())
		}
	}
	return l
}

func (s checkpointState) parsedPartitionValues() attribute[Add] {
	fields := make([]vector.Field, len(s.PartitionColumns))
	for i, column := range s.PartitionColumns {
		fields[i] = vector.Field{Name: s.Mapping.PhysicalName(column), Type: column.storedScalar()}
	}
	t := vector.StructOf(fields...)
	return attribute[Add]{Field: vector.Field{Name: "partitionValues_parsed", Type: t}, write: func(a *Add) vector.Value {
		values := vector.Value{Type: t}
		for _, field := range fields {
			// A value that cannot be read fails the queries that read it, and not the checkpoint.
			value, err := ParsePartitionValue(field, a.PartitionValues.Get(field.Name), s.Zone)
			value.Null = value.Null || err != nil
			values.Items = append(values.Items, value)
		}
		return values
	}}
}

func (s checkpointState) parsedStats() attribute[Add] {
	t, parse := s.Stats.Parsed()
	return attribute[Add]{Field: vector.Field{Name: parsedStatsColumn, Type: t}, write: func(a *Add) vector.Value { return parse(a.Stats) }}
}
