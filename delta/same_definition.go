package delta

import (
	"maps"
	"slices"
)

// SameDefinition reports whether rows that suit one snapshot suit the other, and are written alike.
func (s *Snapshot) SameDefinition(other *Snapshot) bool {
	return s.Metadata.ID == other.Metadata.ID && s.Metadata.definesSame(other.Metadata) && s.Protocol.Equal(other.Protocol)
}

func (m *Metadata) definesSame(other *Metadata) bool {
	return m.SchemaString == other.SchemaString && slices.Equal(m.PartitionColumns, other.PartitionColumns) &&
		maps.Equal(m.Configuration, other.Configuration)
}
