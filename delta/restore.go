package delta

import (
	"cmp"
	"context"
	"slices"
	"strconv"
)

// Restore returns the actions that give the table the files and definition of an earlier
// version. What must never go back does not: the protocol, column IDs and identity values.
func (s *Snapshot) Restore(ctx context.Context, earlier *Snapshot) (Actions, error) {
	var actions Actions
	for _, file := range missingFrom(earlier.Files.Adds, s.Files.Adds) {
		actions.Removes = append(actions.Removes, file.Remove(true))
	}
	for _, file := range missingFrom(s.Files.Adds, earlier.Files.Adds) {
		again := *file
		again.DataChange = true
		actions.Adds = append(actions.Adds, &again)
	}
	actions.Metadata = earlier.Metadata.Clone()
	if earlier.Mapping != MappingNone {
		lastID := max(s.Properties().integer(propMaxColumnID, 0), earlier.Properties().integer(propMaxColumnID, 0))
		actions.Metadata.Configuration[propMaxColumnID] = strconv.FormatInt(lastID, 10)
	}
	if earlier.Schema.contains(func(f *Field) bool { return f.Metadata.Has(KeyIdentityStep) }) {
		furthest, err := s.withFurthestIdentities(ctx, earlier)
		if err != nil {
			return Actions{}, err
		}
		actions.Metadata.SchemaString = furthest.JSON()
	}
	if protocol := s.Protocol.Union(earlier.Protocol); !protocol.Equal(s.Protocol) {
		actions.Protocol = &protocol
	}
	actions.Domains = s.clusteringChange(earlier.Definition())
	return actions, s.checkLayoutChange(*cmp.Or(actions.Protocol, &s.Protocol), earlier.Metadata.PartitionColumns)
}

// withFurthestIdentities returns the earlier schema with the furthest high-water mark that each
// identity column has had since, also one that was then dropped, replaced or restarted.
func (s *Snapshot) withFurthestIdentities(ctx context.Context, earlier *Snapshot) (Schema, error) {
	commits, err := s.Commits(ctx, earlier.Version+1, s.Version)
	if err != nil {
		return nil, err
	}
	furthest := earlier.Schema.Clone()
	for _, commit := range append(commits, Commit{Actions: Actions{Metadata: s.Metadata}}) {
		later := commit.Actions.Metadata
		if later == nil {
			continue
		}
		fields, err := ParseSchema(later.SchemaString)
		if err != nil {
			return nil, err
		}
		for _, field := range fields {
			mark, marked := field.Metadata.Int(KeyIdentityHighWaterMark)
			stored := later.Configuration.columnMapping().PhysicalName(field)
			i := slices.IndexFunc(furthest, func(f Field) bool { return earlier.Mapping.PhysicalName(f) == stored })
			if marked && i >= 0 {
				furthest[i] = furthest[i].WithIdentityBeyond(mark)
			}
		}
	}
	return furthest, nil
}
