package tabledef

// These stand among the properties of CREATE TABLE for the parts of a definition that pg_dump has no other place for. They are not stored.
const (
	// OptionColumnTypes lists the columns whose types PostgreSQL lacks, as a struct's fields are written.
	OptionColumnTypes   = "deltasql.column_types"
	OptionPartitionedBy = "deltasql.partitioned_by"
	OptionClusterBy     = "deltasql.cluster_by"
)
