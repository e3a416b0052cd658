package changes

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

func (c *changeFeed) read(ctx context.Context, file changedFile, request plan.ScanRequest, emit func(*vector.Batch) error) error {
	if err := c.describeRemoved(ctx, &file); err != nil {
		return err
	}
	constants, err := c.constants(file)
	if err != nil {
		return err
	}
	changed, err := c.changedRows(ctx, file)
	if err != nil {
		return err
	}
	location, err := c.snapshot.Table.Root.Resolve(file.Path)
	if err != nil {
		return err
	}
	opened, err := parquet.Open(ctx, c.snapshot.Table.Store, location, file.Size)
	if err != nil {
		return err
	}
	out := changeOutput{request: request, constants: constants, changed: changed, emit: emit}
	return opened.Read(ctx, c.storedColumns(request.Fields, constants), out.push)
}

// constants gives the fields that have one value throughout a file.
func (c *changeFeed) constants(file changedFile) (map[int]vector.Value, error) {
	changeType := len(c.snapshot.Schema)
	constants := map[int]vector.Value{
		changeType + 1: vector.Int64Value(file.commit.Version),
		changeType + 2: vector.IntValue(vector.TimestampTZType, file.commit.Timestamp.UnixMicro()),
	}
	if file.kind != "" {
		constants[changeType] = vector.StringValue(file.kind)
	}
	if !c.hasPartitionKeys(file.PartitionValues) {
		return nil, sqlerr.Unsupported("a change feed across a change of partitioning, such as that after version %d,", file.commit.Version)
	}
	values, err := c.snapshot.PartitionOf(file.PartitionValues)
	for i, value := range values {
		constants[c.snapshot.Schema.Index(c.snapshot.PartitionColumns[i].Name)] = value
	}
	return constants, err
}

func (c *changeFeed) hasPartitionKeys(values action.PartitionValues) bool {
	for _, column := range c.snapshot.PartitionColumns {
		if _, ok := values.Lookup(c.snapshot.Mapping.PhysicalName(column)); !ok {
			return false
		}
	}
	return len(values) == len(c.snapshot.PartitionColumns)
}

func (c *changeFeed) storedColumns(fields []int, constants map[int]vector.Value) []parquet.Column {
	table := &plan.DeltaTable{Snapshot: c.snapshot, Schema: c.fields}
	var columns []parquet.Column
	for _, field := range fields {
		if _, constant := constants[field]; !constant {
			columns = append(columns, table.StoredColumn(field))
		}
	}
	return columns
}

// changedRows returns a test of row positions.
func (c *changeFeed) changedRows(ctx context.Context, file changedFile) (func(position uint64) bool, error) {
	var sets [2]*roaring64.Bitmap
	for i, descriptor := range []*action.DeletionVector{file.only, file.except} {
		var err error
		if sets[i], err = c.snapshot.Table.ReadDeletionVector(ctx, descriptor); err != nil {
			return nil, err
		}
	}
	return func(position uint64) bool {
		return (file.only == nil || sets[0].Contains(position)) && (file.except == nil || !sets[1].Contains(position))
	}, nil
}

// changeOutput turns a file's batches into the feed's.
type changeOutput struct {
	request   plan.ScanRequest
	constants map[int]vector.Value
	changed   func(position uint64) bool
	emit      func(*vector.Batch) error

	position  uint64
	selection []int32
	chosen    vector.Batch
}

func (o *changeOutput) push(stored *vector.Batch) error {
	whole := vector.Batch{Rows: stored.Rows}
	columns := stored.Columns
	for _, field := range o.request.Fields {
		if value, constant := o.constants[field]; constant {
			whole.Columns = append(whole.Columns, vector.NewConstant(value, stored.Rows))
		} else {
			whole.Columns = append(whole.Columns, columns[0])
			columns = columns[1:]
		}
	}
	o.selection = o.selection[:0]
	for row := range int32(stored.Rows) {
		if o.changed(o.position) {
			o.selection = append(o.selection, row)
		}
		o.position++
	}
	for rows := range slices.Chunk(o.selection, o.request.BatchRows) {
		o.chosen.Gather(&whole, rows)
		if err := o.emit(&o.chosen); err != nil {
			return err
		}
	}
	return nil
}
