package delta

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// load builds a snapshot from the last checkpoint at or before the version.
func (t *Table) load(ctx context.Context, version int64) (*Snapshot, error) {
	from, err := checkpointHint(ctx, t.log())
	if err != nil {
		return nil, err
	}
	if from > version {
		from = 0
	}
	l, err := t.log().list(ctx, from, version)
	if err == nil && from > 0 && len(l.checkpoints) == 0 {
		l, err = t.log().list(ctx, 0, version)
	}
	if err != nil {
		return nil, err
	}
	c, hasCheckpoint := l.lastCheckpoint()
	if _, missing := l.after(c.version); version != newest && (l.lastVersion() != version || missing >= 0) {
		return nil, t.versionUnavailable(ctx, version)
	}
	if l.lastVersion() < 0 || l.leaving {
		return nil, t.noTable()
	}
	s := t.Empty()
	if hasCheckpoint {
		s, err = t.readCheckpoint(ctx, c)
	}
	if err == nil {
		s, err = t.advance(ctx, s, l)
	}
	if isDamage(err) && (hasCheckpoint || len(l.compactions) > 0) {
		return t.loadAround(ctx, l, version, err)
	}
	return s, err
}

// isDamage tells what a file holds or lacks from a failure to fetch it. Replaying more does not close a gap.
func isDamage(err error) bool {
	return errors.Is(err, objectstore.ErrNotFound) || sqlerr.Is(err, sqlerr.DataCorrupted) && !errors.Is(err, errGap)
}

// loadAround does without the last checkpoint and the compactions, which only repeat
// what commits say. If the commits are not all there, the error is the cause.
func (t *Table) loadAround(ctx context.Context, failed *listing, version int64, cause error) (*Snapshot, error) {
	last, _ := failed.lastCheckpoint()
	l, err := t.log().list(ctx, 0, version)
	if err != nil {
		return nil, err
	}
	if l.lastVersion() < failed.lastVersion() || l.leaving {
		return nil, cause
	}
	l.compactions = nil
	base, err := t.earlierBase(ctx, l, last)
	if base == nil {
		return nil, cmp.Or(err, cause)
	}
	s, err := t.advance(ctx, base, l)
	if isDamage(err) && err.Error() != cause.Error() {
		return nil, fmt.Errorf("%w; besides, %s", err, cause.Error())
	}
	if err != nil {
		return nil, err
	}
	s.detour = &detour{last.version, sqlerr.New(sqlerr.Warning,
		"table %q was read from its commits, because a checkpoint or compaction is damaged: %s", t.Root, cause.Error())}
	return s, nil
}

// earlierBase returns the newest readable checkpoint but one, or else the empty table. It is nil if commits are missing after it.
func (t *Table) earlierBase(ctx context.Context, l *listing, skipped checkpointFiles) (*Snapshot, error) {
	for _, c := range slices.Backward(l.checkpoints) {
		if _, missing := l.after(c.version); missing >= 0 {
			return nil, nil
		}
		if len(skipped.parts) > 0 && c.parts[0].Location == skipped.parts[0].Location {
			continue
		}
		if base, err := t.readCheckpoint(ctx, c); !isDamage(err) {
			return base, err
		}
	}
	if _, missing := l.after(-1); missing >= 0 {
		return nil, nil
	}
	return t.Empty(), nil
}

// detour says that a snapshot was not read from the last checkpoint, until there is a later one.
type detour struct {
	checkpoint int64
	warning    *sqlerr.Error
}

// advance replays what the listing has after the base.
func (t *Table) advance(ctx context.Context, base *Snapshot, l *listing) (*Snapshot, error) {
	files, missing := l.after(base.Version)
	if missing >= 0 {
		return nil, t.gap(missing)
	}
	s := base.heldBy(t)
	if len(files) > 0 || s.Schema == nil {
		var err error
		if s, err = s.replayVerified(ctx, files, l); err != nil {
			return nil, err
		}
	}
	s.Version = l.lastVersion()
	s.anchor = l.anchor()
	if c, _ := l.lastCheckpoint(); s.detour != nil && c.version > s.detour.checkpoint {
		s.detour = nil
	}
	return s, s.checkNoneLost(ctx, l)
}

// replayVerified replays log files, and stops on the way to verify the last version that has a checksum.
func (s *Snapshot) replayVerified(ctx context.Context, files []logFile, l *listing) (*Snapshot, error) {
	covered, version := 0, s.Version
	for i, f := range files {
		if l.hasChecksum(f.last) {
			covered, version = i+1, f.last
		}
	}
	var sum *checksum
	var fetching errgroup.Group
	// A base that is interpreted has been verified. A checkpoint has not.
	if covered > 0 || len(files) == 0 && l.hasChecksum(version) {
		fetching.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			sum, err = s.Table.readChecksum(ctx, version)
			return err
		})
	}
	read, err := mapInParallel(files, concurrentRequests, func(f logFile) ([]logContent, error) { return s.Table.log().readStep(ctx, f) })
	if err := cmp.Or(err, fetching.Wait()); err != nil {
		return nil, err
	}
	contents := slices.Concat(read...)
	if err := s.Table.checkLineage(s.Metadata.ID, contents); err != nil {
		return nil, err
	}
	steps := actionsOf(contents)
	if sum == nil {
		return s.replay(steps)
	}
	before := slices.Concat(read[:covered]...)
	next, err := s.replay(steps[:len(before)])
	if sqlerr.Is(err, sqlerr.FeatureNotSupported) && covered < len(files) {
		// Later commits may replace a protocol or schema that cannot be read.
		return s.replay(steps)
	}
	if err != nil {
		return nil, err
	}
	fromCheckpoint := s.Schema == nil && s.Version >= 0
	if err := sum.verify(next, version, fromCheckpoint || !before[len(before)-1].whole); err != nil {
		return nil, err
	}
	return next.replay(steps[len(before):])
}

func actionsOf(contents []logContent) []Actions {
	actions := make([]Actions, len(contents))
	for i, content := range contents {
		actions[i] = content.Actions
	}
	return actions
}
