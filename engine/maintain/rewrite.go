package maintain

import (
	"context"
	"math"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/order"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/txn"
)

const (
	// Jobs run side by side while they are so small that waiting for the store is most of their time.
	smallJobBytes  = 8 << 20
	concurrentJobs = 4
)

// rewriter carries out a policy.
type rewriter struct {
	policy
	env   *command.Env
	track txn.Tracker
}

// job is the files of one partition that are rewritten together.
type job struct {
	files   []int
	bytes   int64
	written []*delta.Add
}

// rewrite returns the actions that swap the files, and the number of partitions that they touch.
func (r rewriter) rewrite(ctx context.Context, partitions []delta.Partition) (actions delta.Actions, touched int64, err error) {
	var jobs []job
	concurrency := concurrentJobs
	for _, partition := range partitions {
		var j job
		if j.files, err = r.pick(r.policy, ctx, partition.Files); err != nil {
			return actions, 0, err
		}
		for _, i := range j.files {
			j.bytes += r.table.Files.Adds[i].Size
		}
		if j.bytes > smallJobBytes {
			concurrency = 1
		}
		if len(j.files) > 0 {
			jobs = append(jobs, j)
		}
	}
	err = forEach(ctx, len(jobs), concurrency, func(ctx context.Context, i int) error { return r.run(ctx, &jobs[i]) })
	for _, j := range jobs {
		for _, i := range j.files {
			actions.Removes = append(actions.Removes, r.table.Files.Adds[i].Remove(false))
		}
		actions.Adds = append(actions.Adds, j.written...)
	}
	return actions, int64(len(jobs)), err
}

func (r rewriter) run(ctx context.Context, j *job) (err error) {
	if len(r.keys) > 0 {
		j.written, err = r.order(ctx, j)
	} else {
		j.written, err = r.compact(ctx, j)
	}
	r.mark(j.written)
	return err
}

func (r rewriter) newWriter(ctx context.Context, j *job, fileSize int64) (*write.Writer, error) {
	return write.New(ctx, r.table, write.Options{
		Extra: dml.TrackingFields(r.table), Rearranges: true, Origin: r.table.Files.Adds[j.files[0]], TargetFileSize: fileSize,
		Track: r.track, Memory: r.env.Exec.Memory, TempDir: r.env.Exec.TempDir,
	})
}

func (r rewriter) compact(ctx context.Context, j *job) ([]*delta.Add, error) {
	w, err := r.newWriter(ctx, j, r.targetSize())
	if err != nil {
		return nil, err
	}
	defer w.Abort()
	if err := exec.Run(ctx, dml.ScanRows(&plan.IDs{}, r.table, j.files).Preserved(), r.env.Exec, w); err != nil {
		return nil, err
	}
	return w.Close()
}

// order sorts the rows along the curve and cuts them into files of equal row counts.
func (r rewriter) order(ctx context.Context, j *job) ([]*delta.Add, error) {
	sample, err := r.sample(ctx, j.files)
	if err != nil || sample.rows == 0 {
		return nil, err
	}
	ids := &plan.IDs{}
	rows := dml.ScanRows(ids, r.table, j.files)
	keys, err := r.keyExprs(rows.Columns)
	if err != nil {
		return nil, err
	}
	curve, places := sample.curve(keys)
	placed := rows.Preserved()
	placed.Items = append(placed.Items, plan.Item{Column: ids.NewColumn("place", curve.Type()), Expr: curve})
	out := newCutter(sample.rows, ceilDiv(j.bytes, r.targetSize()), func() (*write.Writer, error) { return r.newWriter(ctx, j, math.MaxInt64) })
	defer out.abort()
	if err := exec.SortInRanges(ctx, placed, r.env.Exec, order.Sample{Keys: places, Rows: sample.rows}, out.from); err != nil {
		return nil, err
	}
	return out.written()
}
