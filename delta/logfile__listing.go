package delta

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/objectstore"
)

// logFile is a file of the log that covers the versions first to last.
type logFile struct {
	objectstore.Object
	first, last int64
}

// checkpointFiles is a complete set of files with the state at a version.
type checkpointFiles struct {
	version int64
	parts   []objectstore.Object
}

// listing is a stretch of the log. Each list ascends by version.
type listing struct {
	commits     []logFile
	compactions []logFile
	checkpoints []checkpointFiles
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
func (g tableLog) list(ctx context.Context, from, to int64) (*listing, error) {
	return g.listWhile(ctx, from, func(f logFile) bool { return f.first <= to })
}

// listWhile lists from a version on, and stops at the first file that is not wanted.
func (g tableLog) listWhile(ctx context.Context, from int64, wanted func(logFile) bool) (*listing, error) {
	l := &listing{partial: map[[2]int64][]objectstore.Object{}}
	for object, err := range g.Store.List(ctx, g.Folder, objectstore.ListOptions{From: versionPrefix(max(from, 0))}) {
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
			l.checkpoints = append(l.checkpoints, checkpointFiles{file.first, l.partial[set]})
		}
	default:
		l.checkpoints = append(l.checkpoints, checkpointFiles{file.first, []objectstore.Object{file.Object}})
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

// lastCheckpoint has version -1 if there is none.
func (l *listing) lastCheckpoint() (checkpointFiles, bool) {
	if len(l.checkpoints) == 0 {
		return checkpointFiles{version: -1}, false
	}
	return l.checkpoints[len(l.checkpoints)-1], true
}

// commit finds a version's commit.
func (l *listing) commit(version int64) (logFile, bool) {
	i, found := slices.BinarySearchFunc(l.commits, version, func(f logFile, v int64) int { return cmp.Compare(f.first, v) })
	if !found {
		return logFile{}, false
	}
	return l.commits[i], true
}

// hasChecksum reports whether a version has a checksum file.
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

// continues reports whether the log still has the very file that was the anchor of a version.
func (l *listing) continues(version int64, anchor objectstore.Object) bool {
	return !l.leaving && slices.ContainsFunc(l.all, func(f logFile) bool {
		return f.first == version && f.Location == anchor.Location &&
			f.ETag == anchor.ETag && f.Size == anchor.Size && f.ModTime.Equal(anchor.ModTime)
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
