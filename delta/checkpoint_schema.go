package delta

import "github.com/deltasql/deltasql/internal/vector"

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
	textMap("tags", emptyIsNullMap, func(a *Add) *map[string]string { return &a.Tags }),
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
	optionalText("name", func(m *Metadata) *string { return &m.Name }),
	optionalText("description", func(m *Metadata) *string { return &m.Description }),
	nested(formatLayout, func(m *Metadata) *Format { return &m.Format }, func(m *Metadata, f *Format) { m.Format = *f }),
	text("schemaString", func(m *Metadata) *string { return &m.SchemaString }),
	textList("partitionColumns", func(m *Metadata) *[]string { return &m.PartitionColumns }),
	textMap("configuration", emptyIsEmpty, func(m *Metadata) *Properties { return &m.Configuration }),
	number("createdTime", vector.Int64Type, func(m *Metadata) *int64 { return &m.CreatedTime }),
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
	number("lastUpdated", vector.Int64Type, func(t *AppTransaction) *int64 { return &t.LastUpdated }),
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
