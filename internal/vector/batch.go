package vector

// DefaultBatchRows keeps a batch's working set in the processor's cache.
const DefaultBatchRows = 2048

// Batch is a run of rows. Every column has Rows rows; there may be no columns.
type Batch struct {
	Columns []*Vector
	Rows    int
}

// NewBatch returns an empty batch that owns its columns, ready to be appended to.
func NewBatch(types []*Type) *Batch {
	b := &Batch{Columns: make([]*Vector, len(types))}
	for i, t := range types {
		b.Columns[i] = New(t, 0)
	}
	return b
}

// Clear empties a batch that owns its columns, keeping their buffers.
func (b *Batch) Clear() {
	for _, column := range b.Columns {
		column.Reset(column.Type, 0)
	}
	b.Rows = 0
}

// Append copies src's rows to the end of b.
func (b *Batch) Append(src *Batch) {
	for i, column := range b.Columns {
		column.Append(src.Columns[i])
	}
	b.Rows += src.Rows
}

// AppendSelected copies the rows of src that sel lists to the end of b.
func (b *Batch) AppendSelected(src *Batch, sel []int32) {
	for i, column := range b.Columns {
		column.AppendSelected(src.Columns[i], sel)
	}
	b.Rows += len(sel)
}

// AppendRow adds one row of boxed values, for small results such as DESCRIBE's.
func (b *Batch) AppendRow(values ...Value) {
	for i, column := range b.Columns {
		column.AppendValue(values[i])
	}
	b.Rows++
}

// Row boxes one row.
func (b *Batch) Row(row int) []Value {
	values := make([]Value, len(b.Columns))
	for i, column := range b.Columns {
		values[i] = column.Value(row)
	}
	return values
}

// Gather makes b, which may be the zero Batch, the rows of src that sel lists.
func (b *Batch) Gather(src *Batch, sel []int32) {
	b.shape(len(src.Columns), len(sel))
	for i, column := range b.Columns {
		column.Gather(src.Columns[i], sel)
	}
}

// Slice makes b, which may be the zero Batch, a view of some of src's rows.
func (b *Batch) Slice(src *Batch, from, to int) {
	b.shape(len(src.Columns), to-from)
	for i, column := range b.Columns {
		column.Slice(src.Columns[i], from, to)
	}
}

func (b *Batch) shape(columns, rows int) {
	for len(b.Columns) < columns {
		b.Columns = append(b.Columns, &Vector{})
	}
	b.Columns, b.Rows = b.Columns[:columns], rows
}

// Clone returns a flat copy that shares nothing with b.
func (b *Batch) Clone() *Batch {
	clone := &Batch{Columns: make([]*Vector, len(b.Columns)), Rows: b.Rows}
	for i, column := range b.Columns {
		clone.Columns[i] = column.Clone()
	}
	return clone
}

// Bytes estimates the memory that the columns own.
func (b *Batch) Bytes() int {
	size := 0
	for _, column := range b.Columns {
		size += column.Bytes()
	}
	return size
}
