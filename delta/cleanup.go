package delta

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/deltasql/deltasql/objectstore"
)

// CleanLog deletes the log files that no version within the table's retention needs. It keeps
// the last checkpoint at or before the cutoff, that version's commit, and all that follows.
func (s *Snapshot) CleanLog(ctx context.Context, now time.Time) error {
	if strings.EqualFold(s.Properties()[propLogCleanup], "false") || s.Protocol.Has(featureCheckpointProtection) {
		return nil
	}
	retention, err := s.logRetention()
	if err != nil {
		return err
	}
	cutoff := now.Add(-retention)
	expired, err := s.Table.listWhile(ctx, 0, func(f logFile) bool {
		return f.first <= s.Version && (f.Location != s.Table.commitFile(f.first) || !f.ModTime.After(cutoff))
	})
	if err != nil {
		return err
	}
	oldestKept := checkpoint{version: -1}
	for _, c := range expired.checkpoints {
		if _, expiredToo := expired.commit(c.version); expiredToo {
			oldestKept = c
		}
	}
	var doomed []objectstore.Location
	for _, f := range expired.all {
		if f.first < oldestKept.version {
			doomed = append(append(doomed, f.Location), hadoopChecksums(f.Location)...)
		}
	}
	if len(doomed) == 0 {
		return nil
	}
	// While a checkpoint is damaged, the commits before it are all that is left.
	if _, err := s.Table.readCheckpoint(ctx, oldestKept); err != nil {
		return err
	}
	if err := s.Table.Store.Delete(ctx, doomed...); err != nil {
		return err
	}
	if !s.Protocol.Has(FeatureV2Checkpoint) {
		return nil
	}
	// A day's grace spares the sidecars of a checkpoint that is still being written.
	return s.Table.cleanSidecars(ctx, now.Add(-day))
}

// hadoopChecksums names the file that Hadoop keeps beside a local one, and checks it against.
func hadoopChecksums(at objectstore.Location) []objectstore.Location {
	if at.Scheme() != objectstore.SchemeFile {
		return nil
	}
	return []objectstore.Location{at.Parent().Join("." + at.Name() + ".crc")}
}

func (s *Snapshot) logRetention() (time.Duration, error) {
	commits, commitsErr := s.Properties().duration(PropLogRetention, 30*day)
	// A checkpoint goes with its commit, so both stay for the longer of their periods.
	checkpoints, checkpointsErr := s.Properties().duration(propCheckpointRetention, 0)
	return max(commits, checkpoints), cmp.Or(commitsErr, checkpointsErr)
}

// cleanSidecars deletes the sidecars from before the cutoff that no checkpoint names.
func (t *Table) cleanSidecars(ctx context.Context, cutoff time.Time) error {
	files, err := objectstore.ListAll(ctx, t.Store, t.logFile(sidecarFolder), objectstore.ListOptions{})
	if err != nil {
		return err
	}
	unused := map[objectstore.Location]bool{}
	for _, f := range files {
		if !f.IsFolder && f.ModTime.Before(cutoff) {
			unused[f.Location] = true
		}
	}
	if len(unused) == 0 {
		return nil
	}
	l, err := t.list(ctx, 0, newest)
	if err != nil {
		return err
	}
	for _, c := range l.checkpoints {
		content, err := t.readCheckpointFile(ctx, c.parts[0])
		if err != nil {
			return err
		}
		for _, s := range content.sidecars {
			delete(unused, t.sidecarFile(s).Location)
		}
	}
	return t.Store.Delete(ctx, slices.Collect(maps.Keys(unused))...)
}
