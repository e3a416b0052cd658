package maintain

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/parallel"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/sinklog"
	"github.com/deltasql/deltasql/planner"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
)

// conversion is a bound CONVERT TO DELTA.
type conversion struct {
	env         *command.Env
	table       *txn.Table
	partitionBy []vector.Field
	withStats   bool
}

// parquetFile is a file being adopted.
type parquetFile struct {
	objectstore.Object
	fields  []vector.Field
	summary *parquet.Summary
}

// BindConvert binds CONVERT TO DELTA.
func BindConvert(ctx context.Context, env *command.Env, s *sql.Convert) (*command.Command, error) {
	name := s.Table
	if name.Format == "parquet" {
		name.Format = "delta"
	}
	relation, err := env.Txn.Resolve(ctx, env.Txn.Principal(), name)
	if err != nil {
		return nil, err
	}
	c := conversion{env: env, withStats: !s.NoStatistics}
	if c.table, err = env.Txn.ForCreate(ctx, relation); err != nil {
		return nil, err
	}
	for _, column := range s.PartitionBy {
		t, err := planner.Type(column.Type)
		if err != nil {
			return nil, err
		}
		c.partitionBy = append(c.partitionBy, vector.Field{Name: column.Name.Text, Type: t})
	}
	return command.Tagged("CONVERT", c.run), nil
}

func (c conversion) run(ctx context.Context) error {
	if c.table.Snapshot.Exists() {
		c.env.Notice("%q is a Delta table already", c.table.Location)
		return nil
	}
	state, err := c.env.Txn.State(ctx)
	if err != nil {
		return err
	}
	if err := c.env.Txn.Catalog().CheckTableLocation(ctx, c.env.Store(), state, c.table.Location); err != nil {
		return err
	}
	kept, err := c.env.Txn.Catalog().FilesKeptAt(ctx, c.table.Location)
	if err != nil {
		return err
	}
	if len(kept) > 0 {
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%q has the files of a dropped table, with the rows that were deleted from it", c.table.Location).
			WithHint("UNDROP TABLE restores it, and DROP TABLE … PURGE then clears the folder.")
	}
	files, err := c.readFooters(ctx)
	if err != nil {
		return err
	}
	actions, err := c.define(files)
	if err != nil {
		return err
	}
	if actions.Adds, err = c.adopt(actions, files); err != nil {
		return err
	}
	return c.env.Txn.Stage(ctx, c.table, delta.Transaction{Actions: actions, Operation: delta.Operation{
		Name: "CONVERT",
		Parameters: map[string]string{
			"numFiles": strconv.Itoa(len(files)), "partitionedBy": delta.JSONList(actions.Metadata.PartitionColumns),
			"collectStats": strconv.FormatBool(c.withStats), "sourceFormat": "parquet",
		},
		Metrics: map[string]int64{"numConvertedFiles": int64(len(files))},
	}})
}

func (c conversion) readFooters(ctx context.Context) ([]parquetFile, error) {
	listed, err := objectstore.ListAll(ctx, c.env.Store(), c.table.Location, objectstore.ListOptions{Recursive: true})
	if err != nil {
		return nil, err
	}
	if listed, err = sinklog.Apply(ctx, c.env.Store(), c.table.Location, listed); err != nil {
		return nil, err
	}
	var visible []string
	for _, column := range c.partitionBy {
		visible = append(visible, action.EscapeFolderName(column.Name)+"=")
	}
	var files []parquetFile
	for _, object := range listed {
		if relative, _ := c.table.Location.Relative(object.Location); object.Size > 0 && !hidden(relative, visible) {
			files = append(files, parquetFile{Object: object})
		}
	}
	if len(files) == 0 {
		return nil, sqlerr.New(sqlerr.UndefinedFile, "there are no Parquet files in %q", c.table.Location)
	}
	return files, parallel.Each(ctx, len(files), concurrentRequests, func(ctx context.Context, i int) error {
		f := &files[i]
		footer, err := parquet.Open(ctx, c.env.Store(), f.Location, f.Size)
		if err != nil {
			return err
		}
		if err := footer.CheckForSpark(); err != nil {
			return err
		}
		if f.fields, err = footer.SparkFields(); err != nil {
			return err
		}
		f.summary, err = footer.Summary(parquet.Columns(f.fields))
		return err
	})
}

// define creates a table with the columns of all the files, and then the partition columns.
func (c conversion) define(files []parquetFile) (action.Actions, error) {
	row := vector.StructOf()
	for _, f := range files {
		var err error
		if row, err = merge(row, vector.StructOf(f.fields...), ""); err != nil {
			return action.Actions{}, sqlerr.New(sqlerr.From(err).Code, "cannot convert %q: %w", f.Location, err)
		}
	}
	columns := slices.DeleteFunc(row.Fields, func(f vector.Field) bool { return vector.FieldIndex(c.partitionBy, f.Name) >= 0 })
	schema, err := schema.Of(append(columns, c.partitionBy...))
	if err != nil {
		return action.Actions{}, err
	}
	definition := tabledef.Definition{Schema: schema}
	for _, column := range c.partitionBy {
		definition.PartitionColumns = append(definition.PartitionColumns, column.Name)
	}
	return c.table.Snapshot.Create(definition)
}

// merge returns a type with the struct members of both. The first may be nil.
func merge(a, b *vector.Type, column string) (*vector.Type, error) {
	switch {
	case a != nil && (a.Kind != b.Kind || !a.IsNested() && !a.Equal(b)):
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "column %q is of type %s, but of type %s in another file", column, b, a)
	case !b.IsNested():
		return b, nil
	}
	merged := &vector.Type{Kind: b.Kind}
	if a != nil {
		merged.Fields = slices.Clone(a.Fields)
	}
	seen := make(map[string]bool, len(b.Fields))
	for position, f := range b.Fields {
		path := strings.TrimPrefix(column+"."+f.Name, ".")
		if seen[strings.ToLower(f.Name)] {
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "column %q differs from another only in case, which Delta does not allow", path)
		}
		seen[strings.ToLower(f.Name)] = true
		i := position
		if i >= len(merged.Fields) || merged.Fields[i].Name != f.Name {
			i = vector.FieldIndex(merged.Fields, f.Name)
			if i < 0 {
				i = len(merged.Fields)
				merged.Fields = append(merged.Fields, vector.Field{Name: f.Name})
			}
		}
		var err error
		if merged.Fields[i].Type, err = merge(merged.Fields[i].Type, f.Type, path); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

func (c conversion) adopt(definition action.Actions, files []parquetFile) ([]*action.Add, error) {
	table, err := c.table.Snapshot.With(definition)
	if err != nil {
		return nil, err
	}
	stats := table.StatsWriter()
	adds := make([]*action.Add, len(files))
	for i, f := range files {
		relative, _ := c.table.Location.Relative(f.Location)
		adds[i] = &action.Add{Path: action.EncodePath(relative), Size: f.Size, ModificationTime: f.ModTime.UnixMilli(), DataChange: true}
		if adds[i].PartitionValues, err = c.partitionOf(table, relative); err != nil {
			return nil, err
		}
		if c.withStats {
			stats.Record(adds[i], f.summary)
		}
	}
	return adds, nil
}

// partitionOf reads a file's partition values from folders such as year=2024/month=1.
func (c conversion) partitionOf(table *delta.Snapshot, path string) (action.PartitionValues, error) {
	segments := strings.Split(path, "/")
	folders := slices.DeleteFunc(segments[:len(segments)-1], func(name string) bool { return !strings.Contains(name, "=") })
	mismatch := sqlerr.New(sqlerr.InvalidTableDefinition, "the folders of %q do not match the table's %d partition columns", path, len(c.partitionBy)).
		WithHint("Name each column=value folder, with its type, in PARTITIONED BY (column type, …).")
	if len(folders) != len(c.partitionBy) {
		return nil, mismatch
	}
	values := make([]vector.Value, len(folders))
	for _, folder := range folders {
		name, text, _ := strings.Cut(folder, "=")
		i := vector.FieldIndex(c.partitionBy, objectstore.Unescape(name))
		if i < 0 || values[i].Type != nil {
			return nil, mismatch
		}
		if text == "" {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "cannot convert %q: Delta reads an empty partition value as NULL", path)
		}
		if text == action.NullPartitionFolder {
			text = ""
		}
		var err error
		if values[i], err = action.ParsePartitionValue(c.partitionBy[i], objectstore.Unescape(text), table.Zone()); err != nil {
			return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, "cannot convert %q: %s", path, err.Error())
		}
	}
	return table.PartitionValues(values)
}
