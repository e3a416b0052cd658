package checkpoint

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/logfile"
	"github.com/deltasql/deltasql/delta/schema"
	"github.com/deltasql/deltasql/delta/stats"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

// groupRows lets readers share out a large checkpoint.
const groupRows = 32768

// State is a table at a version, as a checkpoint holds it.
type State struct {
	Version int64
	// Actions are reconciled, and have a protocol and metadata. Removes are the tombstones to keep.
	action.Actions

	// These serve a table that asks for statistics and partition values as structs.
	Stats            *stats.Writer
	PartitionColumns schema.Schema
	Mapping          schema.ColumnMapping
	Zone             *time.Location
}

// File is a checkpoint that is ready to be put in its log.
type File struct {
	version       int64
	content, hint []byte
}

// Encode makes the state one Parquet file. Under the policy "v2" it has the V2 content, with the file actions inline.
func Encode(ctx context.Context, s State) (File, error) {
	content, actions, err := encode(ctx, s.sections())
	hint := fmt.Appendf(nil, `{"version":%d,"size":%d,"sizeInBytes":%d,"numOfAddFiles":%d}`, s.Version, actions, len(content), len(s.Adds))
	return File{s.Version, content, hint}, err
}

// Put writes the file, and the hint at it.
func (f File) Put(ctx context.Context, log logfile.Log) error {
	// Replacing another writer's checkpoint would break those who are reading it by ranges.
	err := log.Store.PutIfAbsent(ctx, log.CheckpointFile(f.version), f.content)
	if errors.Is(err, objectstore.ErrExists) {
		return nil
	}
	if err != nil {
		return err
	}
	at := log.HintFile()
	if err := log.Store.Delete(ctx, logfile.HadoopChecksums(at)...); err != nil {
		return err
	}
	if err := objectstore.Put(ctx, log.Store, at, f.hint); !sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
		return err
	}
	// A bucket's policy may forbid overwriting in the log. Readers who find no hint list the log.
	if err := log.Store.Delete(ctx, at); err != nil {
		return err
	}
	if err := log.Store.PutIfAbsent(ctx, at, f.hint); !errors.Is(err, objectstore.ErrExists) {
		return err
	}
	return nil
}

// section is the actions of one kind.
type section struct {
	vector.Field
	rows int
	fill func(out *vector.Vector, from, to int)
}

func sectionOf[T any](l layout[T], items ...*T) section {
	return section{l.field(), len(items), func(out *vector.Vector, from, to int) { l.write(out, items[from:to]) }}
}

func (s State) sections() []section {
	sections := []section{
		sectionOf(protocolLayout, new(s.Protocol.Normalized())), sectionOf(metadataLayout, s.Metadata.Clone()),
		sectionOf(appTransactionLayout, appendPointers(nil, s.AppTransactions)...), sectionOf(domainLayout, appendPointers(nil, s.Domains)...),
		sectionOf(s.writtenAddLayout(), s.Adds...), sectionOf(removeLayout, s.Removes...),
	}
	if s.Protocol.Has(tabledef.FeatureV2Checkpoint) && s.Metadata.Configuration.V2Checkpoints() {
		sections = append(sections, sectionOf(checkpointVersionLayout, &s.Version), sectionOf(sidecarLayout))
	}
	return sections
}

func encode(ctx context.Context, sections []section) (content []byte, actions int, err error) {
	fields := make([]vector.Field, len(sections))
	for i, s := range sections {
		fields[i] = s.Field
	}
	var file bytes.Buffer
	writer, err := parquet.NewWriter(&file, parquet.Columns(fields), parquet.WriterOptions{RowGroupRows: groupRows})
	if err != nil {
		return nil, 0, err
	}
	batch := vector.NewBatch(vector.Types(fields))
	for i, s := range sections {
		for from := 0; from < s.rows; from += batch.Rows {
			batch.Rows = min(s.rows-from, vector.DefaultBatchRows)
			for j, column := range batch.Columns {
				column.SetConstant(vector.NullValue(fields[j].Type), batch.Rows)
			}
			s.fill(batch.Columns[i], from, from+batch.Rows)
			if err := cmp.Or(ctx.Err(), writer.Write(batch)); err != nil {
				return nil, 0, err
			}
		}
		actions += s.rows
	}
	_, err = writer.Close()
	return file.Bytes(), actions, err
}
