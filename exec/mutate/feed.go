package mutate

import (
	"context"
	"time"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
)

// The values of a change file's _change_type column.
const (
	changeInsert    = "insert"
	changeDelete    = "delete"
	changePreimage  = "update_preimage"
	changePostimage = "update_postimage"
)

var changeTypeField = vector.Field{Name: "_change_type", Type: vector.StringType}

const changeFilesStage = "Write Change Files"

func newFeedWriter(ctx context.Context, table *delta.Snapshot, options exec.Options, track func(objectstore.Location)) (*write.Writer, error) {
	return write.New(ctx, table, write.Options{
		ChangeData: true, Extra: []vector.Field{changeTypeField}, Track: track, Memory: options.Memory, TempDir: options.TempDir,
	})
}

func closeFeed(feed *write.Writer, profile *pipeline.Profile) ([]*action.CDC, error) {
	defer profile.Spent(time.Now())
	files, err := feed.Close()
	changes := make([]*action.CDC, len(files))
	for i, file := range files {
		changes[i] = &action.CDC{Path: file.Path, PartitionValues: file.PartitionValues, Size: file.Size}
	}
	profile.AddRows(feed.Rows())
	profile.Add("files", int64(len(files)))
	return changes, err
}

// Description writes the change files for whole files that were added or removed.
type Description struct {
	Root    *exec.Operator
	table   *delta.Snapshot
	options exec.Options
}

// NewDescription returns the operator, which gets a scan for each kind of file when it runs.
func NewDescription(table *delta.Snapshot, options exec.Options) *Description {
	return &Description{Root: options.NewOperator(changeFilesStage), table: table, options: options}
}

// Run describes the files of the actions.
func (d *Description) Run(ctx context.Context, actions action.Actions, track func(objectstore.Location)) ([]*action.CDC, error) {
	feed, err := newFeedWriter(ctx, d.table, d.options, track)
	if err != nil {
		return nil, err
	}
	defer feed.Abort()
	var removed []*action.Add
	for _, r := range actions.Removes {
		removed = append(removed, &action.Add{Path: r.Path, PartitionValues: r.PartitionValues, Size: r.Size, DeletionVector: r.DeletionVector})
	}
	if err := d.describe(ctx, removed, changeDelete, feed); err != nil {
		return nil, err
	}
	if err := d.describe(ctx, actions.Adds, changeInsert, feed); err != nil {
		return nil, err
	}
	return closeFeed(feed, d.Root.Profile)
}

func (d *Description) describe(ctx context.Context, files []*action.Add, changeType string, feed *write.Writer) error {
	byOrigin := map[string][]*action.Add{}
	for _, file := range files {
		key := d.table.ZonelessValues(file).Key()
		byOrigin[key] = append(byOrigin[key], file)
	}
	for _, alike := range byOrigin {
		ids := &plan.IDs{}
		rows := dml.ScanRows(ids, WithFiles(d.table, d.table.FilesOf(alike)), nil)
		label := plan.Item{Column: ids.NewColumn(changeTypeField.Name, changeTypeField.Type), Expr: expr.Const(vector.StringValue(changeType))}
		labelled, err := exec.Compile(&plan.Project{Input: rows.Scan, Items: append(plan.PassThrough(rows.Columns), label)}, d.options, d.Root)
		if err != nil {
			return err
		}
		if err := labelled.Run(ctx, feed.SinkFrom(alike[0])); err != nil {
			return err
		}
	}
	return nil
}
