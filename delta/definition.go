package delta

import "github.com/deltasql/deltasql/internal/sqlerr"

// Definition returns a copy of the table's definition, to edit and pass to Alter.
func (s *Snapshot) Definition() Definition {
	metadata := s.Metadata.Clone()
	return Definition{
		Schema:           s.Schema.Clone(),
		PartitionColumns: metadata.PartitionColumns,
		ClusterBy:        s.ClusterBy(),
		Properties:       metadata.Configuration,
		Description:      metadata.Description,
	}
}

// Alter returns the actions that give the table a definition while it keeps its data: metadata with
// IDs for added columns, and the lowest protocol that it needs if that is above the present one.
func (s *Snapshot) Alter(d Definition) (Actions, error) {
	from := s.Mapping
	to := d.Properties.columnMapping()
	if from != to && (from != MappingNone || to != MappingName) {
		return Actions{}, sqlerr.Unsupported("changing column mapping from %s to %s", from, to)
	}
	if err := s.checkPartitionTypes(d); err != nil {
		return Actions{}, err
	}
	actions, err := s.define(d, from == MappingNone)
	if err == nil && d.Properties.Bool(PropRowTracking) && !s.Properties().Bool(PropRowTracking) {
		actions.Adds = s.filesWithoutRowIDs()
	}
	return actions, err
}

// Create is like Alter for a table that starts over: an Empty one, or one whose files the caller removes.
func (s *Snapshot) Create(d Definition) (Actions, error) { return s.define(d, false) }

func (s *Snapshot) define(d Definition, keepNames bool) (Actions, error) {
	d.Schema = d.Schema.Clone()
	metadata, protocol, err := d.Apply(s.Metadata, s.Protocol, keepNames)
	if err != nil {
		return Actions{}, err
	}
	if err := s.checkLayoutChange(protocol, d.PartitionColumns); err != nil {
		return Actions{}, err
	}
	actions := Actions{Metadata: metadata, Domains: s.clusteringChange(d)}
	if !protocol.Equal(s.Protocol) {
		actions.Protocol = &protocol
	}
	return actions, nil
}

// checkPartitionTypes refuses the one widening that would change values: the log has a
// float's shortest digits, which as a double are another number.
func (s *Snapshot) checkPartitionTypes(d Definition) error {
	for i, before := range s.PartitionColumns {
		if before.Type.Name != Float || i >= len(d.PartitionColumns) {
			continue
		}
		if now := d.Schema.Resolve(d.PartitionColumns[i]); now != nil && now[0].Type.Name == Double {
			return sqlerr.Unsupported("changing partition column %q from real to double precision", before.Name).
				WithHint("Rewrite the table with CREATE OR REPLACE TABLE … AS SELECT.")
		}
	}
	return nil
}

// Successor returns the name of a column or field that has taken the name of one in an earlier
// definition without its data, as after REPLACE, or DROP and ADD. It is "" if there is none.
func (s *Snapshot) Successor(earlier *Metadata) (string, error) {
	before, err := ParseSchema(earlier.SchemaString)
	if err != nil {
		return "", err
	}
	return successor(before, earlier.Configuration.columnMapping(), s.Schema, s.Mapping), nil
}

// SameDefinition reports whether rows that suit one snapshot suit the other, and are written alike.
func (s *Snapshot) SameDefinition(other *Snapshot) bool {
	return s.Metadata.ID == other.Metadata.ID && s.Metadata.definesSame(other.Metadata) && s.Protocol.Equal(other.Protocol)
}

// ProtocolAndMetadata implements action.Source.
func (s *Snapshot) ProtocolAndMetadata() (Protocol, *Metadata) { return s.Protocol, s.Metadata }
