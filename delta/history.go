package delta

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/deltasql/deltasql/delta/action"
	"github.com/deltasql/deltasql/delta/logfile"
	"github.com/deltasql/deltasql/delta/tabledef"
	"github.com/deltasql/deltasql/internal/parallel"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Commit is one version of the table.
type Commit struct {
	Version int64
	// Timestamp is the time by which time travel finds the version.
	Timestamp time.Time
	Info      action.CommitInfo
	// Actions are filled by Commits, and not by History.
	Actions action.Actions
}

// timeline is the commits that the log still has, with their times.
type timeline struct {
	*logfile.Listing
	table *Table
	// times are those of the files, made to increase. From stampedFrom on, commits state their own.
	times       []time.Time
	stampedFrom int64
}

func (s *Snapshot) timeline(ctx context.Context) (*timeline, error) {
	l, err := s.Table.log().List(ctx, 0, s.Version)
	if err != nil {
		return nil, err
	}
	line := &timeline{Listing: l, table: s.Table, times: make([]time.Time, len(l.Commits)), stampedFrom: logfile.Newest}
	if s.inCommitTimestamps() {
		line.stampedFrom = s.Properties().Integer(tabledef.PropTimestampsFromVersion, 0)
	}
	var recorded logfile.CommitTimes
	if l.HasTimes {
		if recorded, err = s.Table.log().ReadTimes(ctx); err != nil {
			return nil, err
		}
	}
	var previous int64
	for i, commit := range l.Commits {
		previous = max(cmp.Or(recorded[commit.First], commit.ModTime.UnixMilli()), previous+1)
		line.times[i] = time.UnixMilli(previous)
	}
	return line, nil
}

func (l *timeline) describe(i int, info action.CommitInfo) Commit {
	commit := Commit{Version: l.Commits[i].First, Timestamp: l.times[i], Info: info}
	if stamp, ok := info.InCommitTimestamp(); ok && commit.Version >= l.stampedFrom {
		commit.Timestamp = stamp
	}
	return commit
}

func (l *timeline) read(ctx context.Context, i int) (Commit, error) {
	info, err := l.table.log().ReadCommitInfo(ctx, l.Commits[i].Location)
	return l.describe(i, info), err
}

func (l *timeline) timeOf(ctx context.Context, i int) (time.Time, error) {
	if l.Commits[i].First < l.stampedFrom {
		return l.times[i], nil
	}
	commit, err := l.read(ctx, i)
	return commit.Timestamp, err
}

// position is the index of the first commit at or after a version.
func (l *timeline) position(version int64) int {
	return sort.Search(len(l.Commits), func(i int) bool { return l.Commits[i].First >= version })
}

// countUntil returns how many commits are at or before an instant. File times and stated times are
// each in order but not with each other, so the stated ones decide if any is early enough.
func (l *timeline) countUntil(ctx context.Context, instant time.Time) (count int, err error) {
	search := func(from, to int) int {
		return from + sort.Search(to-from, func(i int) bool {
			at, failure := l.timeOf(ctx, from+i)
			err = cmp.Or(err, failure)
			return err != nil || at.After(instant)
		})
	}
	stamped := l.position(l.stampedFrom)
	count = search(stamped, len(l.Commits))
	if count == stamped {
		count = search(0, stamped)
	}
	return count, err
}

// History returns the commits up to the snapshot's, newest first. A negative limit means all.
func (s *Snapshot) History(ctx context.Context, limit int) ([]Commit, error) {
	l, err := s.timeline(ctx)
	if err != nil {
		return nil, err
	}
	n := len(l.Commits)
	if limit < 0 || limit > n {
		limit = n
	}
	commits, err := parallel.Map(parallel.Indexes(n-limit, n), parallel.Requests, func(i int) (Commit, error) { return l.read(ctx, i) })
	slices.Reverse(commits)
	return commits, err
}

// Commits returns the versions from and to, inclusive, with their actions, oldest first.
func (s *Snapshot) Commits(ctx context.Context, from, to int64) ([]Commit, error) {
	if to > s.Version {
		return nil, s.Table.versionUnavailable(ctx, to)
	}
	l, err := s.timeline(ctx)
	if err != nil {
		return nil, err
	}
	wanted := parallel.Indexes(l.position(from), l.position(to+1))
	if from <= to && int64(len(wanted)) != to-from+1 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the log of table %q does not have all commits from %d to %d", s.Table.Root, from, to)
	}
	return parallel.Map(wanted, parallel.Requests, func(i int) (Commit, error) {
		content, err := s.Table.log().Read(ctx, l.Commits[i].Location)
		commit := l.describe(i, content.Info)
		commit.Actions = content.Actions
		return commit, err
	})
}

// VersionAt returns the last version, up to the snapshot's, that was committed at or before an
// instant. If there is none, it is the version before the first commit that the log has.
func (s *Snapshot) VersionAt(ctx context.Context, instant time.Time) (int64, error) {
	l, err := s.timeline(ctx)
	if err != nil || len(l.Commits) == 0 {
		return -1, err
	}
	count, err := l.countUntil(ctx, instant)
	if count == 0 {
		return l.Commits[0].First - 1, err
	}
	return l.Commits[count-1].First, err
}

// AtTime returns the table at its last commit at or before an instant. As in Spark, an
// instant after the latest commit is an error, since what it names may yet change.
func (t *Table) AtTime(ctx context.Context, instant time.Time) (*Snapshot, error) {
	return t.atTime(ctx, instant, false)
}

// AtOrBefore is like AtTime, but an instant after the latest commit names that commit.
func (t *Table) AtOrBefore(ctx context.Context, instant time.Time) (*Snapshot, error) {
	return t.atTime(ctx, instant, true)
}

func (t *Table) atTime(ctx context.Context, instant time.Time, allowLater bool) (*Snapshot, error) {
	latest, err := t.Latest(ctx)
	if err != nil {
		return nil, err
	}
	l, err := latest.timeline(ctx)
	if err != nil {
		return nil, err
	}
	first := l.position(l.EarliestVersion())
	if first == len(l.Commits) {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the log of table %q has no commit with a time", t.Root)
	}
	count, err := l.countUntil(ctx, instant)
	switch {
	case err != nil:
		return nil, err
	case count <= first:
		return nil, l.outside(ctx, instant, "before the earliest available", first)
	case count < len(l.Commits):
		return t.AtVersion(ctx, l.Commits[count-1].First)
	case allowLater:
		return latest, nil
	}
	if last, err := l.timeOf(ctx, count-1); err != nil || instant.Truncate(time.Millisecond).After(last) {
		return nil, l.outside(ctx, instant, "after the latest", count-1)
	}
	return latest, nil
}

func (l *timeline) outside(ctx context.Context, instant time.Time, relation string, nearest int) error {
	const layout = "2006-01-02 15:04:05.999-07"
	at, err := l.timeOf(ctx, nearest)
	if err != nil {
		return err
	}
	return sqlerr.New(sqlerr.InvalidParameterValue, "timestamp %s is %s version of table %q: version %d was committed at %s",
		instant.UTC().Format(layout), relation, l.table.Root, l.Commits[nearest].First, at.UTC().Format(layout))
}
