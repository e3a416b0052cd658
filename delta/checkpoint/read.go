package checkpoint

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/delta/internal/logjson"
	"github.com/deltasql/deltasql/delta/logfile"
	"github.com/deltasql/deltasql/internal/jsontext"
	"github.com/deltasql/deltasql/internal/parallel"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// Read returns the actions of all the parts and their sidecars.
func Read(ctx context.Context, log logfile.Log, c logfile.Checkpoint) (logfile.Content, error) {
	read := func(file objectstore.Object) (logfile.Content, error) { return ReadFile(ctx, log, file) }
	parts, err := parallel.Map(c.Parts, parallel.Requests, read)
	if err != nil {
		return logfile.Content{}, err
	}
	var sidecars []objectstore.Object
	for _, part := range parts {
		for _, s := range part.Sidecars {
			sidecars = append(sidecars, sidecarFile(log, s))
		}
	}
	more, err := parallel.Map(sidecars, parallel.Requests, read)
	if err != nil {
		return logfile.Content{}, err
	}
	return concatenate(slices.Concat(parts, more)), nil
}

// concatenate joins the pieces of one checkpoint, whose actions are already reconciled.
func concatenate(pieces []logfile.Content) logfile.Content {
	var all logfile.Content
	for _, piece := range pieces {
		all.Protocol = cmp.Or(piece.Protocol, all.Protocol)
		all.Metadata = cmp.Or(piece.Metadata, all.Metadata)
		all.Adds = append(all.Adds, piece.Adds...)
		all.Removes = append(all.Removes, piece.Removes...)
		all.AppTransactions = append(all.AppTransactions, piece.AppTransactions...)
		all.Domains = append(all.Domains, piece.Domains...)
		all.Sidecars = append(all.Sidecars, piece.Sidecars...)
	}
	return all
}

// ReadFile reads one file of actions, JSON or Parquet, without its sidecars.
func ReadFile(ctx context.Context, log logfile.Log, file objectstore.Object) (logfile.Content, error) {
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

// Hint returns the version in _last_checkpoint, or 0 if that is absent or broken.
func Hint(ctx context.Context, log logfile.Log) (int64, error) {
	content, err := objectstore.Get(ctx, log.Store, log.HintFile())
	if err != nil && !errors.Is(err, objectstore.ErrNotFound) {
		return 0, err
	}
	if version, ok := logjson.ParseCount(jsontext.Find(string(content), "version")); ok {
		return version, nil
	}
	return 0, nil
}
