package modify

import (
	"context"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/write"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/planner/dml"
	"github.com/deltasql/deltasql/planner/plan"
	"github.com/deltasql/deltasql/txn"
)

// The values of a change file's _change_type column.
const (
	changeInsert    = "insert"
	changeDelete    = "delete"
	changePreimage  = "update_preimage"
	changePostimage = "update_postimage"
)

var changeTypeField = vector.Field{Name: "_change_type", Type: vector.StringType}

func newFeedWriter(ctx context.Context, table *delta.Snapshot, options write.Options) (*write.Writer, error) {
	options.ChangeData = true
	options.Extra = []vector.Field{changeTypeField}
	return write.New(ctx, table, options)
}

func closeFeed(feed *write.Writer) ([]*delta.CDC, error) {
	files, err := feed.Close()
	changes := make([]*delta.CDC, len(files))
	for i, file := range files {
		changes[i] = &delta.CDC{Path: file.Path, PartitionValues: file.PartitionValues, Size: file.Size}
	}
	return changes, err
}

// describer returns what writes the change files for whole files that were added or removed.
// It may run after the statement, so it uses nothing of the statement's but its resources.
func describer(env *command.Env) txn.Describer {
	resources := env.Exec
	options := writerOptions(env, nil)
	return func(ctx context.Context, table *delta.Snapshot, actions delta.Actions, track txn.Tracker) ([]*delta.CDC, error) {
		options.Track = track
		feed, err := newFeedWriter(ctx, table, options)
		if err != nil {
			return nil, err
		}
		defer feed.Abort()
		var removed []*delta.Add
		for _, r := range actions.Removes {
			removed = append(removed, &delta.Add{Path: r.Path, PartitionValues: r.PartitionValues, Size: r.Size, DeletionVector: r.DeletionVector})
		}
		if err := describeFiles(ctx, resources, table, removed, changeDelete, feed); err != nil {
			return nil, err
		}
		if err := describeFiles(ctx, resources, table, actions.Adds, changeInsert, feed); err != nil {
			return nil, err
		}
		return closeFeed(feed)
	}
}

func describeFiles(ctx context.Context, resources exec.Options, table *delta.Snapshot, files []*delta.Add, changeType string, feed *write.Writer) error {
	byOrigin := map[string][]*delta.Add{}
	for _, file := range files {
		key := table.ZonelessValues(file).Key()
		byOrigin[key] = append(byOrigin[key], file)
	}
	for _, alike := range byOrigin {
		if err := describeRows(ctx, resources, withFiles(table, table.FilesOf(alike)), changeType, feed.SinkFrom(alike[0])); err != nil {
			return err
		}
	}
	return nil
}

func describeRows(ctx context.Context, resources exec.Options, files *delta.Snapshot, changeType string, feed pipeline.Sink) error {
	ids := &plan.IDs{}
	rows := dml.ScanRows(ids, files, nil)
	label := plan.Item{Column: ids.NewColumn(changeTypeField.Name, changeTypeField.Type), Expr: expr.Const(vector.StringValue(changeType))}
	return exec.Run(ctx, &plan.Project{Input: rows.Scan, Items: append(plan.PassThrough(rows.Columns), label)}, resources, feed)
}

// withFiles returns the table as if it had only the files.
func withFiles(table *delta.Snapshot, files *delta.Files) *delta.Snapshot {
	other := *table
	other.Files = files
	return &other
}
