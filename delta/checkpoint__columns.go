package delta

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/vector"
)

// A Parquet checkpoint has a nullable struct column for each kind of action, and an action a row.
// Each layout here serves both for reading and for writing.

var deletionVectorLayout = layout[DeletionVector]{"deletionVector", []attribute[DeletionVector]{
	text("storageType", func(d *DeletionVector) *string { return &d.StorageType }),
	text("pathOrInlineDv", func(d *DeletionVector) *string { return &d.PathOrInlineDV }),
	optionalNumber("offset", vector.Int32Type, func(d *DeletionVector) **int32 { return &d.Offset }),
	number("sizeInBytes", vector.Int32Type, func(d *DeletionVector) *int32 { return &d.SizeInBytes }),
	number("cardinality", vector.Int64Type, func(d *DeletionVector) *int64 { return &d.Cardinality }),
}}

var addLayout = layout[Add]{"add", []attribute[Add]{
	text("path", func(a *Add) *string { return &a.Path }),
	textMap("partitionValues", emptyIsNullValue, func(a *Add) *PartitionValues { return &a.PartitionValues }),
	number("size", vector.Int64Type, func(a *Add) *int64 { return &a.Size }),
	number("modificationTime", vector.Int64Type, func(a *Add) *int64 { return &a.ModificationTime }),
	alwaysFalse[Add]("dataChange"),
	optionalText("stats", func(a *Add) *string { return &a.Stats }),
	withNullTags(textMap("tags", emptyIsNullMap, func(a *Add) *map[string]string { return &a.Tags })),
	deletionVector(func(a *Add) **DeletionVector { return &a.DeletionVector }),
	optionalNumber("baseRowId", vector.Int64Type, func(a *Add) **int64 { return &a.BaseRowID }),
	optionalNumber("defaultRowCommitVersion", vector.Int64Type, func(a *Add) **int64 { return &a.DefaultRowCommitVersion }),
	optionalText("clusteringProvider", func(a *Add) *string { return &a.ClusteringProvider }),
}}

var removeLayout = layout[Remove]{"remove", []attribute[Remove]{
	text("path", func(r *Remove) *string { return &r.Path }),
	number("deletionTimestamp", vector.Int64Type, func(r *Remove) *int64 { return &r.DeletionTimestamp }),
	alwaysFalse[Remove]("dataChange"),
	flag("extendedFileMetadata", func(r *Remove) *bool { return &r.ExtendedFileMetadata }),
	textMap("partitionValues", emptyIsNullValue, func(r *Remove) *PartitionValues { return &r.PartitionValues }),
	number("size", vector.Int64Type, func(r *Remove) *int64 { return &r.Size }),
	deletionVector(func(r *Remove) **DeletionVector { return &r.DeletionVector }),
	optionalNumber("baseRowId", vector.Int64Type, func(r *Remove) **int64 { return &r.BaseRowID }),
	optionalNumber("defaultRowCommitVersion", vector.Int64Type, func(r *Remove) **int64 { return &r.DefaultRowCommitVersion }),
}}

var formatLayout = layout[Format]{"format", []attribute[Format]{
	text("provider", func(f *Format) *string { return &f.Provider }),
	textMap("options", emptyIsEmpty, func(f *Format) *map[string]string { return &f.Options }),
}}

var metadataLayout = layout[Metadata]{"metaData", []attribute[Metadata]{
	text("id", func(m *Metadata) *string { return &m.ID }),
	optionalMember(text("name", func(m *Metadata) *string { return &m.Name })),
	optionalMember(text("description", func(m *Metadata) *string { return &m.Description })),
	nested(formatLayout, func(m *Metadata) *Format { return &m.Format }, func(m *Metadata, f *Format) { m.Format = *f }),
	text("schemaString", func(m *Metadata) *string { return &m.SchemaString }),
	textList("partitionColumns", func(m *Metadata) *[]string { return &m.PartitionColumns }),
	withNullProperties(textMap("configuration", emptyIsEmpty, func(m *Metadata) *Properties { return &m.Configuration })),
	optionalMember(number("createdTime", vector.Int64Type, func(m *Metadata) *int64 { return &m.CreatedTime })),
}}

var protocolLayout = layout[Protocol]{"protocol", []attribute[Protocol]{
	number("minReaderVersion", vector.Int32Type, func(p *Protocol) *int { return &p.MinReaderVersion }),
	number("minWriterVersion", vector.Int32Type, func(p *Protocol) *int { return &p.MinWriterVersion }),
	textList("readerFeatures", func(p *Protocol) *[]Feature { return &p.ReaderFeatures }),
	textList("writerFeatures", func(p *Protocol) *[]Feature { return &p.WriterFeatures }),
}}

var appTransactionLayout = layout[AppTransaction]{"txn", []attribute[AppTransaction]{
	text("appId", func(t *AppTransaction) *string { return &t.AppID }),
	number("version", vector.Int64Type, func(t *AppTransaction) *int64 { return &t.Version }),
	zeroIsNull(number("lastUpdated", vector.Int64Type, func(t *AppTransaction) *int64 { return &t.LastUpdated })),
}}

var domainLayout = layout[DomainMetadata]{"domainMetadata", []attribute[DomainMetadata]{
	text("domain", func(d *DomainMetadata) *string { return &d.Domain }),
	text("configuration", func(d *DomainMetadata) *string { return &d.Configuration }),
	flag("removed", func(d *DomainMetadata) *bool { return &d.Removed }),
}}

var sidecarLayout = layout[sidecar]{"sidecar", []attribute[sidecar]{
	text("path", func(s *sidecar) *string { return &s.Path }),
	number("sizeInBytes", vector.Int64Type, func(s *sidecar) *int64 { return &s.SizeInBytes }),
	number("modificationTime", vector.Int64Type, func(s *sidecar) *int64 { return &s.ModificationTime }),
}}

// checkpointVersionLayout is the action that makes a checkpoint V2.
var checkpointVersionLayout = layout[int64]{"checkpointMetadata", []attribute[int64]{
	number("version", vector.Int64Type, func(version *int64) *int64 { return version }),
}}

// deletionVector skips the struct of empty values that old delta-rs wrote for none.
func deletionVector[T any](at func(*T) **DeletionVector) attribute[T] {
	return nested(deletionVectorLayout, func(item *T) *DeletionVector { return *at(item) }, func(item *T, d *DeletionVector) {
		if d.StorageType != "" {
			*at(item) = d
		}
	})
}

// optionalMember keeps an empty member of the metadata apart from a missing one.
func optionalMember(plain attribute[Metadata]) attribute[Metadata] {
	a := plain.thenRead(func(m *Metadata, value vector.Value) {
		if isZero(value) {
			m.keepEmpty(plain.Name)
		}
	})
	a.write = func(m *Metadata) vector.Value {
		value := plain.write(m)
		value.Null = isZero(value) && !m.keepsEmpty(plain.Name)
		return value
	}
	return a
}

// withNullProperties keeps a property that is null apart from an empty one.
func withNullProperties(plain attribute[Metadata]) attribute[Metadata] {
	a := plain.thenRead(func(m *Metadata, value vector.Value) {
		for _, entry := range value.Items {
			if entry.Items[1].Null {
				m.keepNullProperty(strings.Clone(entry.Items[0].Text))
			}
		}
	})
	a.write = func(m *Metadata) vector.Value {
		value := plain.write(m)
		for _, entry := range value.Items {
			entry.Items[1].Null = m.isNullProperty(entry.Items[0].Text)
		}
		return value
	}
	return a
}

// withNullTags keeps a tag that is null apart from an empty one.
func withNullTags(plain attribute[Add]) attribute[Add] {
	exact := plain.thenRead(func(add *Add, value vector.Value) {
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
	read := func(adds []Add, v *vector.Vector, rows []int32) {
		if values := v.Children[0].Children[1]; slices.Contains(values.Nulls, true) {
			exact.read(adds, v, rows)
		} else {
			plain.read(adds, v, rows)
		}
	}
	write := func(add *Add) vector.Value {
		value := plain.write(add)
		for _, entry := range value.Items {
			entry.Items[1].Null = add.IsNullTag(entry.Items[0].Text)
		}
		return value
	}
	return attribute[Add]{plain.Field, read, write}
}
