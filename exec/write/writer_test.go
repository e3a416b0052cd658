package write_test

import (
	"context"
	"testing"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

const workers = 4

var columns = []vector.Field{{Name: "id", Type: vector.Int64Type}, {Name: "part", Type: vector.Int64Type}}

func partitionedTable(t *testing.T) *delta.Snapshot {
	t.Helper()
	empty := delta.NewTable(objectstore.NewMemory(), objectstore.MemoryRoot().Join("t"), nil).Empty()
	schema, err := schema.Of(columns)
	if err != nil {
		t.Fatal(err)
	}
	actions, err := empty.Create(tabledef.Definition{Schema: schema, PartitionColumns: []string{"part"}})
	if err != nil {
		t.Fatal(err)
	}
	table, err := empty.With(actions)
	if err != nil {
		t.Fatal(err)
	}
	return table
}

// fill writes the ids below rows from several workers, each into the partition of its remainder.
func fill(t *testing.T, table *delta.Snapshot, rows, partitions int, options write.Options) []*action.Add {
	t.Helper()
	w, err := write.New(t.Context(), table, options)
	if err != nil {
		t.Fatal(err)
	}
	defer w.Abort()
	err = pipeline.Parallel(t.Context(), workers, func(_ context.Context, worker int) error {
		const batchRows = 1000
		consumer := w.Consumer()
		ids, parts := make([]int64, batchRows), make([]int64, batchRows)
		for first := worker * batchRows; first < rows; first += workers * batchRows {
			for i := range ids {
				ids[i], parts[i] = int64(first+i), int64((first+i)%partitions)
			}
			batch := &vector.Batch{Columns: []*vector.Vector{vector.Of(vector.Int64Type, ids), vector.Of(vector.Int64Type, parts)}, Rows: batchRows}
			if err := consumer.Push(batch); err != nil {
				return err
			}
		}
		return consumer.Finish()
	})
	if err != nil {
		t.Fatal(err)
	}
	adds, err := w.Close()
	if err != nil {
		t.Fatal(err)
	}
	return adds
}

func readIDs(ctx context.Context, table *delta.Snapshot, add *action.Add) (ids []int64, err error) {
	file, err := parquet.Open(ctx, table.Table.Store, table.Table.Root.Join(add.Path), add.Size)
	if err != nil {
		return nil, err
	}
	err = file.Read(ctx, parquet.Columns(columns[:1]), func(batch *vector.Batch) error {
		ids = append(ids, vector.Values[int64](batch.Columns[0])...)
		return nil
	})
	return ids, err
}

func expectEachRowOnce(t *testing.T, table *delta.Snapshot, adds []*action.Add, rows, partitions int) {
	t.Helper()
	seen := make([]bool, rows)
	total := 0
	for _, add := range adds {
		partition, _ := table.PartitionOf(add.PartitionValues)
		ids, err := readIDs(t.Context(), table, add)
		if counted, _ := add.NumRecords(); err != nil || counted != int64(len(ids)) {
			t.Fatalf("%s has %d rows, and statistics for %d: %v", add.Path, len(ids), counted, err)
		}
		for _, id := range ids {
			if seen[id] || id%int64(partitions) != partition[0].Int {
				t.Fatalf("row %d is repeated or misplaced in %s", id, add.Path)
			}
			seen[id] = true
		}
		total += len(ids)
	}
	if total != rows {
		t.Errorf("%d rows were written, not %d", total, rows)
	}
}

func TestWorkersShareOneFileForEachPartition(t *testing.T) {
	for name, test := range map[string]struct {
		rows, partitions int
		memory           *memory.Pool
	}{
		"held":     {8000, 24, nil},
		"streamed": {1_000_000, 2, nil},
		"spilled":  {2_000_000, 500, memory.NewPool(1 << 20)},
	} {
		t.Run(name, func(t *testing.T) {
			table := partitionedTable(t)
			adds := fill(t, table, test.rows, test.partitions, write.Options{Memory: test.memory, TempDir: t.TempDir()})
			if len(adds) != test.partitions {
				t.Errorf("%d files for %d partitions", len(adds), test.partitions)
			}
			expectEachRowOnce(t, table, adds, test.rows, test.partitions)
		})
	}
}

func TestFilesEndNearTheTargetSize(t *testing.T) {
	const rows, target = 1_000_000, 400_000
	table := partitionedTable(t)
	adds := fill(t, table, rows, 1, write.Options{TargetFileSize: target})
	expectEachRowOnce(t, table, adds, rows, 1)
	var total int64
	for _, add := range adds {
		total += add.Size
		if add.Size > 2*target {
			t.Errorf("a file has %d bytes", add.Size)
		}
	}
	if average := total / int64(len(adds)); average < target/3 {
		t.Errorf("files have %d bytes on average", average)
	}
}
