package mutate

import (
	"context"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"golang.org/x/sync/errgroup"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

const concurrentVectorReads = 16

// settle takes the marked rows out of the table. A file is removed if nothing is left of it,
// given a deletion vector if the table allows, and otherwise copied without those rows.
func (m *Mutation) settle(ctx context.Context) error {
	var masked []markedFile
	var copied []int
	live := m.table.Files.Rows()
	for _, file := range m.marks.files() {
		left := live[file.index] - file.rows
		if left > 0 && m.masking != nil {
			masked = append(masked, file)
			continue
		}
		m.done.RemovedFiles = append(m.done.RemovedFiles, m.table.Files.Adds[file.index])
		if left != 0 {
			copied = append(copied, file.index)
		}
	}
	m.done.Actions.Removes = Removals(m.done.RemovedFiles)
	if err := m.mask(ctx, masked); err != nil {
		return err
	}
	return m.copyUnmarked(ctx, copied)
}

// mask gives files deletion vectors with the marked rows and those that were deleted before.
func (m *Mutation) mask(ctx context.Context, files []markedFile) error {
	if len(files) == 0 {
		return nil
	}
	profile := m.masking.Profile
	defer profile.Spent(time.Now())
	table := m.table.Table
	adds := m.table.Files.Adds
	sets := make([]*roaring64.Bitmap, len(files))
	var reading errgroup.Group
	reading.SetLimit(concurrentVectorReads)
	for i, file := range files {
		reading.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			if sets[i], err = table.ReadDeletionVector(ctx, adds[file.index].DeletionVector); err == nil {
				sets[i].Or(m.marks.positions(file))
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
	for i, file := range files {
		m.done.replaceVector(adds[file.index], vectors[i])
		profile.AddRows(file.rows)
	}
	profile.Add("files", int64(len(files)))
	at, err := vectors[0].Location(table.Root)
	m.to.Track(at)
	return err
}

func (m *Mutated) replaceVector(add *action.Add, replacement *action.DeletionVector) {
	records, _ := add.NumRecords()
	m.Actions.Removes = append(m.Actions.Removes, add.Remove(true))
	m.Actions.Adds = append(m.Actions.Adds, add.WithDeletionVector(replacement, records))
	m.VectorsAdded++
	if add.DeletionVector != nil {
		m.VectorsUpdated++
	}
}

func (m *Mutation) copyUnmarked(ctx context.Context, files []int) error {
	if len(files) == 0 {
		return nil
	}
	if m.copying == nil {
		// A deletion vector needs its file's number of rows, which the log lacks or understates.
		if err := m.addRewriteStage(); err != nil {
			return err
		}
	}
	m.rewritten.Files = files
	before := m.data.Rows()
	err := m.survivors.Run(ctx, pipeline.SinkFunc(func(*pipeline.Worker) (pipeline.Consumer, error) {
		return &copier{Consumer: m.data.Consumer(), marks: &m.marks}, nil
	}))
	m.done.CopiedRows = m.data.Rows() - before
	m.copying.Profile.AddRows(m.done.CopiedRows)
	m.copying.Profile.Add("files", int64(len(files)))
	return err
}

// copier is one worker's end of the stage that rewrites files. A batch ends with the file and position columns.
type copier struct {
	*write.Consumer
	marks            *marks
	files, positions vector.Vector
	kept             []int32
	gathered         vector.Batch
}

func (c *copier) Push(batch *vector.Batch) error {
	stored := len(batch.Columns) - 2
	files := vector.Values[int64](batch.Columns[stored].Flatten(&c.files))
	positions := vector.Values[int64](batch.Columns[stored+1].Flatten(&c.positions))
	c.kept = c.marks.appendUnmarked(c.kept[:0], files, positions)
	rows := &vector.Batch{Columns: batch.Columns[:stored], Rows: batch.Rows}
	if len(c.kept) < batch.Rows {
		c.gathered.Gather(rows, c.kept)
		rows = &c.gathered
	}
	return c.PushFrom(rows, files, c.kept)
}
