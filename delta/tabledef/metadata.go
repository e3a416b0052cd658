package tabledef

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/deltasql/deltasql/delta/internal/logjson"
	"github.com/deltasql/deltasql/internal/jsontext"
)

// Metadata describes the table. Each one replaces the previous one whole.
type Metadata struct {
	ID           string `json:"id"`
	Name         string `json:"name,omitempty"`
	Description  string `json:"description,omitempty"`
	Format       Format `json:"format"`
	SchemaString string `json:"schemaString"`
	// PartitionColumns are logical names.
	PartitionColumns []string   `json:"partitionColumns"`
	Configuration    Properties `json:"configuration"`
	CreatedTime      int64      `json:"createdTime,omitempty"`

	// Spark compares a checksum's metadata with the log's, so what the fields cannot hold is kept too.
	// others are the members that are unknown, or are there but empty.
	others logjson.Members
	// nullProperties are the keys whose value is null, which reads as "".
	nullProperties []string
}

// Format is the encoding of the data files, which is always Parquet.
type Format struct {
	Provider string            `json:"provider"`
	Options  map[string]string `json:"options"`
}

// Clone returns a copy that may be edited, with no nil collection.
func (m *Metadata) Clone() *Metadata {
	c := *m
	c.PartitionColumns = append([]string{}, m.PartitionColumns...)
	c.Configuration = Properties{}
	maps.Copy(c.Configuration, m.Configuration)
	c.Format.Options = map[string]string{}
	maps.Copy(c.Format.Options, m.Format.Options)
	return &c
}

// metadataFields has Metadata's fields without its methods.
type metadataFields Metadata

// emptyMembers spells the optional members that are left out when they are empty.
var emptyMembers = map[string]string{"name": `""`, "description": `""`, "createdTime": "0"}

// UnmarshalJSON implements json.Unmarshaler.
func (m *Metadata) UnmarshalJSON(data []byte) error {
	if err := json.Unmarshal(data, (*metadataFields)(m)); err != nil {
		return err
	}
	text := string(data)
	m.others = slices.DeleteFunc(logjson.Besides(text, "id", "format", "schemaString", "partitionColumns", "configuration"), func(o jsontext.Pair) bool {
		empty, optional := emptyMembers[o.Key]
		return optional && o.Value != empty
	})
	for key, value := range jsontext.Members(jsontext.Find(text, "configuration")) {
		if value == "null" {
			m.nullProperties = append(m.nullProperties, key)
		}
	}
	return nil
}

// MarshalJSON implements json.Marshaler.
func (m *Metadata) MarshalJSON() ([]byte, error) {
	configuration := make(map[string]*string, len(m.Configuration))
	for key, value := range m.Configuration {
		configuration[key] = &value
		if m.IsNullProperty(key) {
			configuration[key] = nil
		}
	}
	object, err := logjson.MarshalLine(struct {
		*metadataFields
		Configuration map[string]*string `json:"configuration"`
	}{(*metadataFields)(m), configuration})
	if err != nil {
		return nil, err
	}
	written := string(object)
	others := slices.DeleteFunc(slices.Clone(m.others), func(o jsontext.Pair) bool { return jsontext.Find(written, o.Key) != "" })
	return others.CloseObject(bytes.TrimSuffix(object, []byte("}\n"))), nil
}

// IsNullProperty reports whether a property is written as null.
func (m *Metadata) IsNullProperty(key string) bool {
	return m.Configuration[key] == "" && slices.Contains(m.nullProperties, key)
}

// DefinesSame reports whether both have the same schema, partition columns and properties.
func (m *Metadata) DefinesSame(other *Metadata) bool {
	return m.SchemaString == other.SchemaString && slices.Equal(m.PartitionColumns, other.PartitionColumns) &&
		maps.Equal(m.Configuration, other.Configuration)
}

// KeepNullProperty notes that a property which reads as "" was null.
func (m *Metadata) KeepNullProperty(key string) { m.nullProperties = append(m.nullProperties, key) }

// KeepEmpty notes that an optional member was there, though empty.
func (m *Metadata) KeepEmpty(member string) {
	m.others = append(m.others, jsontext.Pair{Key: member, Value: emptyMembers[member]})
}

// KeepsEmpty reports whether an optional member is written even if it is empty.
func (m *Metadata) KeepsEmpty(member string) bool {
	return slices.Contains(m.others, jsontext.Pair{Key: member, Value: emptyMembers[member]})
}

// KeepUnknownOf takes what the source has that is not understood.
func (m *Metadata) KeepUnknownOf(source *Metadata) {
	m.others = source.others
	m.nullProperties = source.nullProperties
}
