// Package rearrange holds the operators that move a table's rows into other files without
// changing them, for OPTIMIZE and REORG. It is not a supported API.
//
// Each job, the chosen files of one partition, is a plan that ends in the table writer:
//
//	Compact Files    writes the rows as they come, into files of the target size
//
//	Cluster Files    sorts the rows along a curve, and cuts them into files of equal row counts
//	-> Sample Keys   runs first, to fit the curve to the keys' values
package rearrange

import (
	"context"
	"math"
	"time"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/order"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
)

// Rewrite is what the jobs of one statement share.
type Rewrite struct {
	// Name is the table's, for EXPLAIN.
	Name  string
	Table *delta.Snapshot
	// Keys are the paths of the columns to order by, if any.
	Keys     [][]string
	FileSize int64
	Exec     exec.Options
	// Track is told of each file before it is written.
	Track func(objectstore.Location)
}

// Job is the compiled rewrite of some files.
type Job struct {
	Root *exec.Operator
	// Run returns the files that replace them.
	Run func(context.Context) ([]*action.Add, error)
}

// Compile plans the rewrite of files of one partition, by index.
func (r *Rewrite) Compile(files []int) (Job, error) {
	if len(r.Keys) > 0 {
		return r.compileClustering(files)
	}
	return r.compileCompaction(files)
}

func (r *Rewrite) scan(ids *plan.IDs, files []int) *dml.Rows {
	rows := dml.ScanRows(ids, r.Table, files)
	rows.Scan.Name = r.Name
	return rows
}

func (r *Rewrite) newWriter(ctx context.Context, files []int, fileSize int64) (*write.Writer, error) {
	return write.New(ctx, r.Table, write.Options{
		Extra: dml.TrackingFields(r.Table), Rearranges: true, Origin: r.Table.Files.Adds[files[0]], TargetFileSize: fileSize,
		Track: r.Track, Memory: r.Exec.Memory, TempDir: r.Exec.TempDir,
	})
}

func (r *Rewrite) compileCompaction(files []int) (Job, error) {
	root := r.Exec.NewOperator("Compact Files")
	rows, err := exec.Compile(r.scan(&plan.IDs{}, files).Preserved(), r.Exec, root)
	return Job{root, func(ctx context.Context) ([]*action.Add, error) {
		w, err := r.newWriter(ctx, files, r.FileSize)
		if err != nil {
			return nil, err
		}
		defer w.Abort()
		if err := rows.Run(ctx, w); err != nil {
			return nil, err
		}
		root.Profile.AddRows(w.Rows())
		defer root.Profile.Spent(time.Now())
		return w.Close()
	}}, err
}

func (r *Rewrite) compileClustering(files []int) (Job, error) {
	sampling := r.Exec.NewOperator("Sample Keys")
	root := r.Exec.NewOperator("Cluster Files", sampling)
	keys, err := r.compileSample(files, sampling)
	if err != nil {
		return Job{}, err
	}
	curve, placed, err := r.compilePlacing(files, root)
	return Job{root, func(ctx context.Context) ([]*action.Add, error) {
		sample := newSample(len(r.Keys))
		if err := keys.Each(ctx, sample.add); err != nil || sample.rows == 0 {
			return nil, err
		}
		sampling.Profile.AddRows(int64(len(sample.values[0])))
		places := curve.fit(sample)
		out := newCutter(sample.rows, ceilDiv(r.Bytes(files), r.FileSize), func() (*write.Writer, error) {
			return r.newWriter(ctx, files, math.MaxInt64)
		})
		defer out.abort()
		if err := placed.SortInRanges(ctx, order.Sample{Keys: places, Rows: sample.rows, Bytes: r.Bytes(files)}, out.from); err != nil {
			return nil, err
		}
		root.Profile.AddRows(sample.rows)
		return out.written()
	}}, err
}

// compilePlacing returns the plan of the rows with their places on the curve as the last column.
func (r *Rewrite) compilePlacing(files []int, consumer *exec.Operator) (*curve, *exec.Plan, error) {
	ids := &plan.IDs{}
	rows := r.scan(ids, files)
	keys, err := r.keyExprs(rows.Columns)
	if err != nil {
		return nil, nil, err
	}
	c := &curve{by: keys}
	place := c.expr()
	placed := rows.Preserved()
	placed.Items = append(placed.Items, plan.Item{Column: ids.NewColumn("place", place.Type()), Expr: place})
	compiled, err := exec.Compile(placed, r.Exec, consumer)
	return c, compiled, err
}

// Bytes is the size of some of the table's files.
func (r *Rewrite) Bytes(files []int) (bytes int64) {
	for _, i := range files {
		bytes += r.Table.Files.Adds[i].Size
	}
	return bytes
}
