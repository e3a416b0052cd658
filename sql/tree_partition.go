package sql

// PartitionKey is PostgreSQL's PARTITION BY.
type PartitionKey struct {
	Pos
	// Strategy is "range", "list" or "hash".
	Strategy string
	Parts    []*SourceExpr
}

// PartitionBound is FOR VALUES …, or DEFAULT.
type PartitionBound struct {
	Pos
	// Strategy is the one that the form belongs to, and empty for DEFAULT.
	Strategy string
	// MINVALUE and MAXVALUE are references to columns of those names.
	In, From, To       []Expr
	Modulus, Remainder int64
}

// CreatePartition is CREATE TABLE … PARTITION OF. Key is set if it is partitioned in turn.
type CreatePartition struct {
	Pos
	Name, Parent TableName
	IfNotExists  bool
	Bound        PartitionBound
	Key          *PartitionKey
}

// AttachPartition is ATTACH PARTITION. An index's has no bound.
type AttachPartition struct {
	Pos
	Name  TableName
	Bound PartitionBound
}

// DetachPartition is DETACH PARTITION.
type DetachPartition struct {
	Pos
	Name TableName
}

func (*CreatePartition) isStatement() {}

func (*AttachPartition) isAlterAction() {}
func (*DetachPartition) isAlterAction() {}
