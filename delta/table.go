package delta

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

const (
	// maxCommitsOverCheckpoint is how far a cached snapshot may lag a checkpoint and still be advanced.
	maxCommitsOverCheckpoint = 64
	// loadAttempts allows for a listing that races a writer or a clean-up.
	loadAttempts = 3
)

// errGap marks a listing that lacks a commit.
var errGap = errors.New("has a gap")

// Table is the place of a Delta table, which need not exist. It is cheap to make.
type Table struct {
	// Store does all of the table's I/O, so its reach is the table's.
	Store objectstore.Store
	Root  objectstore.Location
	cache *Cache
	// log is the folder of the log, which is LogFolder unless it is parked.
	log         objectstore.Location
	ignoresSeal bool
	referee     Referee
}

// NewTable returns the table at a root. The cache may be nil.
func NewTable(store objectstore.Store, root objectstore.Location, cache *Cache) *Table {
	if cache == nil {
		cache = NewCache(0)
	}
	return &Table{Store: store, Root: root, cache: cache, log: root.Join(LogFolder)}
}

// At returns the table at another root, with the same store and cache.
func (t *Table) At(root objectstore.Location) *Table { return NewTable(t.Store, root, t.cache) }

// Empty returns the snapshot from which a table is created.
func (t *Table) Empty() *Snapshot {
	return &Snapshot{
		Table: t, Version: -1, Metadata: &Metadata{}, Mapping: MappingNone, Files: &Files{},
		appTransactions: map[string]AppTransaction{}, domains: map[string]string{},
	}
}

// Exists reports whether the root has a log with a commit or a checkpoint.
func (t *Table) Exists(ctx context.Context) (bool, error) {
	found := false
	_, err := t.listWhile(ctx, 0, func(f logFile) bool {
		found = strings.HasSuffix(f.Location.Name(), ".json") || strings.HasSuffix(f.Location.Name(), ".parquet")
		return !found
	})
	return found, err
}

// Latest returns a snapshot with every commit that finished before the call, or ErrNoTable.
func (t *Table) Latest(ctx context.Context) (*Snapshot, error) { return t.snapshot(ctx, newest) }

// AtVersion returns the table as it was at a version.
func (t *Table) AtVersion(ctx context.Context, version int64) (*Snapshot, error) {
	if version < 0 || version == newest {
		return nil, t.versionUnavailable(ctx, version)
	}
	return t.snapshot(ctx, version)
}

func (t *Table) snapshot(ctx context.Context, version int64) (*Snapshot, error) {
	key, err := t.Store.CacheKey(t.Root)
	if err != nil {
		return nil, err
	}
	for attempt := 1; ; attempt++ {
		s, err := t.refresh(ctx, cacheKey{key, version})
		raced := errors.Is(err, errGap) || errors.Is(err, objectstore.ErrNotFound)
		if !raced || attempt == loadAttempts {
			return s, err
		}
	}
}

// refresh brings a cached snapshot up to date, or loads one.
func (t *Table) refresh(ctx context.Context, key cacheKey) (*Snapshot, error) {
	base := t.cache.nearest(key)
	if base == nil {
		// Of many who miss at once, one loads and the others then find its snapshot.
		unlock, err := t.cache.lock(ctx, key)
		if err != nil {
			return nil, err
		}
		if base = t.cache.nearest(key); base == nil {
			defer unlock()
			return t.reload(ctx, key)
		}
		unlock()
	}
	l, err := t.list(ctx, base.Version, key.version)
	if err != nil {
		return nil, err
	}
	if newer := t.cache.nearest(key); l.continues(newer) {
		base = newer
	}
	c, _ := l.lastCheckpoint()
	_, missing := l.after(base.Version)
	reached := key.version == newest || key.version == l.lastVersion()
	if !l.continues(base) || !reached || missing >= 0 || c.version-base.Version > maxCommitsOverCheckpoint {
		return t.reload(ctx, key)
	}
	s, err := t.advance(ctx, base.heldBy(t), l)
	if err == nil && s.Version != base.Version {
		t.cache.put(key, s)
	}
	return s, err
}

func (t *Table) reload(ctx context.Context, key cacheKey) (*Snapshot, error) {
	t.cache.drop(key)
	s, err := t.load(ctx, key.version)
	if err == nil {
		t.cache.put(key, s)
	}
	return s, err
}

// load builds a snapshot from the last checkpoint at or before the version.
func (t *Table) load(ctx context.Context, version int64) (*Snapshot, error) {
	from, err := t.checkpointHint(ctx)
	if err != nil {
		return nil, err
	}
	if from > version {
		from = 0
	}
	l, err := t.list(ctx, from, version)
	if err == nil && from > 0 && len(l.checkpoints) == 0 {
		l, err = t.list(ctx, 0, version)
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
	base := t.Empty()
	if hasCheckpoint {
		if base, err = t.readCheckpoint(ctx, c); err != nil {
			return nil, err
		}
	}
	return t.advance(ctx, base, l)
}

// checkpointHint returns the version in _last_checkpoint, or 0 if that is absent or broken.
func (t *Table) checkpointHint(ctx context.Context) (int64, error) {
	content, err := objectstore.Get(ctx, t.Store, t.logFile(lastCheckpointFile))
	if err != nil && !errors.Is(err, objectstore.ErrNotFound) {
		return 0, err
	}
	if version, ok := parseCount(jsonMember(string(content), "version")); ok {
		return version, nil
	}
	return 0, nil
}

// advance replays what the listing has after the base.
func (t *Table) advance(ctx context.Context, base *Snapshot, l *listing) (*Snapshot, error) {
	files, missing := l.after(base.Version)
	if missing >= 0 {
		return nil, t.gap(missing)
	}
	s := base.heldBy(t)
	if len(files) > 0 || s.Schema == nil {
		steps, err := mapInParallel(files, concurrentRequests, func(f logFile) ([]Actions, error) { return t.readStep(ctx, f) })
		if err != nil {
			return nil, err
		}
		all := slices.Concat(steps...)
		if err := t.checkLineage(s.Metadata.ID, all); err != nil {
			return nil, err
		}
		if s, err = s.replay(all); err != nil {
			return nil, err
		}
	}
	s.Version, s.anchor = l.lastVersion(), l.anchor()
	return s, nil
}

// readStep returns the actions of a commit or a compaction. Some writers' compactions merely
// concatenate commits, and since lines have no order, only the commits say what happened last.
func (t *Table) readStep(ctx context.Context, f logFile) ([]Actions, error) {
	content, err := t.readLogFile(ctx, f.Location)
	if err != nil || f.first == f.last || content.reconciled() {
		return []Actions{content.Actions}, err
	}
	commits, err := t.readCommits(ctx, f.first, f.last)
	steps := make([]Actions, len(commits))
	for i, commit := range commits {
		steps[i] = commit.Actions
	}
	return steps, err
}

func (t *Table) noTable() error {
	return sqlerr.New(sqlerr.UndefinedTable, "%w at %q", ErrNoTable, t.Root)
}

func (t *Table) gap(missing int64) error {
	return corrupt("the log of table %q %w: commit %d is missing and no checkpoint covers it", t.Root, errGap, missing)
}

// versionUnavailable says why a version cannot be read.
func (t *Table) versionUnavailable(ctx context.Context, version int64) error {
	l, err := t.list(ctx, 0, newest)
	if err != nil {
		return err
	}
	first, last := l.earliestVersion(), l.lastVersion()
	switch {
	case last < 0 || l.leaving:
		return t.noTable()
	case first < 0 || version >= first && version <= last:
		_, missing := l.after(-1)
		return t.gap(max(missing, 0))
	case version >= 0 && version < first:
		return sqlerr.New(sqlerr.InvalidParameterValue,
			"version %d of table %q is no longer in its log: versions %d to %d are available", version, t.Root, first, last)
	}
	return sqlerr.New(sqlerr.InvalidParameterValue,
		"version %d of table %q does not exist: versions %d to %d are available", version, t.Root, first, last)
}
