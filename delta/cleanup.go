package delta

import (
	"context"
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
	retention, err := s.Properties().logRetention()
	if err != nil {
		return err
	}
	cutoff := now.Add(-retention)
	expired, err := s.Table.log().listWhile(ctx, 0, func(f logFile) bool {
		return f.first <= s.Version && (f.Location != s.Table.log().commitFile(f.first) || !f.ModTime.After(cutoff))
	})
	if err != nil {
		return err
	}
	oldestKept := checkpointFiles{version: -1}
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
	return cleanSidecars(ctx, s.Table.log(), now.Add(-24*time.Hour))
}
