package delta

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

// checkpointGroupRows lets readers share out a large checkpoint.
const checkpointGroupRows = 32768

// Checkpoint writes the state at a committed version as one Parquet file. Under the policy
// "v2" it has the V2 content, with the file actions inline.
func (s *Snapshot) Checkpoint(ctx context.Context) error {
	if err := s.CheckWritable(); err != nil {
		return err
	}
	sections, err := s.checkpointSections(time.Now())
	if err != nil {
		return err
	}
	content, actions, err := encodeCheckpoint(ctx, sections)
	if err != nil {
		return err
	}
	// Replacing another writer's checkpoint would break those who are reading it by ranges.
	err = s.Table.Store.PutIfAbsent(ctx, s.Table.logFile(versionPrefix(s.Version)+".checkpoint.parquet"), content)
	if errors.Is(err, objectstore.ErrExists) {
		return nil
	}
	if err != nil {
		return err
	}
	hint := fmt.Appendf(nil, `{"version":%d,"size":%d,"sizeInBytes":%d,"numOfAddFiles":%d}`, s.Version, actions, len(content), s.Files.Len())
	at := s.Table.logFile(lastCheckpointFile)
	if err := s.Table.Store.Delete(ctx, hadoopChecksums(at)...); err != nil {
		return err
	}
	if err := objectstore.Put(ctx, s.Table.Store, at, hint); !sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
		return err
	}
	// A bucket's policy may forbid overwriting in the log. Readers who find no hint list the log.
	if err := s.Table.Store.Delete(ctx, at); err != nil {
		return err
	}
	if err := s.Table.Store.PutIfAbsent(ctx, at, hint); !errors.Is(err, objectstore.ErrExists) {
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

func (s *Snapshot) checkpointSections(now time.Time) ([]section, error) {
	fileRetention, err := s.Properties().DeletedFileRetention()
	if err != nil {
		return nil, err
	}
	appsSince, err := s.appsKeptSince(now)
	if err != nil {
		return nil, err
	}
	tombstones := slices.DeleteFunc(slices.Clone(s.Tombstones), func(r *Remove) bool {
		return r.DeletionTimestamp < now.Add(-fileRetention).UnixMilli()
	})
	var apps []*AppTransaction
	for _, id := range slices.Sorted(maps.Keys(s.appTransactions)) {
		if t := s.appTransactions[id]; t.LastUpdated >= appsSince {
			apps = append(apps, &t)
		}
	}
	var domains []*DomainMetadata
	for _, name := range slices.Sorted(maps.Keys(s.domains)) {
		domains = append(domains, &DomainMetadata{Domain: name, Configuration: s.domains[name]})
	}
	sections := []section{
		sectionOf(protocolLayout, new(s.Protocol.normalized())), sectionOf(metadataLayout, s.Metadata.Clone()),
		sectionOf(appTransactionLayout, apps...), sectionOf(domainLayout, domains...),
		sectionOf(s.writtenAddLayout(), s.Files.Adds...), sectionOf(removeLayout, tombstones...),
	}
	if s.Protocol.Has(FeatureV2Checkpoint) && s.Properties().v2Checkpoints() {
		sections = append(sections, sectionOf(checkpointVersionLayout, &s.Version), sectionOf(sidecarLayout))
	}
	return sections, nil
}

func encodeCheckpoint(ctx context.Context, sections []section) (content []byte, actions int, err error) {
	fields := make([]vector.Field, len(sections))
	for i, s := range sections {
		fields[i] = s.Field
	}
	var file bytes.Buffer
	writer, err := parquet.NewWriter(&file, parquet.Columns(fields), parquet.WriterOptions{RowGroupRows: checkpointGroupRows})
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
