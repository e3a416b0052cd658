package checkpoint

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/vector"
)

// A Parquet checkpoint has a nullable struct column for each kind of action, and an action a row.
// Each layout here serves both for reading and for writing.

var deletionVectorLayout = layout[action.DeletionVector]{"deletionVector", []attribute[action.DeletionVector]{
	text("storageType", func(d *action.DeletionVector) *string { return &d.StorageType }),
	text("pathOrInlineDv", func(d *action.DeletionVector) *string { return &d.PathOrInlineDV }),
	optionalNumber("offset", vector.Int32Type, func(d *action.DeletionVector) **int32 { return &d.Offset }),
	number("sizeInBytes", vector.Int32Type, func(d *action.DeletionVector) *int32 { return &d.SizeInBytes }),
	number("cardinality", vector.Int64Type, func(d *action.DeletionVector) *int64 { return &d.Cardinality }),
}}

var addLayout = layout[action.Add]{"add", []attribute[action.Add]{
	text("path", func(a *action.Add) *string { return &a.Path }),
	textMap("partitionValues", emptyIsNullValue, func(a *action.Add) *action.PartitionValues { return &a.PartitionValues }),
	number("size", vector.Int64Type, func(a *action.Add) *int64 { return &a.Size }),
	number("modificationTime", vector.Int64Type, func(a *action.Add) *int64 { return &a.ModificationTime }),
	alwaysFalse[action.Add]("dataChange"),
	optionalText("stats", func(a *action.Add) *string { return &a.Stats }),
	withNullTags(textMap("tags", emptyIsNullMap, func(a *action.Add) *map[string]string { return &a.Tags })),
	deletionVector(func(a *action.Add) **action.DeletionVector { return &a.DeletionVector }),
	optionalNumber("baseRowId", vector.Int64Type, func(a *action.Add) **int64 { return &a.BaseRowID }),
	optionalNumber("defaultRowCommitVersion", vector.Int64Type, func(a *action.Add) **int64 { return &a.DefaultRowCommitVersion }),
	optionalText("clusteringProvider", func(a *action.Add) *string { return &a.ClusteringProvider }),
}}

var removeLayout = layout[action.Remove]{"remove", []attribute[action.Remove]{
	text("path", func(r *action.Remove) *string { return &r.Path }),
	number("deletionTimestamp", vector.Int64Type, func(r *action.Remove) *int64 { return &r.DeletionTimestamp }),
	alwaysFalse[action.Remove]("dataChange"),
	flag("extendedFileMetadata", func(r *action.Remove) *bool { return &r.ExtendedFileMetadata }),
	textMap("partitionValues", emptyIsNullValue, func(r *action.Remove) *action.PartitionValues { return &r.PartitionValues }),
	number("size", vector.Int64Type, func(r *action.Remove) *int64 { return &r.Size }),
	deletionVector(func(r *action.Remove) **action.DeletionVector { return &r.DeletionVector }),
	optionalNumber("baseRowId", vector.Int64Type, func(r *action.Remove) **int64 { return &r.BaseRowID }),
	optionalNumber("defaultRowCommitVersion", vector.Int64Type, func(r *action.Remove) **int64 { return &r.DefaultRowCommitVersion }),
}}

var formatLayout = layout[tabledef.Format]{"format", []attribute[tabledef.Format]{
	text("provider", func(f *tabledef.Format) *string { return &f.Provider }),
	textMap("options", emptyIsEmpty, func(f *tabledef.Format) *map[string]string { return &f.Options }),
}}

var metadataLayout = layout[tabledef.Metadata]{"metaData", []attribute[tabledef.Metadata]{
	text("id", func(m *tabledef.Metadata) *string { return &m.ID }),
	optionalMember(text("name", func(m *tabledef.Metadata) *string { return &m.Name })),
	optionalMember(text("description", func(m *tabledef.Metadata) *string { return &m.Description })),
	nested(formatLayout, func(m *tabledef.Metadata) *tabledef.Format { return &m.Format }, func(m *tabledef.Metadata, f *tabledef.Format) { m.Format = *f }),
	text("schemaString", func(m *tabledef.Metadata) *string { return &m.SchemaString }),
	textList("partitionColumns", func(m *tabledef.Metadata) *[]string { return &m.PartitionColumns }),
	withNullProperties(textMap("configuration", emptyIsEmpty, func(m *tabledef.Metadata) *tabledef.Properties { return &m.Configuration })),
	optionalMember(number("createdTime", vector.Int64Type, func(m *tabledef.Metadata) *int64 { return &m.CreatedTime })),
}}

var protocolLayout = layout[tabledef.Protocol]{"protocol", []attribute[tabledef.Protocol]{
	number("minReaderVersion", vector.Int32Type, func(p *tabledef.Protocol) *int { return &p.MinReaderVersion }),
	number("minWriterVersion", vector.Int32Type, func(p *tabledef.Protocol) *int { return &p.MinWriterVersion }),
	textList("readerFeatures", func(p *tabledef.Protocol) *[]tabledef.Feature { return &p.ReaderFeatures }),
	textList("writerFeatures", func(p *tabledef.Protocol) *[]tabledef.Feature { return &p.WriterFeatures }),
}}

var appTransactionLayout = layout[action.AppTransaction]{"txn", []attribute[action.AppTransaction]{
	text("appId", func(t *action.AppTransaction) *string { return &t.AppID }),
	number("version", vector.Int64Type, func(t *action.AppTransaction) *int64 { return &t.Version }),
	zeroIsNull(number("lastUpdated", vector.Int64Type, func(t *action.AppTransaction) *int64 { return &t.LastUpdated })),
}}

var domainLayout = layout[action.DomainMetadata]{"domainMetadata", []attribute[action.DomainMetadata]{
	text("domain", func(d *action.DomainMetadata) *string { return &d.Domain }),
	text("configuration", func(d *action.DomainMetadata) *string { return &d.Configuration }),
	flag("removed", func(d *action.DomainMetadata) *bool { return &d.Removed }),
}}

var sidecarLayout = layout[action.Sidecar]{"sidecar", []attribute[action.Sidecar]{
	text("path", func(s *action.Sidecar) *string { return &s.Path }),
	number("sizeInBytes", vector.Int64Type, func(s *action.Sidecar) *int64 { return &s.SizeInBytes }),
	number("modificationTime", vector.Int64Type, func(s *action.Sidecar) *int64 { return &s.ModificationTime }),
}}

// checkpointVersionLayout is the action that makes a checkpoint V2.
var checkpointVersionLayout = layout[int64]{"checkpointMetadata", []attribute[int64]{
	number("version", vector.Int64Type, func(version *int64) *int64 { return version }),
}}

// deletionVector skips the struct of empty values that old delta-rs wrote for none.
func deletionVector[T any](at func(*T) **action.DeletionVector) attribute[T] {
	return nested(deletionVectorLayout, func(item *T) *action.DeletionVector { return *at(item) }, func(item *T, d *action.DeletionVector) {
		if d.StorageType != "" {
			*at(item) = d
		}
	})
}

// optionalMember keeps an empty member of the metadata apart from a missing one.
func optionalMember(plain attribute[tabledef.Metadata]) attribute[tabledef.Metadata] {
	a := plain.thenRead(func(m *tabledef.Metadata, value vector.Value) {
		if isZero(value) {
			m.KeepEmpty(plain.Name)
		}
	})
	a.write = func(m *tabledef.Metadata) vector.Value {
		value := plain.write(m)
		value.Null = isZero(value) && !m.KeepsEmpty(plain.Name)
		return value
	}
	return a
}

// withNullProperties keeps a property that is null apart from an empty one.
func withNullProperties(plain attribute[tabledef.Metadata]) attribute[tabledef.Metadata] {
	a := plain.thenRead(func(m *tabledef.Metadata, value vector.Value) {
		for _, entry := range value.Items {
			if entry.Items[1].Null {
				m.KeepNullProperty(strings.Clone(entry.Items[0].Text))
			}
		}
	})
	a.write = func(m *tabledef.Metadata) vector.Value {
		value := plain.write(m)
		for _, entry := range value.Items {
			entry.Items[1].Null = m.IsNullProperty(entry.Items[0].Text)
		}
		return value
	}
	return a
}

// withNullTags keeps a tag that is null apart from an empty one.
func withNullTags(plain attribute[action.Add]) attribute[action.Add] {
	exact := plain.thenRead(func(add *action.Add, value vector.Value) {
		var nullTags []string
		for _, entry := range value.Items {
			if entry.Items[1].Null {
				nullTags = append(nullTags, strings.Clone(entry.Items[0].Text))
			}
		}
		if nullTags != nil {
			add.KeepNullTags(nullTags)
		}
	})
	read := func(adds []action.Add, v *vector.Vector, rows []int32) {
		if values := v.Children[0].Children[1]; slices.Contains(values.Nulls, true) {
			exact.read(adds, v, rows)
		} else {
			plain.read(adds, v, rows)
		}
	}
	write := func(add *action.Add) vector.Value {
		value := plain.write(add)
		for _, entry := range value.Items {
			entry.Items[1].Null = add.IsNullTag(entry.Items[0].Text)
		}
		return value
	}
	return attribute[action.Add]{plain.Field, read, write}
}
