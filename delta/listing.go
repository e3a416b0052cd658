package delta

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/objectstore"
)

const (
	// LogFolder is the folder of a table's root that holds its log.
	LogFolder = "_delta_log"

	sidecarFolder      = "_sidecars"
	lastCheckpointFile = "_last_checkpoint"
	versionDigits      = 20

	// newest stands for whichever version is the last.
	newest = math.MaxInt64
)

func versionPrefix(version int64) string { return fmt.Sprintf("%0*d", versionDigits, version) }

func (t *Table) logFile(name ...string) objectstore.Location {
	return t.log.Join(name...)
}

func (t *Table) commitFile(version int64) objectstore.Location {
	return t.logFile(versionPrefix(version) + ".json")
}

// logFile is a file of the log that covers the versions first to last.
type logFile struct {
	objectstore.Object
	first, last int64
}

// checkpoint is a complete set of files with the state at a version.
type checkpoint struct {
	version int64
	parts   []objectstore.Object
}

// listing is a stretch of the log. Each list ascends by version.
type listing struct {
	commits     []logFile
	compactions []logFile
	checkpoints []checkpoint
	checksums   []int64
	// all also has the parts of incomplete checkpoints.
	all []logFile
	// partial gathers the parts of multi-part checkpoints, by version and count.
	partial map[[2]int64][]objectstore.Object
	// leaving says that the log is being deleted.
	leaving bool
	// hasTimes says that the log is a copy, whose files are younger than their commits.
	hasTimes bool
}

// list returns the log's files for the versions from and to, inclusive.
func (t *Table) list(ctx context.Context, from, to int64) (*listing, error) {
	return t.listWhile(ctx, from, func(f logFile) bool { return f.first <= to })
}

func (t *Table) listWhile(ctx context.Context, from int64, wanted func(logFile) bool) (*listing, error) {
	l := &listing{partial: map[[2]int64][]objectstore.Object{}}
	for object, err := range t.Store.List(ctx, t.logFile(), objectstore.ListOptions{From: versionPrefix(max(from, 0))}) {
		if err != nil {
			return nil, err
		}
		l.leaving = l.leaving || object.Location.Name() == leavingMarker
		words := strings.Split(object.Location.Name(), ".")
		version, ok := parseCount(words[0])
		if !ok || object.IsFolder || len(words[0]) != versionDigits {
			continue
		}
		file := logFile{object, version, version}
		if !wanted(file) {
			break
		}
		l.add(file, words[1:])
	}
	return l, nil
}

// add files a log file by the words of its name that follow the version.
func (l *listing) add(file logFile, words []string) {
	switch n := len(words); {
	case n == 1 && words[0] == "json":
		l.commits = append(l.commits, file)
	case n == 1 && words[0] == "crc":
		l.checksums = append(l.checksums, file.first)
	case n == 1 && words[0] == timesSuffix:
		l.hasTimes = true
		return
	case n == 3 && words[1] == "compacted" && words[2] == "json":
		if file.last, _ = parseCount(words[0]); file.last > file.first && file.Size > 0 {
			l.compactions = append(l.compactions, file)
		}
	case n < 2 || n > 4 || words[0] != "checkpoint" || words[n-1] != "parquet" && words[n-1] != "json":
		return
	case file.Size == 0:
	case n == 4:
		count, _ := strconv.ParseInt(words[2], 10, 64)
		set := [2]int64{file.first, count}
		l.partial[set] = append(l.partial[set], file.Object)
		if int64(len(l.partial[set])) == count {
			l.checkpoints = append(l.checkpoints, checkpoint{file.first, l.partial[set]})
		}
	default:
		l.checkpoints = append(l.checkpoints, checkpoint{file.first, []objectstore.Object{file.Object}})
	}
	l.all = append(l.all, file)
}

// lastVersion is -1 if the listing has neither a commit nor a checkpoint.
func (l *listing) lastVersion() int64 {
	last := int64(-1)
	if n := len(l.commits); n > 0 {
		last = l.commits[n-1].first
	}
	if c, ok := l.lastCheckpoint(); ok {
		last = max(last, c.version)
	}
	return last
}

func (l *listing) lastCheckpoint() (checkpoint, bool) {
	if len(l.checkpoints) == 0 {
		return checkpoint{version: -1}, false
	}
	return l.checkpoints[len(l.checkpoints)-1], true
}

func (l *listing) commit(version int64) (logFile, bool) {
	i, found := slices.BinarySearchFunc(l.commits, version, func(f logFile, v int64) int { return cmp.Compare(f.first, v) })
	if !found {
		return logFile{}, false
	}
	return l.commits[i], true
}

func (l *listing) hasChecksum(version int64) bool {
	_, found := slices.BinarySearch(l.checksums, version)
	return found
}

// anchor returns the file that stands for the last version.
func (l *listing) anchor() objectstore.Object {
	if commit, ok := l.commit(l.lastVersion()); ok {
		return commit.Object
	}
	c, _ := l.lastCheckpoint()
	return c.parts[0]
}

// continues reports whether the log still has the very file that the snapshot ends with.
func (l *listing) continues(s *Snapshot) bool {
	return s != nil && !l.leaving && slices.ContainsFunc(l.all, func(f logFile) bool {
		return f.first == s.Version && f.Location == s.anchor.Location &&
			f.ETag == s.anchor.ETag && f.Size == s.anchor.Size && f.ModTime.Equal(s.anchor.ModTime)
	})
}

// after returns the fewest files that lead from a version to the last one, or else the first version that is missing.
func (l *listing) after(version int64) (files []logFile, missing int64) {
	last := l.lastVersion()
	longest := map[int64]logFile{}
	for _, c := range l.compactions {
		if c.last <= last {
			longest[c.first] = c
		}
	}
	for version < last {
		file, found := longest[version+1]
		if !found {
			if file, found = l.commit(version + 1); !found {
				return nil, version + 1
			}
		}
		files = append(files, file)
		version = file.last
	}
	return files, -1
}

// earliestVersion is the oldest version from which every later one can be rebuilt, or -1.
func (l *listing) earliestVersion() int64 {
	unbroken := l.lastVersion() + 1
	for i := len(l.commits) - 1; i >= 0 && l.commits[i].first == unbroken-1; i-- {
		unbroken--
	}
	if unbroken == 0 && len(l.commits) > 0 {
		return 0
	}
	for _, c := range l.checkpoints {
		if c.version >= unbroken-1 {
			return c.version
		}
	}
	return -1
}
