package delta

import (
	"strconv"
	"strings"
)

// Restore returns the actions that give the table the files and definition of an earlier
// version. What must never go back does not: the protocol, column IDs and identity values.
func (s *Snapshot) Restore(earlier *Snapshot) Actions {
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
	if schema, changed := s.withLatestIdentities(earlier); changed {
		actions.Metadata.SchemaString = schema.JSON()
	}
	if protocol := s.Protocol.Union(earlier.Protocol); !protocol.Equal(s.Protocol) {
		actions.Protocol = &protocol
	}
	actions.Domains = s.clusteringChange(earlier.Definition())
	return actions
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

// withLatestIdentities returns the earlier schema with the further high-water mark of each identity column.
func (s *Snapshot) withLatestIdentities(earlier *Snapshot) (schema Schema, changed bool) {
	schema = earlier.Schema.Clone()
	for _, latest := range s.Schema {
		mark, marked := latest.Metadata.Int(KeyIdentityHighWaterMark)
		for i := 0; marked && i < len(schema); i++ {
			f := &schema[i]
			step, isIdentity := f.Metadata.Int(KeyIdentityStep)
			if !isIdentity || !strings.EqualFold(earlier.Mapping.PhysicalName(*f), s.Mapping.PhysicalName(latest)) {
				continue
			}
			if old, had := f.Metadata.Int(KeyIdentityHighWaterMark); !had || old != mark && (mark > old) == (step > 0) {
				f.Metadata, changed = f.Metadata.WithInt(KeyIdentityHighWaterMark, mark), true
			}
		}
	}
	return schema, changed
}
