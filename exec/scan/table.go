package scan

import (
	"context"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/prune"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/plan"
)

const unknownRows = -1

// table is a numbered list of data files, with what is known of them before they are opened.
type table interface {
	// candidates lists the files to consider, in ascending order, and counts all.
	candidates() (files []int32, total int)
	// liveRows has an entry for each file, unknownRows or its count.
	liveRows() []int64
	// perFile returns each file's value of a field, or nil if its rows each have their own.
	perFile(field int) (*vector.Vector, error)
	storedColumn(field int) parquet.Column
	// bounds and impliedBounds describe a field in each file, by statistics and
	// by partition values. Either may be nil.
	bounds(field int, path []int) *prune.Bounds
	impliedBounds(field int) *prune.Bounds
	size(file int) int64
	open(file int) (dataFile, error)
}

// dataFile is what it takes to read one file.
type dataFile struct {
	parquet.Object
	// version changes if the file is replaced.
	version string
	// deleted is nil if no row is.
	deleted func(context.Context) (*roaring64.Bitmap, error)
}

func tableOf(source plan.Source) (table, error) {
	switch source := source.(type) {
	case *plan.DeltaTable:
		return deltaTable{source}, nil
	case *plan.ParquetFiles:
		return parquetFiles{source, parquet.Columns(source.Schema)}, nil
	}
	return nil, sqlerr.New(sqlerr.InternalError, "a %T is not made of Parquet files", source)
}

type deltaTable struct{ *plan.DeltaTable }

func (t deltaTable) candidates() ([]int32, int) {
	total := t.Snapshot.Files.Len()
	if t.Files == nil {
		return vector.Identity(nil, total), total
	}
	files := make([]int32, len(t.Files))
	for i, file := range t.Files {
		files[i] = int32(file)
	}
	slices.Sort(files)
	return files, total
}

func (t deltaTable) liveRows() []int64 { return t.Snapshot.Files.Rows() }

// inSchema is false of the fields that say where a row is, and of hidden ones such as row IDs.
func (t deltaTable) inSchema(field int) bool { return field >= 0 && field < len(t.Snapshot.Schema) }

func (t deltaTable) perFile(field int) (*vector.Vector, error) {
	if field == plan.FileField {
		indexes := make([]int64, t.Snapshot.Files.Len())
		for i := range indexes {
			indexes[i] = int64(i)
		}
		return vector.Of(vector.Int64Type, indexes), nil
	}
	if t.inSchema(field) && t.Snapshot.IsPartitionColumn(t.Snapshot.Schema[field].Name) {
		return t.Snapshot.Files.Partition(t.Snapshot.Schema[field].Name, t.Snapshot.Zone())
	}
	return nil, nil
}

func (t deltaTable) storedColumn(field int) parquet.Column {
	if !t.inSchema(field) {
		return parquet.Column{Name: t.Schema[field].Name, Type: t.Schema[field].Type}
	}
	return storedColumn(t.Snapshot.Mapping, t.Snapshot.Schema[field], t.Schema[field].Type)
}

// storedColumn says how data files name a field of SQL type t, and its parts.
func storedColumn(mapping delta.ColumnMapping, field delta.Field, t *vector.Type) parquet.Column {
	column := parquet.Column{Name: mapping.PhysicalName(field), Type: t}
	if mapping == delta.MappingID {
		column.ID = mapping.FieldID(field)
	}
	for i, part := range t.Fields {
		column.Children = append(column.Children, storedColumn(mapping, field.Type.Fields[i], part.Type))
	}
	return column
}

func (t deltaTable) statistics(field int, path []int) *delta.Bounds {
	if !t.inSchema(field) {
		return nil
	}
	step := t.Snapshot.Schema[field]
	names := []string{step.Name}
	for _, member := range path {
		step = step.Type.Fields[member]
		names = append(names, step.Name)
	}
	return t.Snapshot.Files.Bounds(names...)
}

func (t deltaTable) bounds(field int, path []int) *prune.Bounds {
	b := t.statistics(field, path)
	if b == nil {
		return nil
	}
	return &prune.Bounds{Min: b.Min, Max: b.Max, Nulls: b.Nulls, Rows: t.liveRows(), MayHaveNaN: b.MayHaveNaN}
}

func (t deltaTable) size(file int) int64 { return t.Snapshot.Files.Adds[file].Size }

func (t deltaTable) open(file int) (dataFile, error) {
	add, home := t.Snapshot.Files.Adds[file], t.Snapshot.Table
	location, err := home.Root.Resolve(add.Path)
	f := dataFile{
		Object:  parquet.NewObject(home.Store, location, add.Size),
		version: fmt.Sprint(t.Snapshot.Metadata.ID, add.ModificationTime),
	}
	if add.DeletionVector != nil {
		f.deleted = func(ctx context.Context) (*roaring64.Bitmap, error) {
			return home.ReadDeletionVector(ctx, add.DeletionVector)
		}
	}
	return f, err
}

type parquetFiles struct {
	*plan.ParquetFiles
	columns []parquet.Column
}

func (t parquetFiles) candidates() ([]int32, int) {
	return vector.Identity(nil, len(t.Files)), len(t.Files)
}

func (t parquetFiles) liveRows() []int64 { return slices.Repeat([]int64{unknownRows}, len(t.Files)) }

func (t parquetFiles) perFile(field int) (*vector.Vector, error) {
	fromEnd := len(t.Schema) - field
	if len(t.Files) == 0 || fromEnd > len(t.Files[0].Constants) {
		return nil, nil
	}
	values := vector.New(t.Schema[field].Type, len(t.Files))
	for i, file := range t.Files {
		values.SetValue(i, file.Constants[len(file.Constants)-fromEnd])
	}
	return values, nil
}

func (parquetFiles) bounds(int, []int) *prune.Bounds { return nil }
func (parquetFiles) impliedBounds(int) *prune.Bounds { return nil }
func (t parquetFiles) size(file int) int64           { return t.Files[file].Size }

func (t parquetFiles) storedColumn(field int) parquet.Column {
	column := t.columns[field]
	column.RefuseNanoseconds = !t.TruncateNanoseconds
	return column
}

func (t parquetFiles) open(file int) (dataFile, error) {
	object := t.Files[file]
	return dataFile{Object: parquet.NewObject(object.Store, object.Location, object.Size)}, nil
}
