package delta

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// readCheckpoint returns the actions of all the parts and their sidecars.
func readCheckpoint(ctx context.Context, log tableLog, c checkpointFiles) (logContent, error) {
	read := func(file objectstore.Object) (logContent, error) { return readCheckpointFile(ctx, log, file) }
	parts, err := mapInParallel(c.parts, concurrentRequests, read)
	if err != nil {
		return logContent{}, err
	}
	var sidecars []objectstore.Object
	for _, part := range parts {
		for _, s := range part.sidecars {
			sidecars = append(sidecars, sidecarFile(log, s))
		}
	}
	more, err := mapInParallel(sidecars, concurrentRequests, read)
	if err != nil {
		return logContent{}, err
	}
	return concatenate(slices.Concat(parts, more)), nil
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

// readCheckpointFile reads one file of actions, JSON or Parquet, without its sidecars.
func readCheckpointFile(ctx context.Context, log tableLog, file objectstore.Object) (logContent, error) {
	if strings.HasSuffix(file.Location.Name(), ".json") {
		return log.Read(ctx, file.Location)
	}
	content, err := readParquet(ctx, log, file)
	if sqlerr.Is(err, sqlerr.DatatypeMismatch) || sqlerr.Is(err, sqlerr.FeatureNotSupported) {
		// The protocol fixes a checkpoint's columns, so such a file is no sound one.
		err = sqlerr.New(sqlerr.DataCorrupted, "%w", err)
	}
	return content, err
}

// checkpointHint returns the version in _last_checkpoint, or 0 if that is absent or broken.
func checkpointHint(ctx context.Context, log tableLog) (int64, error) {
	content, err := objectstore.Get(ctx, log.Store, log.hintFile())
	if err != nil && !errors.Is(err, objectstore.ErrNotFound) {
		return 0, err
	}
	if version, ok := parseCount(jsontext.Find(string(content), "version")); ok {
		return version, nil
	}
	return 0, nil
}
