package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/commit"
	"github.com/deltasql/deltasql/internal/parallel"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// LogFolder is the warehouse's sub-folder for the catalog.
const LogFolder = "_deltasql"

const (
	commitSuffix = ".json"
)

// Catalog is one warehouse's catalog. It is safe for concurrent use.
type Catalog struct {
	store     objectstore.Store
	warehouse objectstore.Location
	folder    objectstore.Location
	snapshots *delta.Cache
	committer commit.Committer
	cached    atomic.Pointer[State]
	// firstLook says that a Load has begun.
	firstLook atomic.Bool
	// appended is this process's last commit, if that was about transactions alone.
	appended atomic.Pointer[appended]
	// committing spares this process's own connections from racing for a version.
	committing chan struct{}
	found      sync.Map // Name to *Relation, for Recall
	// replacedIDs has the IDs that other engines gave to tables, by the ID in their entry.
	replacedIDs sync.Map
	// knownInventories has, by their IDs, the files of the dropped tables that share a folder with another schema's.
	knownInventories sync.Map
	// published has the IDs of the transactions that the next commit forgets.
	published sync.Map
}

// appended is a commit that need not be read back: whoever finds the commit before it unchanged knows what follows.
type appended struct{ before, after *State }

// New returns a warehouse's catalog without touching the store.
func New(store objectstore.Store, warehouse objectstore.Location, snapshots *delta.Cache) *Catalog {
	c := &Catalog{store: store, warehouse: warehouse, folder: warehouse.Join(LogFolder), snapshots: snapshots, committing: make(chan struct{}, 1)}
	c.committer = commit.ByPut{Store: store, File: c.commitFile}
	c.cached.Store(emptyState())
	return c
}

// Warehouse is the folder that the catalog describes.
func (c *Catalog) Warehouse() objectstore.Location { return c.warehouse }

// Cached returns the latest state that was loaded, without a request.
func (c *Catalog) Cached() *State { return c.cached.Load() }

// LastLoaded is Cached, after a Load if there has been none.
func (c *Catalog) LastLoaded(ctx context.Context) *State {
	if !c.firstLook.Load() {
		_, _ = c.Load(ctx) // Whoever needs the catalog meets the failure again.
	}
	return c.Cached()
}

func fileName(version int64, suffix string) string {
	const zeros = "00000000000000000000"
	digits := strconv.FormatInt(version, 10)
	return zeros[len(digits):] + digits + suffix
}

func (c *Catalog) file(version int64, suffix string) objectstore.Location {
	return c.folder.Join(fileName(version, suffix))
}

func (c *Catalog) commitFile(version int64) objectstore.Location {
	return c.file(version, commitSuffix)
}

// Load returns the latest state, with one request if nothing has changed.
func (c *Catalog) Load(ctx context.Context) (*State, error) {
	c.firstLook.Store(true)
	state, err := c.load(ctx)
	if errors.Is(err, objectstore.ErrNotFound) {
		// A checkpoint goes when there are two newer ones.
		return c.load(ctx)
	}
	return state, err
}

func (c *Catalog) load(ctx context.Context) (*State, error) {
	cached := c.cached.Load()
	base := cached
	log, err := c.listNext(ctx, base)
	if err == nil && log.etags[base.version] != base.etag {
		base = emptyState()
		log, err = c.listNext(ctx, base)
	}
	if err == nil && log.cut {
		log, err = c.listFar(ctx, base)
	}
	if err != nil {
		return nil, err
	}
	state := base
	if log.latest > base.version {
		if state, err = c.advance(ctx, base, log); err != nil {
			return nil, err
		}
	}
	// A load that began earlier may have ended meanwhile, and a commit's epoch must not come from that one.
	for !c.cached.CompareAndSwap(cached, state) {
		cached = c.cached.Load()
		if cached.version >= state.version {
			break
		}
	}
	return state, nil
}

func (c *Catalog) advance(ctx context.Context, base *State, log listing) (*State, error) {
	if own := c.appended.Load(); own != nil && own.before.version == base.version && own.before.etag == base.etag {
		base = own.after
	}
	var files []objectstore.Location
	version := base.version
	fromCheckpoint := log.checkpoint > version+1 && log.checkpoint <= log.latest
	if fromCheckpoint {
		version = log.checkpoint
		files = append(files, c.file(version, checkpointSuffix))
	}
	if missing := log.latest - version; missing > int64(len(log.etags))+checkpointInterval {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "the catalog in %s lacks commits before %d", c.warehouse, log.latest)
	}
	for next := version + 1; next <= log.latest; next++ {
		files = append(files, c.commitFile(next))
	}
	entries := make([]entry, len(files))
	err := parallel.Each(ctx, len(files), parallel.Requests, func(ctx context.Context, i int) (err error) {
		entries[i], err = c.read(ctx, files[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	if fromCheckpoint {
		base = checkpointed(version, entries[0])
		entries = entries[1:]
	}
	state := base.after(entries)
	state.etag = log.etags[log.latest]
	return state, nil
}

func checkpointed(version int64, checkpoint entry) *State {
	state := emptyState().after([]entry{checkpoint})
	state.version = version
	state.moves = *cmp.Or(checkpoint.moves, &moveHistory{After: version})
	return state
}

// after returns a new state that has the next entries of the log.
func (s *State) after(entries []entry) *State {
	next := s.editor()
	for _, entry := range entries {
		for _, change := range entry.changes {
			next.apply(change)
		}
		next.version++
		next.moves = next.moves.then(next.version, entry.changes)
	}
	return next.State
}

// decision says what to change in the latest state. It is asked again whenever another commit comes first.
type decision func(latest *State) ([]Change, error)

// update is append for what must be recorded on a full disk too.
func (c *Catalog) update(ctx context.Context, decide decision) (state *State, err error) {
	err = c.usingReserve(ctx, func() error {
		state, err = c.append(ctx, decide)
		return err
	})
	return state, err
}

func (c *Catalog) record(ctx context.Context, changes ...Change) (*State, error) {
	return c.update(ctx, func(*State) ([]Change, error) { return changes, nil })
}

// append commits a decision, unless it is to change nothing, and returns the state after it.
func (c *Catalog) append(ctx context.Context, decide decision) (*State, error) {
	return c.appendTo(ctx, c.Load, decide)
}

// appendTo is append with another source of the state for its first try.
func (c *Catalog) appendTo(ctx context.Context, load func(context.Context) (*State, error), decide decision) (*State, error) {
	select {
	case c.committing <- struct{}{}:
		defer func() { <-c.committing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for ; ; load = c.Load {
		base, err := load(ctx)
		if err != nil {
			return nil, err
		}
		changes, err := decide(base)
		if err != nil || len(changes) == 0 {
			return base, err
		}
		changes = c.withUpkeep(base, changes)
		state, err := base.Apply(changes...)
		if err != nil {
			return nil, err
		}
		content, err := c.encode(record{ID: uuid.NewString()}, changes)
		if err != nil {
			return nil, err
		}
		state.version++
		state.moves = state.moves.then(state.version, changes)
		switch outcome, err := c.committer.Commit(context.WithoutCancel(ctx), state.version, content); outcome {
		case commit.Won:
			if base.version > 0 && !slices.ContainsFunc(changes, base.changesEntries) {
				c.appended.Store(&appended{base, state})
			}
			c.checkpoint(ctx, state)
			return state, nil
		case commit.Unknown:
			return nil, sqlerr.New(sqlerr.TransactionResolutionUnknown, "it is unknown whether the catalog change was committed: %v", err)
		case commit.Failed:
			return nil, err
		}
	}
}
