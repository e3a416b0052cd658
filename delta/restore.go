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
	for _, file := range missingFrom(earlier.Files, s.Files) {
		actions.Removes = append(actions.Removes, file.Remove(true))
	}
	for _, file := range missingFrom(s.Files, earlier.Files) {
		again := *file
		again.DataChange = true
		actions.Adds = append(actions.Adds, &again)
	}
	actions.Metadata = earlier.Metadata.Clone()
	if lastID := s.Properties().integer(propMaxColumnID, 0); earlier.Mapping != MappingNone {
		lastID = max(lastID, earlier.Properties().integer(propMaxColumnID, 0))
		actions.Metadata.Configuration[propMaxColumnID] = strconv.FormatInt(lastID, 10)
	}
	if anyFieldHas(KeyIdentityStep)(Definition{Schema: earlier.Schema}) {
		schema, err := s.withFurthestIdentities(ctx, earlier)
		if err != nil {
			return Actions{}, err
		}
		actions.Metadata.SchemaString = schema.JSON()
	}
	if protocol := s.Protocol.Union(earlier.Protocol); !protocol.Equal(s.Protocol) {
		actions.Protocol = &protocol
	}
	actions.Domains = s.clusteringChange(earlier.Definition())
	return actions, s.checkLayoutChange(*cmp.Or(actions.Protocol, &s.Protocol), earlier.Metadata.PartitionColumns)
}

// missingFrom returns the files of the second list that the first lacks.
func missingFrom(list, files *Files) []*Add {
	present := make(map[fileID]bool, list.Len())
	for _, file := range list.Adds {
		present[file.id()] = true
	}
	var missing []*Add
	for _, file := range files.Adds {
		if !present[file.id()] {
			missing = append(missing, file)
		}
	}
	return missing
}

// withFurthestIdentities returns the earlier schema with the furthest high-water mark that each
// identity column has had since, also one that was then dropped, replaced or restarted.
func (s *Snapshot) withFurthestIdentities(ctx context.Context, earlier *Snapshot) (Schema, error) {
	commits, err := s.Commits(ctx, earlier.Version+1, s.Version)
	if err != nil {
		return nil, err
	}
	schema := earlier.Schema.Clone()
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
			i := slices.IndexFunc(schema, func(f Field) bool { return earlier.Mapping.PhysicalName(f) == stored })
			if marked && i >= 0 {
				schema[i] = schema[i].WithIdentityBeyond(mark)
			}
		}
	}
	return schema, nil
}
