package mutate

import (
	"context"
	"slices"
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
		changes[i] = &action.CDC{Path: file.Path, PartitionValues: file.PartitionValues, Size: file.Size, Draft: file.Draft}
	}
	profile.AddRows(feed.Rows())
	profile.Add("files", int64(len(files)))
	return changes, err
}

// Description writes the change files for whole files that were added or removed.
type Description struct {
	Root *exec.Operator
	// MayDraft leaves few rows in drafts.
	MayDraft bool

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
		removed = append(removed, &action.Add{Path: r.Path, PartitionValues: r.PartitionValues, Size: r.Size, DeletionVector: r.DeletionVector, Draft: r.Draft})
	}
	if err := d.describe(ctx, removed, changeDelete, feed); err != nil {
		return nil, err
	}
	if err := d.describe(ctx, actions.Adds, changeInsert, feed); err != nil {
		return nil, err
	}
	if d.MayDraft {
		feed.DraftIfFew()
	}
	return closeFeed(feed, d.Root.Profile)
}

func (d *Description) describe(ctx context.Context, files []*action.Add, changeType string, feed *write.Writer) error {
	return d.copy(ctx, files, feed, func(ids *plan.IDs, table *delta.Snapshot) plan.Node {
		rows := dml.ScanRows(ids, table, nil)
		label := plan.Item{Column: ids.NewColumn(changeTypeField.Name, changeTypeField.Type), Expr: expr.Const(vector.StringValue(changeType))}
		return &plan.Project{Input: rows.Scan, Items: append(plan.PassThrough(rows.Columns), label)}
	})
}

// store writes the rows of change files that are drafts.
func (d *Description) store(ctx context.Context, drafts []*action.Add, track func(objectstore.Location)) ([]*action.CDC, error) {
	feed, err := newFeedWriter(ctx, d.table, d.options, track)
	if err != nil {
		return nil, err
	}
	defer feed.Abort()
	if err := d.copy(ctx, drafts, feed, scanChanges); err != nil {
		return nil, err
	}
	return closeFeed(feed, d.Root.Profile)
}

// scanChanges reads a table whose files are change files.
func scanChanges(ids *plan.IDs, table *delta.Snapshot) plan.Node {
	source := &plan.DeltaTable{Snapshot: table, Schema: append(slices.Clip(table.Schema.Columns()), changeTypeField)}
	scan := &plan.Scan{Source: source}
	for i, field := range source.Schema {
		scan.Output = append(scan.Output, plan.ScanColumn{Column: ids.NewColumn(field.Name, field.Type), Field: i})
	}
	return scan
}

// copy writes to the feed what a query makes of files.
func (d *Description) copy(ctx context.Context, files []*action.Add, feed *write.Writer, query func(*plan.IDs, *delta.Snapshot) plan.Node) error {
	byOrigin := map[string][]*action.Add{}
	for _, file := range files {
		key := d.table.ZonelessValues(file).Key()
		byOrigin[key] = append(byOrigin[key], file)
	}
	for _, alike := range byOrigin {
		labelled, err := exec.Compile(query(&plan.IDs{}, WithFiles(d.table, d.table.FilesOf(alike))), d.options, d.Root)
		if err != nil {
			return err
		}
		if err := labelled.Run(ctx, feed.SinkFrom(alike[0])); err != nil {
			return err
		}
	}
	return nil
}
