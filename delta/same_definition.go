package delta

import (
	"maps"
	"slices"
)

// SameDefinition reports whether rows that suit one snapshot suit the other, and are written alike.
func (s *Snapshot) SameDefinition(other *Snapshot) bool {
	a, b := s.Metadata, other.Metadata
	return a.ID == b.ID && a.SchemaString == b.SchemaString && slices.Equal(a.PartitionColumns, b.PartitionColumns) &&
		maps.Equal(a.Configuration, b.Configuration) && s.Protocol.Equal(other.Protocol)
}
