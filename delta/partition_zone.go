package delta

import (
	"time"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/internal/scalar"
	"github.com/deltasql/deltasql/delta/schema"
)

// Spark once wrote a timestamp partition value in its session's time zone, without naming it, and
// reads such a value in the reader's. So do we. The writer's zone being unknown, no rewrite may settle it.

// Zone is the time zone in which the snapshot's client reads a partition value that names none.
func (s *Snapshot) Zone() *time.Location {
	if s.Table.Client.Zone == nil {
		return time.UTC
	}
	return s.Table.Client.Zone()
}

// ZonelessValues returns those of a file's partition values that depend on the reader's time zone, or nil.
func (s *Snapshot) ZonelessValues(file *action.Add) action.PartitionValues {
	var zoneless action.PartitionValues
	for _, column := range s.PartitionColumns {
		if column.Type.Name != schema.Timestamp {
			continue
		}
		name := s.Mapping.PhysicalName(column)
		if text := file.PartitionValues.Get(name); text != "" && scalar.LacksZone(text) {
			if zoneless == nil {
				zoneless = action.PartitionValues{}
			}
			zoneless[name] = text
		}
	}
	return zoneless
}

// Respell gives the values of rewritten rows the ZonelessValues of their file, unless they have become others.
func (s *Snapshot) Respell(values, zoneless action.PartitionValues) {
	for name, text := range zoneless {
		wall, _ := scalar.ParseInstant(text)
		if instant, ok := scalar.ParseInstant(values[name]); ok && instant == scalar.InZone(wall, s.Zone()) {
			values[name] = text
		}
	}
}
