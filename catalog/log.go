package catalog

import (
	"context"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/commit"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// LogFolder is the warehouse's sub-folder for the catalog.
const LogFolder = "_deltasql"

const (
	commitSuffix         = ".json"
	checkpointSuffix     = ".checkpoint.json"
	checkpointInterval   = 20
	droppedPerCheckpoint = 500
	parallelRequests     = 16
)

// Catalog is one warehouse's catalog. It is safe for concurrent use.
type Catalog struct {
	store     objectstore.Store
	warehouse objectstore.Location
	snapshots *delta.Cache
	committer commit.Committer
	cached    atomic.Pointer[State]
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

// New returns a warehouse's catalog without touching the store.
func New(store objectstore.Store, warehouse objectstore.Location, snapshots *delta.Cache) *Catalog {
	c := &Catalog{store: store, warehouse: warehouse, snapshots: snapshots, committing: make(chan struct{}, 1)}
	c.committer = commit.ByPut{Store: store, File: c.commitFile}
	c.cached.Store(emptyState())
	return c
}

// Warehouse is the folder that the catalog describes.
func (c *Catalog) Warehouse() objectstore.Location { return c.warehouse }

// Cached returns the state that was last loaded, without a request.
func (c *Catalog) Cached() *State { return c.cached.Load() }

func fileName(version int64, suffix string) string { return fmt.Sprintf("%020d%s", version, suffix) }

func (c *Catalog) file(version int64, suffix string) objectstore.Location {
	return c.warehouse.Join(LogFolder, fileName(version, suffix))
}

func (c *Catalog) commitFile(version int64) objectstore.Location {
	return c.file(version, commitSuffix)
}

// listing is the part of the log from some version on.
type listing struct {
	etags              map[int64]string
	latest, checkpoint int64
}

func (c *Catalog) list(ctx context.Context, from int64) (listing, error) {
	if from > 0 && c.warehouse.Scheme() == objectstore.SchemeFile {
		if found, complete, err := c.probe(ctx, from); complete || err != nil {
			return found, err
		}
	}
	found := listing{etags: map[int64]string{}}
	options := objectstore.ListOptions{From: fileName(from, "")}
	for object, err := range c.store.List(ctx, c.warehouse.Join(LogFolder), options) {
		if err != nil {
			return listing{}, err
		}
		number, suffix, _ := strings.Cut(object.Location.Name(), ".")
		version, err := strconv.ParseInt(number, 10, 64)
		switch {
		case err != nil:
		case "."+suffix == commitSuffix:
			found.etags[version], found.latest = object.ETag, version
		case "."+suffix == checkpointSuffix:
			found.checkpoint = version
		}
	}
	return found, nil
}

// probe is list for a few new commits on a disk, where a listing reads the whole folder.
func (c *Catalog) probe(ctx context.Context, from int64) (found listing, complete bool, err error) {
	found.etags = map[int64]string{}
	for version := from; version < from+checkpointInterval; version++ {
		object, err := c.store.Stat(ctx, c.commitFile(version))
		if err != nil {
			return found, true, ignoreAbsence(err)
		}
		found.etags[version], found.latest = object.ETag, version
	}
	return found, false, nil
}

// Load returns the latest state, with one request if nothing has changed.
func (c *Catalog) Load(ctx context.Context) (*State, error) {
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
	log, err := c.list(ctx, base.version)
	if err == nil && log.etags[base.version] != base.etag {
		base = emptyState()
		log, err = c.list(ctx, 0)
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
	c.cached.CompareAndSwap(cached, state)
	return state, nil
}

func (c *Catalog) advance(ctx context.Context, base *State, log listing) (*State, error) {
	var files []objectstore.Location
	state := base.clone()
	next := base.version + 1
	if log.checkpoint > next && log.checkpoint <= log.latest {
		state = emptyState()
		next = log.checkpoint + 1
		files = append(files, c.file(log.checkpoint, checkpointSuffix))
	}
	if missing := log.latest - next + 1; missing > int64(len(log.etags))+checkpointInterval {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "the catalog in %s lacks commits before %d", c.warehouse, log.latest)
	}
	for ; next <= log.latest; next++ {
		files = append(files, c.commitFile(next))
	}
	changes := make([][]Change, len(files))
	err := inParallel(ctx, len(files), func(ctx context.Context, i int) (err error) {
		changes[i], err = c.read(ctx, files[i])
		return err
	})
	for _, change := range slices.Concat(changes...) {
		state.apply(change)
	}
	state.version = log.latest
	state.etag = log.etags[log.latest]
	return state, err
}

func inParallel(ctx context.Context, n int, request func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelRequests)
	for i := range n {
		group.Go(func() (err error) {
			defer sqlerr.Recover(&err)
			return request(ctx, i)
		})
	}
	return group.Wait()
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
	select {
	case c.committing <- struct{}{}:
		defer func() { <-c.committing }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for {
		base, err := c.Load(ctx)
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
		content, err := c.encode(uuid.NewString(), changes)
		if err != nil {
			return nil, err
		}
		state.version++
		switch outcome, err := c.committer.Commit(context.WithoutCancel(ctx), state.version, content); outcome {
		case commit.Won:
			c.checkpoint(ctx, state)
			return state, nil
		case commit.Unknown:
			return nil, sqlerr.New(sqlerr.TransactionResolutionUnknown, "it is unknown whether the catalog change was committed: %v", err)
		case commit.Failed:
			return nil, err
		}
	}
}

// checkpoint only shortens later loads, so its failure is not the commit's.
func (c *Catalog) checkpoint(ctx context.Context, state *State) {
	// Many dropped tables make it long, and then it is written less often.
	interval := int64(checkpointInterval) << bits.Len(uint(len(state.dropped)/droppedPerCheckpoint))
	if state.version%interval != 0 {
		return
	}
	content, err := c.encode(uuid.NewString(), state.rebuild())
	if err != nil || c.store.PutIfAbsent(ctx, c.file(state.version, checkpointSuffix), content) != nil {
		return
	}
	const recent, kept = 8, 2
	options := objectstore.ListOptions{From: fileName(max(state.version-recent*interval, 0), "")}
	var checkpoints []objectstore.Location
	for object, err := range c.store.List(ctx, c.warehouse.Join(LogFolder), options) {
		if err == nil && strings.HasSuffix(object.Location.Name(), checkpointSuffix) {
			checkpoints = append(checkpoints, object.Location)
		}
	}
	_ = c.store.Delete(ctx, checkpoints[:max(len(checkpoints)-kept, 0)]...)
}
