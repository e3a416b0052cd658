package logfile

import (
	"os"
	"testing"
	"time"

	"github.com/deltasql/deltasql/objectstore"
)

func TestSinceShowsWhatAListingWould(t *testing.T) {
	commit := func(version int64) string { return versionPrefix(version) + commitSuffix }
	checksum := func(version int64) string { return versionPrefix(version) + checksumSuffix }
	checkpoint := func(version int64) string { return versionPrefix(version) + ".checkpoint.parquet" }
	for name, c := range map[string]struct {
		files []string
		// idle is how long after the last file the folder changed.
		idle time.Duration
		// listed is how many of the files are in the listing.
		listed int
		last   int64
	}{
		"nothing new":            {files: []string{commit(5), checksum(5), checkpoint(5)}, listed: 1, last: 5},
		"new commits":            {files: []string{commit(5), commit(6), checksum(6), commit(7), checksum(7), commit(8)}, listed: 5, last: 8},
		"a gap":                  {files: []string{commit(5), commit(7), commit(9)}, listed: 3, last: 9},
		"a long gap":             {files: []string{commit(5), commit(19)}, idle: time.Minute, listed: 2, last: 19},
		"a checksum alone":       {files: []string{commit(5), checksum(6)}, listed: 2, last: 5},
		"a log that was cleaned": {files: []string{checkpoint(10), commit(10)}, listed: 2, last: 10},
		"a log that is leaving":  {files: []string{commit(5), checksum(5), LeavingMarker}, listed: 2, last: 5},
	} {
		folder, err := objectstore.Parse(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		touch := func(at objectstore.Location, when time.Time) {
			if err := os.Chtimes(at.Path(), when, when); err != nil {
				t.Fatal(err)
			}
		}
		written := time.Now()
		for _, file := range c.files {
			if err := os.WriteFile(folder.Join(file).Path(), []byte("{}"), 0o600); err != nil {
				t.Fatal(err)
			}
			touch(folder.Join(file), written)
		}
		touch(folder, written.Add(c.idle))
		l, err := Log{objectstore.Local{}, folder}.Since(t.Context(), 5, Newest)
		if err != nil || len(l.All) != c.listed || l.LastVersion() != c.last || l.Leaving != (name == "a log that is leaving") {
			t.Errorf("%s: got %+v, %v", name, l, err)
		}
	}
}
