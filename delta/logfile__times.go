package delta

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

// commitTimes has milliseconds by version.
type commitTimes map[int64]int64

func (g tableLog) timesFile() objectstore.Location {
	return g.versioned(0, "."+timesSuffix)
}

// readTimes returns nil for a log that is no copy.
func (g tableLog) readTimes(ctx context.Context) (commitTimes, error) {
	content, err := objectstore.Get(ctx, g.Store, g.timesFile())
	if errors.Is(err, objectstore.ErrNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var times commitTimes
	if err := json.Unmarshal(content, &times); err != nil {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "the times of commits in %q are damaged: %w", g.timesFile(), err)
	}
	return times, nil
}

// copyTimes gives a copy of the log the times of the listed commits.
func copyTimes(ctx context.Context, from, to tableLog, files []objectstore.Object) error {
	times := commitTimes{}
	for _, file := range files {
		if version, ok := from.commitVersion(file.Location); ok {
			times[version] = file.ModTime.UnixMilli()
		}
	}
	earlier, err := from.readTimes(ctx)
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
