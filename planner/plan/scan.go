package plan

import "github.com/deltasql/deltasql/internal/expr"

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
	// SkipsRepeats allows the scan to leave out a row that equals one that it has yielded.
	SkipsRepeats bool
	// Lookup says that the source itself names a few rows to read.
	Lookup bool
}

// ScanOrder says that a scan's consumer keeps only the first Rows rows of an
// order that begins with Column.
type ScanOrder struct {
	Column                 expr.ColumnID
	Descending, NullsFirst bool
	Rows                   int64
	// Distinct says that Rows counts values of the column, and that every row with one of those is wanted.
	Distinct bool
	// Follows is set where rows may be dropped on their way up. Then no number of them is enough, and only that node can tell which come too late.
	Follows *TopN
}

// ScanColumn names a field of the source.
type ScanColumn struct {
	Column
	// Field is an index into Source.Fields, or FileField or RowPositionField.
	Field int
	// Path, if not empty, narrows a FileSource's field to that part of it, as vector.Type.Part does.
	Path []int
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
