package delta

import (
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/deltasql/deltasql/objectstore"
)

const (
	versionDigits = 20
	// newest stands for whichever version is the last.
	newest = math.MaxInt64
	// leavingMarker names the file which says that what is left of a log is no table.
	leavingMarker = "_dropped"
)

// tableLog is the folder of a table's log, which need not exist.
type tableLog struct {
	Store  objectstore.Store
	Folder objectstore.Location
}

func (g tableLog) versioned(version int64, suffix string) objectstore.Location {
	return g.Folder.Join(versionPrefix(version) + suffix)
}

// commitFile is where a version's actions are.
func (g tableLog) commitFile(version int64) objectstore.Location {
	return g.versioned(version, ".json")
}

// checksumFile is where a version's checksum is.
func (g tableLog) checksumFile(version int64) objectstore.Location {
	return g.versioned(version, ".crc")
}

// checkpointFile is where a version's checkpoint is, if it has one part and the classic name.
func (g tableLog) checkpointFile(version int64) objectstore.Location {
	return g.versioned(version, ".checkpoint.parquet")
}

// hintFile is where the hint at the last checkpoint is.
func (g tableLog) hintFile() objectstore.Location { return g.Folder.Join("_last_checkpoint") }

func versionPrefix(version int64) string { return fmt.Sprintf("%0*d", versionDigits, version) }

// isCommit reports whether a file is a commit of this log.
func (g tableLog) isCommit(at objectstore.Location) bool {
	_, ok := g.commitVersion(at)
	return ok
}

func (g tableLog) commitVersion(at objectstore.Location) (int64, bool) {
	name := at.Name()
	version, ok := parseCount(name[:min(len(name), versionDigits)])
	return version, ok && at == g.commitFile(version)
}

// HasBeginning reports whether the log has a version 0 or a checkpoint. Without either it is no table.
func (g tableLog) HasBeginning(ctx context.Context) (bool, error) {
	found := false
	_, err := g.listWhile(ctx, 0, func(f logFile) bool {
		found = f.Location == g.commitFile(0) || strings.HasPrefix(f.Location.Name()[versionDigits:], ".checkpoint.")
		return !found
	})
	if errors.Is(err, objectstore.ErrNotFound) {
		return false, nil
	}
	return found, err
}

// hadoopChecksums names the file that Hadoop keeps beside a local one, and checks it against.
func hadoopChecksums(at objectstore.Location) []objectstore.Location {
	if at.Scheme() != objectstore.SchemeFile {
		return nil
	}
	return []objectstore.Location{at.Parent().Join("." + at.Name() + ".crc")}
}
