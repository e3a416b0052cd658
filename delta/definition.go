package delta

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Definition is what DDL decides about a table.
type Definition struct {
	Schema           Schema
	PartitionColumns []string
	// ClusterBy holds the logical path of each clustering column.
	ClusterBy [][]string
	// Properties may also ask for a protocol, by delta.feature.* or delta.min*Version.
	Properties  Properties
	Description string
}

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
	metadata := s.Metadata.Clone()
	if metadata.ID == "" {
		metadata.ID, metadata.Format.Provider, metadata.CreatedTime = uuid.NewString(), "parquet", time.Now().UnixMilli()
	}
	metadata.Configuration = Properties{}
	maps.Copy(metadata.Configuration, d.Properties)
	d.Schema = d.Schema.Clone()
	d.Properties = metadata.Configuration
	if err := d.check(); err != nil {
		return Actions{}, err
	}
	if err := d.checkStatsColumns(s.Properties()); err != nil {
		return Actions{}, err
	}
	if d.Properties.columnMapping() != MappingNone {
		d.assignColumnIDs(s.Properties().integer(propMaxColumnID, 0), keepNames)
	}
	if d.Properties.Bool(PropRowTracking) {
		d.Properties.nameRowTrackingColumns()
	}
	protocol := d.takeProtocol(s.Protocol)
	if err := d.checkWritableUnder(protocol); err != nil {
		return Actions{}, err
	}
	if err := s.checkLayoutChange(protocol, d.PartitionColumns); err != nil {
		return Actions{}, err
	}
	metadata.SchemaString = d.Schema.JSON()
	metadata.Description = d.Description
	metadata.PartitionColumns = []string{}
	for _, name := range d.PartitionColumns {
		metadata.PartitionColumns = append(metadata.PartitionColumns, d.Schema[d.Schema.Index(name)].Name)
	}
	actions := Actions{Metadata: metadata, Domains: s.clusteringChange(d)}
	if !protocol.Equal(s.Protocol) {
		actions.Protocol = &protocol
	}
	return actions, nil
}

// takeProtocol returns the protocol that the definition needs, and drops the properties that only ask for one.
func (d Definition) takeProtocol(current Protocol) Protocol {
	var asked []Feature
	for key := range d.Properties {
		if name, ok := strings.CutPrefix(key, propFeaturePrefix); ok {
			asked = append(asked, Feature(name))
			delete(d.Properties, key)
		}
	}
	reader := d.Properties.integer(propMinReaderVersion, 1)
	writer := d.Properties.integer(propMinWriterVersion, 2)
	delete(d.Properties, propMinReaderVersion)
	delete(d.Properties, propMinWriterVersion)
	protocol := current.raise(1, 2).raise(int(reader), int(writer))
	if protocol.MinReaderVersion == 2 {
		asked = append(asked, FeatureColumnMapping)
	}
	return protocol.With(append(d.usedFeatures(), asked...)...)
}

func (d Definition) checkWritableUnder(protocol Protocol) error {
	if anyFieldIs(Variant)(d) {
		return sqlerr.Unsupported("writing a column of type variant")
	}
	return protocol.checkWritable(d)
}

func (d Definition) check() error {
	if len(d.Schema) == 0 {
		return invalidDefinition("a table must have at least one column")
	}
	if err := checkNames(d.Schema); err != nil {
		return err
	}
	for f := range d.Schema.All() {
		if f.Type.Name == Struct && len(f.Type.Fields) == 0 {
			return invalidDefinition("struct %q must have at least one field", f.Name)
		}
		if f.Type.UserDefined() && !f.Type.aliasHolds() {
			return sqlerr.Unsupported("changing the user-defined type of %q", f.Name)
		}
		if err := checkNames(f.members()); err != nil {
			return err
		}
	}
	for _, reserved := range []string{"_change_type", "_commit_version", "_commit_timestamp"} {
		if d.Properties.Bool(PropChangeDataFeed) && d.Schema.Index(reserved) >= 0 {
			return sqlerr.New(sqlerr.ReservedName, "column name %q is reserved in a table with a change data feed", reserved)
		}
	}
	if err := d.checkPartitioning(); err != nil {
		return err
	}
	return d.checkClustering()
}

func checkNames(fields Schema) error {
	seen := make(map[string]bool, len(fields))
	for _, f := range fields {
		folded := strings.ToLower(f.Name)
		if seen[folded] {
			return sqlerr.New(sqlerr.DuplicateColumn, "column %q specified more than once", f.Name)
		}
		seen[folded] = true
	}
	return nil
}

func (d Definition) checkPartitioning() error {
	var seen []int
	for _, name := range d.PartitionColumns {
		i := d.Schema.Index(name)
		switch {
		case i < 0:
			return missingColumn(name, "PARTITIONED BY")
		case slices.Contains(seen, i):
			return sqlerr.New(sqlerr.DuplicateColumn, "partition column %q specified more than once", name)
		case !d.Schema[i].Type.scalar():
			return invalidDefinition("cannot partition by column %q of type %s", name, d.Schema[i].Type)
		}
		seen = append(seen, i)
	}
	if len(seen) == len(d.Schema) {
		return invalidDefinition("cannot use all columns as partition columns")
	}
	return nil
}

func (t Type) scalar() bool { return !t.Nested() && t.Name != Variant && t.Name != Void }

func missingColumn(name, clause string) error {
	return sqlerr.New(sqlerr.UndefinedColumn, "column %q named in %s does not exist", name, clause)
}
