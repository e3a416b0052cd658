package logfile

import (
	"context"
	"encoding/json"
	"errors"
	"maps"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// timesSuffix names the file in which a log that was copied keeps the times of its
// commits, since those are their files'. It passes for version 0's, so that a listing of the history shows it.
const timesSuffix = "times"

// CommitTimes has milliseconds by version.
type CommitTimes map[int64]int64

func (g Log) timesFile() objectstore.Location {
	return g.versioned(0, "."+timesSuffix)
}

// ReadTimes returns nil for a log that is no copy.
func (g Log) ReadTimes(ctx context.Context) (CommitTimes, error) {
	content, err := objectstore.Get(ctx, g.Store, g.timesFile())
	if errors.Is(err, objectstore.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var times CommitTimes
	if err := json.Unmarshal(content, &times); err != nil {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "the times of commits in %q are damaged: %w", g.timesFile(), err)
	}
	return times, nil
}

// CopyTimes gives a copy of the log the times of the listed commits.
func CopyTimes(ctx context.Context, from, to Log, files []objectstore.Object) error {
	times := CommitTimes{}
	for _, file := range files {
		if version, ok := from.commitVersion(file.Location); ok {
			times[version] = file.ModTime.UnixMilli()
		}
	}
	earlier, err := from.ReadTimes(ctx)
	if err != nil {
		return err
	}
	maps.Copy(times, earlier)
	content, err := json.Marshal(times)
	if err != nil {
		return err
	}
	if err := to.Store.PutIfAbsent(ctx, to.timesFile(), content); !errors.Is(err, objectstore.ErrExists) {
		return err
	}
	return nil
}
