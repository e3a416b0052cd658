package mutate

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
)

const (
	// apartBytes is the size from which a file is rewritten by itself. Joining such files would
	// widen their bounds, and make each later change of a row rewrite them all.
	apartBytes = 256 << 10
	// maxLooseBytes bounds the rows of drafts that wait for their places. The rest get a file of their own.
	maxLooseBytes = 8 << 20
)

// output is the files whose rows go through one writer.
type output struct {
	files []*action.Add
	// loose are the rows of drafts, by partition, that may go among those of the files.
	loose map[string]*looseRows

	table  *delta.Snapshot
	writer *write.Writer
}

// rewrite copies the live rows of files that have drafts. The rows of a draft file
// go among those of the stored files of its partition, if there are any.
func (s Store) rewrite(ctx context.Context, files []*action.Add) ([]*action.Add, error) {
	outputs, drafts := planOutputs(files)
	small := outputs[len(outputs)-1]
	if err := s.open(ctx, small, drafts); err != nil {
		return nil, err
	}
	defer small.writer.Abort()
	if err := s.loosen(ctx, drafts, small.writer, outputs); err != nil {
		return nil, err
	}
	written := make([][]*action.Add, len(outputs))
	var next atomic.Int64
	workers := max(min(len(outputs)-1, write.Concurrency(s.Exec.Memory)), 1)
	err := pipeline.Parallel(ctx, workers, func(ctx context.Context, _ int) (err error) {
		for i := int(next.Add(1)) - 1; i < len(outputs) && err == nil; i = int(next.Add(1)) - 1 {
			written[i], err = s.fill(ctx, outputs[i])
		}
		return err
	})
	return slices.Concat(written...), err
}

// planOutputs gives the small files to the last output.
func planOutputs(files []*action.Add) (outputs []*output, drafts []*action.Add) {
	small := &output{}
	for _, file := range files {
		switch {
		case file.DataChange && file.Draft != nil:
			drafts = append(drafts, file)
		case file.DataChange && file.Size < apartBytes:
			small.files = append(small.files, file)
		default:
			outputs = append(outputs, &output{files: []*action.Add{file}})
		}
	}
	return append(outputs, small), drafts
}

// rearranges reports whether the output only moves rows, in which case it has one file and takes no other row.
func (o *output) rearranges() bool { return len(o.files) > 0 && !o.files[0].DataChange }

func (o *output) isLarge() bool { return len(o.files) == 1 && o.files[0].Size >= apartBytes }

// draftedRows counts the rows that a draft vector takes out of a file.
func draftedRows(file *action.Add) int {
	if !file.DeletionVector.IsDraft() {
		return 0
	}
	return int(file.DeletionVector.DraftRows().GetCardinality())
}

// open makes the output's writer, whose table has the output's files and then the drafts.
func (s Store) open(ctx context.Context, o *output, drafts []*action.Add) (err error) {
	files := make([]*action.Add, len(o.files))
	for i, file := range o.files {
		unmasked := *file
		if file.DeletionVector.IsDraft() {
			// The weaver leaves out those rows, having seen where they were.
			unmasked.DeletionVector = nil
		}
		files[i] = &unmasked
	}
	o.table = WithFiles(s.Table, s.Table.FilesOf(append(files, drafts...)))
	o.writer, err = s.newWriter(ctx, o.table, write.Options{Extra: dml.TrackingFields(s.Table), Rearranges: o.rearranges(), Large: o.isLarge()})
	return err
}

// located compiles a scan of some files whose batches have the stored columns, the file and the position.
func located(table *delta.Snapshot, from, to int, options exec.Options) (*exec.Plan, error) {
	var files []int
	for i := from; i < to; i++ {
		files = append(files, i)
	}
	rows := dml.ScanRows(&plan.IDs{}, table, files)
	return exec.Compile(rows.Preserved(rows.File, rows.Position), options, nil)
}

// loosen reads the drafts, which are the last files of the last output's table, and offers their rows to the outputs.
func (s Store) loosen(ctx context.Context, drafts []*action.Add, rest *write.Writer, outputs []*output) error {
	if len(drafts) == 0 {
		return nil
	}
	loose := shareLooseRows(outputs)
	table := outputs[len(outputs)-1].table
	options := s.Exec
	options.Workers = 1
	rows, err := located(table, table.Files.Len()-len(drafts), table.Files.Len(), options)
	if err != nil {
		return err
	}
	lane := rest.Consumer()
	room := maxLooseBytes
	err = rows.Each(ctx, func(batch *vector.Batch) error {
		stored, file, _ := splitLocated(batch)
		held := loose[table.Files.Adds[file].PartitionValues.Key()]
		if held == nil || room < 0 {
			return lane.PushOf(stored, table.Files.Adds[file])
		}
		room -= held.add(stored, table.Files.Adds[file])
		return nil
	})
	if err != nil {
		return err
	}
	return lane.Finish()
}

// splitLocated takes apart a batch of located, whose rows are of one file.
func splitLocated(batch *vector.Batch) (stored *vector.Batch, file int, firstPosition uint64) {
	n := len(batch.Columns) - 2
	return &vector.Batch{Columns: batch.Columns[:n], Rows: batch.Rows}, int(batch.Columns[n].Value(0).Int), uint64(batch.Columns[n+1].Value(0).Int)
}

// shareLooseRows makes a place for the loose rows of each partition that has a file to put them in.
func shareLooseRows(outputs []*output) map[string]*looseRows {
	all := map[string]*looseRows{}
	for _, o := range outputs {
		if o.rearranges() {
			continue
		}
		o.loose = map[string]*looseRows{}
		for _, file := range o.files {
			key := file.PartitionValues.Key()
			if all[key] == nil {
				all[key] = &looseRows{}
			}
			all[key].places += draftedRows(file)
			if o.loose[key] == nil {
				o.loose[key] = all[key]
				all[key].takers++
			}
		}
	}
	return all
}

// fill copies an output's files and closes it.
func (s Store) fill(ctx context.Context, o *output) ([]*action.Add, error) {
	if o.writer == nil {
		if err := s.open(ctx, o, nil); err != nil {
			return nil, err
		}
		defer o.writer.Abort()
	}
	if len(o.files) > 0 {
		if err := s.copyFiles(ctx, o); err != nil {
			return nil, err
		}
	}
	adds, err := o.writer.Close()
	if o.rearranges() {
		for _, add := range adds {
			add.Tags = o.files[0].Tags
			add.ClusteringProvider = o.files[0].ClusteringProvider
		}
	}
	return adds, err
}

func (s Store) copyFiles(ctx context.Context, o *output) error {
	patched, err := s.patch(ctx, o)
	if err == nil && !patched {
		err = s.weave(ctx, o)
	}
	if err != nil {
		return err
	}
	// A patched file has no weaver, nor have files without a row.
	lane := o.writer.Consumer()
	if err := o.takeLeftovers(lane); err != nil {
		return err
	}
	return lane.Finish()
}

func (s Store) weave(ctx context.Context, o *output) error {
	rows, err := located(o.table, 0, len(o.files), s.Exec)
	if err != nil {
		return err
	}
	var weavers atomic.Int64
	finish := func(lane *write.Consumer) error {
		if weavers.Add(-1) > 0 {
			return nil
		}
		return o.takeLeftovers(lane)
	}
	return rows.Run(ctx, pipeline.SinkFunc(func(*pipeline.Worker) (pipeline.Consumer, error) {
		weavers.Add(1)
		return &weaver{output: o, lane: o.writer.Consumer(), finish: finish}, nil
	}))
}

// takeLeftovers writes the loose rows that have found no place, unless another output may still have one.
func (o *output) takeLeftovers(lane *write.Consumer) error {
	offered := o.loose
	o.loose = nil
	for _, loose := range offered {
		if rows := loose.leave(); rows != nil {
			if err := lane.PushOf(rows, loose.origin); err != nil {
				return err
			}
		}
	}
	return nil
}
