package checkpoint

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/vector"
)

// writtenAddLayout has statistics as JSON, as a struct or as both, as the table asks.
// Turning off only the JSON asks for the struct, which Spark has on by default.
func (s State) writtenAddLayout() layout[action.Add] {
	off := func(key string) bool { return strings.EqualFold(s.Metadata.Configuration[key], "false") }
	l := layout[action.Add]{addLayout.name, slices.Clone(addLayout.attributes)}
	if off(tabledef.PropStatsAsJSON) {
		l.attributes = slices.DeleteFunc(l.attributes, func(a attribute[action.Add]) bool { return a.Name == "stats" })
	}
	if s.Metadata.Configuration.Bool(tabledef.PropStatsAsStruct) || off(tabledef.PropStatsAsJSON) && !off(tabledef.PropStatsAsStruct) {
		l.attributes = append(l.attributes, s.parsedStats())
		if len(s.PartitionColumns) > 0 {
			l.attributes = append(l.attributes, s.parsedPartitionValues())
		}
	}
	return l
}

func (s State) parsedPartitionValues() attribute[action.Add] {
	fields := make([]vector.Field, len(s.PartitionColumns))
	for i, column := range s.PartitionColumns {
		fields[i] = vector.Field{Name: s.Mapping.PhysicalName(column), Type: column.StoredScalar()}
	}
	t := vector.StructOf(fields...)
	return attribute[action.Add]{Field: vector.Field{Name: "partitionValues_parsed", Type: t}, write: func(a *action.Add) vector.Value {
		values := vector.Value{Type: t}
		for _, field := range fields {
			// A value that cannot be read fails the queries that read it, and not the checkpoint.
			value, err := action.ParsePartitionValue(field, a.PartitionValues.Get(field.Name), s.Zone)
			value.Null = value.Null || err != nil
			values.Items = append(values.Items, value)
		}
		return values
	}}
}

func (s State) parsedStats() attribute[action.Add] {
	t, parse := s.Stats.Parsed()
	return attribute[action.Add]{Field: vector.Field{Name: parsedStatsColumn, Type: t}, write: func(a *action.Add) vector.Value { return parse(a.Stats) }}
}
