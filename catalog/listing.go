package catalog

import (
	"context"
	"math"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/objectstore"
)

// listing is the part of the log from some version on.
type listing struct {
	etags              map[int64]string
	latest, checkpoint int64
	// cut says that there are more commits than were asked for.
	cut bool
}

const (
	nextCommits = checkpointInterval
	allCommits  = math.MaxInt32
)

// list finds a version and at most so many after it. The probe, which may be nil, spares a disk the reading of the whole folder.
func (c *Catalog) list(ctx context.Context, from, most int64, probe func(objectstore.Prober) bool) (listing, error) {
	found := listing{etags: map[int64]string{}}
	for object, err := range c.store.List(ctx, c.folder, objectstore.ListOptions{From: fileName(from, ""), Probe: probe}) {
		if err != nil {
			return listing{}, err
		}
		number, suffix, _ := strings.Cut(object.Location.Name(), ".")
		version, err := strconv.ParseInt(number, 10, 64)
		switch {
		case err != nil:
		case version > from+most:
			found.cut = true
			return found, nil
		case "."+suffix == commitSuffix:
			found.etags[version] = object.ETag
			found.latest = version
		case "."+suffix == checkpointSuffix:
			found.checkpoint = version
		}
	}
	return found, nil
}

// probeCommits finds those after a version, and one more than the most that are wanted.
func probeCommits(folder objectstore.Prober, from, most int64) {
	for version := from + 1; version <= from+most+1; version++ {
		if _, found := folder.Find(fileName(version, commitSuffix)); !found {
			return
		}
	}
}

// listNext lists the few commits that follow a state.
func (c *Catalog) listNext(ctx context.Context, base *State) (listing, error) {
	return c.list(ctx, base.version, nextCommits, func(folder objectstore.Prober) bool {
		probeCommits(folder, base.version, nextCommits)
		// The known commit comes last, so that it shows a warehouse that was replaced meanwhile.
		if base.version > 0 {
			_, found := folder.Find(fileName(base.version, commitSuffix))
			return found
		}
		// Of a short log, the listing is cheap, and shows gaps.
		_, long := folder.Find(fileName(nextCommits+1, commitSuffix))
		return long
	})
}

// listFar lists all that a state lacks, from the last checkpoint on if that is later.
func (c *Catalog) listFar(ctx context.Context, base *State) (listing, error) {
	hints, err := c.checkpointHints(ctx)
	if err != nil {
		return listing{}, err
	}
	if len(hints) > 0 {
		from := max(hints[len(hints)-1], base.version)
		log, err := c.list(ctx, from, allCommits, func(folder objectstore.Prober) bool {
			probeCommits(folder, from, allCommits)
			folder.Find(fileName(from, checkpointSuffix))
			_, found := folder.Find(fileName(from, commitSuffix))
			return found
		})
		if err != nil || from == base.version || log.checkpoint >= from {
			return log, err
		}
	}
	return c.list(ctx, base.version, allCommits, nil)
}
