package checkpoint

import (
	"context"
	"runtime"
	"slices"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/logfile"
	"github.com/deltasql/deltasql/delta/stats"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/parallel"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

const parsedStatsColumn = "stats_parsed"

func readParquet(ctx context.Context, log logfile.Log, object objectstore.Object) (logfile.Content, error) {
	file, err := parquet.Open(ctx, log.Store, object.Location, object.Size)
	if err != nil {
		return logfile.Content{}, err
	}
	if err := file.CheckNames(); err != nil {
		return logfile.Content{}, err
	}
	// Each row group is read as two tasks, since adds are most of the work.
	tasks := parallel.Indexes(0, 2*file.RowGroups())
	pieces, err := parallel.Map(tasks, max(4, runtime.GOMAXPROCS(0)), func(task int) (logfile.Content, error) {
		if task%2 == 0 {
			return readAdds(ctx, file, task/2)
		}
		return readOtherActions(ctx, file, task/2)
	})
	if err != nil {
		return logfile.Content{}, err
	}
	content := concatenate(pieces)
	if slices.ContainsFunc(content.Adds, func(a *action.Add) bool { return a.Path == "" }) {
		return logfile.Content{}, sqlerr.New(sqlerr.DataCorrupted, "checkpoint %q has an add action without a path", object.Location)
	}
	return content, nil
}

func readAdds(ctx context.Context, file *parquet.File, group int) (logfile.Content, error) {
	var c logfile.Content
	err := file.ReadRowGroup(ctx, group, parquet.Columns([]vector.Field{addLayout.field()}), func(batch *vector.Batch) error {
		c.Adds = appendPointers(c.Adds, addLayout.read(batch.Columns[0]))
		return nil
	})
	if err == nil && slices.ContainsFunc(c.Adds, func(a *action.Add) bool { return a.Stats == "" }) {
		err = fillFromParsedStats(ctx, file, group, c.Adds)
	}
	return c, err
}

func readOtherActions(ctx context.Context, file *parquet.File, group int) (logfile.Content, error) {
	var c logfile.Content
	columns := parquet.Columns([]vector.Field{
		removeLayout.field(), protocolLayout.field(), metadataLayout.field(),
		appTransactionLayout.field(), domainLayout.field(), sidecarLayout.field(),
	})
	err := file.ReadRowGroup(ctx, group, columns, func(batch *vector.Batch) error {
		c.Removes = appendPointers(c.Removes, removeLayout.read(batch.Columns[0]))
		for _, protocol := range protocolLayout.read(batch.Columns[1]) {
			c.Protocol = &protocol
		}
		for _, metadata := range metadataLayout.read(batch.Columns[2]) {
			c.Metadata = &metadata
		}
		c.AppTransactions = append(c.AppTransactions, appTransactionLayout.read(batch.Columns[3])...)
		c.Domains = append(c.Domains, domainLayout.read(batch.Columns[4])...)
		c.Sidecars = appendPointers(c.Sidecars, sidecarLayout.read(batch.Columns[5]))
		return nil
	})
	return c, err
}

func appendPointers[T any](list []*T, items []T) []*T {
	for i := range items {
		list = append(list, &items[i])
	}
	return list
}

// fillFromParsedStats gives the adds of a row group the statistics that it holds only as a struct.
func fillFromParsedStats(ctx context.Context, file *parquet.File, group int, adds []*action.Add) error {
	fields, err := file.SparkFields()
	if err != nil {
		return err
	}
	for _, name := range []string{addLayout.name, parsedStatsColumn} {
		i := vector.FieldIndex(fields, name)
		if i < 0 || fields[i].Type.Kind != vector.Struct {
			return nil
		}
		fields = fields[i].Type.Fields
	}
	parsed := vector.StructOf(vector.Field{Name: parsedStatsColumn, Type: vector.StructOf(fields...)})
	var text []byte
	return file.ReadRowGroup(ctx, group, []parquet.Column{{Name: addLayout.name, Type: parsed}}, func(batch *vector.Batch) error {
		column := batch.Columns[0]
		for row := 0; row < batch.Rows && len(adds) > 0; row++ {
			if column.IsNull(row) {
				continue
			}
			if values := column.Children[0]; adds[0].Stats == "" && !values.IsNull(row) {
				text = stats.AppendParsed(text[:0], values, row, "")
				adds[0].Stats = string(text)
			}
			adds = adds[1:]
		}
		return nil
	})
}
