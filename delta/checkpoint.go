package delta

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

const defaultCheckpointInterval = 10

// readCheckpoint returns the state that a checkpoint holds, not yet interpreted: later
// commits may replace a protocol or schema that cannot be read.
func (t *Table) readCheckpoint(ctx context.Context, c checkpoint) (*Snapshot, error) {
	read := func(file objectstore.Object) (logContent, error) { return t.readCheckpointFile(ctx, file) }
	parts, err := mapInParallel(c.parts, concurrentRequests, read)
	if err != nil {
		return nil, err
	}
	var sidecars []objectstore.Object
	for _, part := range parts {
		for _, s := range part.sidecars {
			sidecars = append(sidecars, t.sidecarFile(s))
		}
	}
	more, err := mapInParallel(sidecars, concurrentRequests, read)
	if err != nil {
		return nil, err
	}
	all := concatenate(slices.Concat(parts, more))
	switch {
	case all.Protocol == nil:
		return nil, corrupt("the checkpoint at version %d of table %q has no protocol action", c.version, t.Root)
	case all.Metadata == nil:
		return nil, corrupt("the checkpoint at version %d of table %q has no metaData action", c.version, t.Root)
	}
	s := t.Empty()
	s.applyTableActions(all.Actions)
	s.Version = c.version
	s.Files.Adds = all.Adds
	s.Tombstones = all.Removes
	return s, nil
}

// concatenate joins the pieces of one checkpoint, whose actions are already reconciled.
func concatenate(pieces []logContent) logContent {
	var all logContent
	for _, piece := range pieces {
		all.Protocol = cmp.Or(piece.Protocol, all.Protocol)
		all.Metadata = cmp.Or(piece.Metadata, all.Metadata)
		all.Adds = append(all.Adds, piece.Adds...)
		all.Removes = append(all.Removes, piece.Removes...)
		all.AppTransactions = append(all.AppTransactions, piece.AppTransactions...)
		all.Domains = append(all.Domains, piece.Domains...)
		all.sidecars = append(all.sidecars, piece.sidecars...)
	}
	return all
}

// sidecarFile finds a sidecar, which is in the table's own folder whatever its path says.
func (t *Table) sidecarFile(s *sidecar) objectstore.Object {
	return objectstore.Object{Location: t.logFile(sidecarFolder, path.Base(canonicalPath(s.Path))), Size: s.SizeInBytes}
}

func (t *Table) readCheckpointFile(ctx context.Context, file objectstore.Object) (logContent, error) {
	if strings.HasSuffix(file.Location.Name(), ".json") {
		return t.readLogFile(ctx, file.Location)
	}
	content, err := t.readParquetCheckpoint(ctx, file)
	if sqlerr.Is(err, sqlerr.DatatypeMismatch) || sqlerr.Is(err, sqlerr.FeatureNotSupported) {
		// The protocol fixes a checkpoint's columns, so such a file is no sound one.
		err = corrupt("%w", err)
	}
	return content, err
}
