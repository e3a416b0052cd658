package plan

import (
	"context"
	"iter"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

// Scan reads columns of a Source.
type Scan struct {
	Estimate
	// Name and Alias are for EXPLAIN.
	Name, Alias string
	Source      Source
	// Output are the columns that the scan yields.
	Output []ScanColumn
	// FilterOnly are the columns that only Filters read.
	FilterOnly []ScanColumn
	// Filters are conjuncts that the scan applies exactly, whatever the source.
	Filters []expr.Expr
	// Limit, if positive, allows the scan to stop after yielding as many rows.
	Limit int64
	// Order, if not nil, allows the scan to leave out rows that cannot come first.
	Order *ScanOrder
}

// ScanOrder says that a scan's consumer keeps only the first Rows rows of an
// order that begins with Column.
type ScanOrder struct {
	Column                 expr.ColumnID
	Descending, NullsFirst bool
	Rows                   int64
}

// ScanColumn names a field of the source.
type ScanColumn struct {
	Column
	// Field is an index into Source.Fields, or FileField or RowPositionField.
	Field int
}

// The fields that a DeltaTable has beside its schema, both bigints.
const (
	// FileField is the index of the row's file in the snapshot.
	FileField = -1
	// RowPositionField is the row's position in its file, deleted rows included.
	RowPositionField = -2
)

func (n *Scan) Columns() []Column {
	columns := make([]Column, len(n.Output))
	for i, c := range n.Output {
		columns[i] = c.Column
	}
	return columns
}
func (n *Scan) Inputs() []*Node     { return nil }
func (n *Scan) Exprs() []*expr.Expr { return appendExprs(nil, n.Filters) }

// Source is where a Scan's rows come from: a DeltaTable, ParquetFiles or a BatchSource.
type Source interface {
	Fields() []vector.Field
}

// DeltaTable is one version of a Delta table.
type DeltaTable struct {
	Snapshot *delta.Snapshot
	// Schema has the snapshot's columns, in order. Any further fields are read
	// from the data files by their physical names.
	Schema []vector.Field
	// Files, if not nil, are the indexes of the only files to read.
	Files []int
}

// Fields implements Source.
func (t *DeltaTable) Fields() []vector.Field { return t.Schema }

// ParquetFiles are plain Parquet files, whose columns are matched by name.
type ParquetFiles struct {
	Files  []ParquetFile
	Schema []vector.Field
	// EstimatedRows is 0 when unknown.
	EstimatedRows int64
	// TruncateNanoseconds cuts the times that microseconds cannot hold, which are otherwise refused.
	TruncateNanoseconds bool
}

// ParquetFile locates one of ParquetFiles.
type ParquetFile struct {
	Store    objectstore.Store
	Location objectstore.Location
	Size     int64
	// Constants are the values of the schema's last fields, which the file does not hold.
	Constants []vector.Value
}

// Fields implements Source.
func (f *ParquetFiles) Fields() []vector.Field { return f.Schema }

// BatchSource is any other source: CSV and JSON files, virtual tables, the result of DESCRIBE.
type BatchSource interface {
	Source
	// EstimatedRows is a guess that costs no I/O.
	EstimatedRows() int64
	// Splits divides the rows into parts that workers may read at the same time.
	// Their order is that of the rows.
	Splits(ctx context.Context, request ScanRequest) iter.Seq2[Split, error]
}

// ScanRequest says what a Scan wants of a BatchSource.
type ScanRequest struct {
	// Fields are the indexes of the fields that each batch holds, in order.
	Fields []int
	// BatchRows is the most rows that a batch may hold.
	BatchRows int
	// Scan lets a source leave out rows that its Filters would drop anyway.
	Scan *Scan
	// Env evaluates those filters.
	Env *expr.Env
}

// Split pushes one part of a source into emit, and stops at the first error.
// A batch is borrowed until emit returns.
type Split func(ctx context.Context, emit func(*vector.Batch) error) error

// SplitsOf yields splits that are known beforehand.
func SplitsOf(splits ...Split) iter.Seq2[Split, error] {
	return func(yield func(Split, error) bool) {
		for _, split := range splits {
			if !yield(split, nil) {
				return
			}
		}
	}
}
