package modify

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"golang.org/x/sync/errgroup"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
)

const concurrentVectorReads = 16

// settle is the second pass. It takes the marked rows out of the table and closes the writers.
func (m *mutator) settle(ctx context.Context) error {
	var masked, copied []int
	live := m.snapshot.Files.Rows()
	for _, file := range slices.Sorted(maps.Keys(m.marked)) {
		left := live[file] - int64(m.marked[file].GetCardinality())
		if left > 0 && m.snapshot.DeletionVectors() {
			masked = append(masked, file)
			continue
		}
		m.removedFiles = append(m.removedFiles, m.snapshot.Files.Adds[file])
		if left != 0 {
			copied = append(copied, file)
		}
	}
	m.actions.Removes = Removals(m.removedFiles)
	if err := m.mask(ctx, masked); err != nil {
		return err
	}
	if err := m.copyUnmarked(ctx, copied); err != nil {
		return err
	}
	var err error
	if m.addedFiles, err = m.data.Close(); err != nil {
		return err
	}
	m.actions.Adds = append(m.actions.Adds, m.addedFiles...)
	if m.feed != nil {
		m.actions.CDC, err = closeFeed(m.feed)
	}
	return err
}

// mask gives files deletion vectors with the marked rows and those that were deleted before.
func (m *mutator) mask(ctx context.Context, files []int) error {
	if len(files) == 0 {
		return nil
	}
	table := m.snapshot.Table
	adds := filesAt(m.snapshot, files)
	sets := make([]*roaring64.Bitmap, len(files))
	var reading errgroup.Group
	reading.SetLimit(concurrentVectorReads)
	for i, add := range adds {
		reading.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			if sets[i], err = table.ReadDeletionVector(ctx, add.DeletionVector); err == nil {
				sets[i].Or(m.marked[files[i]])
			}
			return err
		})
	}
	if err := reading.Wait(); err != nil {
		return err
	}
	vectors, err := table.WriteDeletionVectors(ctx, sets)
	if err != nil {
		return err
	}
	for i, add := range adds {
		m.replaceVector(add, vectors[i])
	}
	at, err := vectors[0].Location(table.Root)
	m.env.Txn.Tracker(m.table)(at)
	return err
}

func (m *mutator) replaceVector(add *delta.Add, replacement *delta.DeletionVector) {
	records, _ := add.NumRecords()
	m.actions.Removes = append(m.actions.Removes, add.Remove(true))
	m.actions.Adds = append(m.actions.Adds, add.WithDeletionVector(replacement, records))
	m.vectorsAdded++
	if add.DeletionVector != nil {
		m.vectorsUpdated++
	}
}

func (m *mutator) copyUnmarked(ctx context.Context, files []int) error {
	if len(files) == 0 {
		return nil
	}
	rows := dml.ScanRows(&plan.IDs{}, m.snapshot, files)
	before := m.data.Rows()
	err := exec.Run(ctx, rows.Preserved(rows.File, rows.Position), m.env.Exec, pipeline.SinkFunc(func(*pipeline.Worker) (pipeline.Consumer, error) {
		return &copier{Consumer: m.data.Consumer(), marked: m.marked}, nil
	}))
	m.copiedRows = m.data.Rows() - before
	return err
}

// copier writes the rows that are not marked. A batch ends with the file and position columns.
type copier struct {
	*write.Consumer
	marked           map[int]*roaring64.Bitmap
	files, positions vector.Vector
	kept             []int32
	gathered         vector.Batch

	// Rows mostly come in the order of their file, so its marks are walked beside them.
	file       int
	position   uint64
	ahead      roaring64.IntPeekable64
	nextMarked int64
}

func (c *copier) seek() {
	c.nextMarked = math.MaxInt64
	c.ahead.AdvanceIfNeeded(c.position)
	if c.ahead.HasNext() {
		c.nextMarked = int64(c.ahead.PeekNext())
	}
}

func (c *copier) Push(batch *vector.Batch) error {
	stored := len(batch.Columns) - 2
	files := vector.Values[int64](batch.Columns[stored].Flatten(&c.files))
	positions := vector.Values[int64](batch.Columns[stored+1].Flatten(&c.positions))
	c.kept = c.kept[:0]
	for row, file := range files {
		position := uint64(positions[row])
		if int(file) != c.file || position <= c.position || c.ahead == nil {
			c.file, c.ahead, c.nextMarked = int(file), c.marked[int(file)].Iterator(), -1
		}
		c.position = position
		if c.nextMarked < positions[row] {
			c.seek()
		}
		if positions[row] != c.nextMarked {
			c.kept = append(c.kept, int32(row))
		}
	}
	rows := &vector.Batch{Columns: batch.Columns[:stored], Rows: batch.Rows}
	if len(c.kept) < batch.Rows {
		c.gathered.Gather(rows, c.kept)
		rows = &c.gathered
	}
	return c.PushFrom(rows, files, c.kept)
}
