package logfile

import (
	"context"
	"time"

	"github.com/deltasql/deltasql/objectstore"
)

// afterglow is for how long after a commit its checksum, its checkpoint and the next commit's
// scratch file are taken to explain a change of the folder.
const afterglow = time.Second

// Since is List for one who has the version from. Its cost does not depend on the versions before that.
// It may leave out checkpoints, compactions and all checksums but the last.
func (g Log) Since(ctx context.Context, from, to int64) (*Listing, error) {
	options := objectstore.ListOptions{From: versionPrefix(max(from, 0))}
	if from >= 0 {
		options.Probe = func(folder objectstore.Prober) bool { return probe(folder, from, to) }
	}
	return g.list(ctx, options, func(f File) bool { return f.First <= to })
}

// probe finds the commits by their names. It declines whenever the log shows a sign of anything but new commits.
func probe(folder objectstore.Prober, from, to int64) bool {
	// One who is far behind is better served by a checkpoint.
	limit := from + max(64, from/16)
	var newest objectstore.Object
	last := from
	for ; last < to; last++ {
		commit, found := folder.Find(versionPrefix(last+1) + commitSuffix)
		if !found {
			break
		}
		if last == limit {
			return false
		}
		newest = commit
	}
	for version := last; version > from; version-- {
		if _, found := folder.Find(versionPrefix(version) + checksumSuffix); found {
			break
		}
	}
	if last < to && hasGap(folder, last+1) {
		return false
	}
	if _, leaving := folder.Find(LeavingMarker); leaving {
		return false
	}
	changed := folder.Changed()
	// The known commit comes last, so that it shows a log that was renamed away meanwhile.
	known, found := folder.Find(versionPrefix(from) + commitSuffix)
	if last == from {
		newest = known
	}
	// A longer gap, or a checkpoint without its commits, leaves a folder that is younger than the last commit found.
	return found && (last == to || changed.Sub(newest.ModTime) < afterglow)
}

// hasGap reports whether a version that has no commit has a checksum, or a successor.
func hasGap(folder objectstore.Prober, missing int64) bool {
	if _, found := folder.Find(versionPrefix(missing) + checksumSuffix); found {
		return true
	}
	_, found := folder.Find(versionPrefix(missing+1) + commitSuffix)
	return found
}
