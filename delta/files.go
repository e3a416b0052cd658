package delta

import (
	"strings"
	"sync"
	"time"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/stats"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Files is a list of data files, with what the log says of them as columns that have a
// row per file. A column is parsed once, when first asked for. All of it is shared and read-only.
type Files struct {
	Adds []*action.Add

	schema  schema.Schema
	mapping schema.ColumnMapping

	// removed is set only in a snapshot's own list.
	removed *removals

	mu sync.Mutex
	// index is nil until a later version is derived from this one.
	index  *fileIndex
	parsed map[string]parsedColumn
}

// FilesOf returns any files of the table as a list, such as those that a commit added.
func (s *Snapshot) FilesOf(adds []*action.Add) *Files {
	return &Files{Adds: adds, schema: s.Schema, mapping: s.Mapping}
}

// Len is the number of files.
func (f *Files) Len() int { return len(f.Adds) }

// Bytes is the total size of the files.
func (f *Files) Bytes() int64 {
	var total int64
	for _, add := range f.Adds {
		total += add.Size
	}
	return total
}

// Rows returns each file's row count less its deleted rows, or -1 where it is unknown.
func (f *Files) Rows() []int64 {
	batch, _ := f.column("rows", func(adds []*action.Add) (*vector.Batch, error) {
		rows := make([]int64, len(adds))
		for i, add := range adds {
			rows[i] = add.LiveRows()
		}
		return batchOf(vector.Of(vector.Int64Type, rows)), nil
	})
	return vector.Values[int64](batch.Columns[0])
}

// Partition returns each file's value of a partition column, as a flat vector.
// The zone is that of a timestamptz that names none.
func (f *Files) Partition(name string, zone *time.Location) (*vector.Vector, error) {
	i := f.schema.Index(name)
	if i < 0 {
		return nil, sqlerr.New(sqlerr.UndefinedColumn, "column %q does not exist", name)
	}
	column := f.schema[i].Column()
	physical := f.mapping.PhysicalName(f.schema[i])
	key := "partition " + physical
	if column.Type.Kind == vector.TimestampTZ {
		key += "\x00" + zone.String()
	}
	batch, err := f.column(key, func(adds []*action.Add) (*vector.Batch, error) {
		values := vector.New(column.Type, len(adds))
		for row, add := range adds {
			value, err := action.ParsePartitionValue(column, add.PartitionValues.Get(physical), zone)
			if err != nil {
				return nil, err
			}
			values.SetValue(row, value)
		}
		return batchOf(values), nil
	})
	if err != nil {
		return nil, err
	}
	return batch.Columns[0], nil
}

// Bounds returns what statistics prove about a data column or a field of its structs,
// by logical name. It returns nil if the schema has no such field.
func (f *Files) Bounds(path ...string) *stats.Bounds {
	steps := f.schema.Resolve(path...)
	if len(steps) == 0 {
		return nil
	}
	physical := f.mapping.PhysicalPath(steps)
	parser := stats.NewBoundsParser(steps[len(steps)-1], physical)
	batch, _ := f.column("bounds "+strings.Join(physical, "\x00"), parser.Parse)
	return stats.BoundsIn(batch)
}

func batchOf(columns ...*vector.Vector) *vector.Batch {
	return &vector.Batch{Columns: columns, Rows: columns[0].Len()}
}

// StatsWriter returns the writer of statistics for files of this version's schema.
func (s *Snapshot) StatsWriter() *stats.Writer {
	return stats.NewWriter(stats.Table{
		Schema: s.Schema, DataColumns: s.DataColumns(), Mapping: s.Mapping,
		ClusterBy: s.ClusterBy(), KeyColumns: s.KeyColumns(), Properties: s.Properties(), Protocol: s.Protocol,
	})
}

// StatsReader returns the reader for files of this version's schema.
func (s *Snapshot) StatsReader() *stats.Reader { return stats.NewReader(s.DataColumns(), s.Mapping) }
