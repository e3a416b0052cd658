package delta

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/delta/logfile"
)

// Rough sizes in bytes, with the columns that queries parse.
const (
	snapshotOverhead = 4096
	fileOverhead     = 320
)

// cacheKey names a version, or the newest one, of a table as one store sees it.
type cacheKey struct {
	table   string
	version int64
}

type cacheEntry struct {
	key      cacheKey
	snapshot *Snapshot
	bytes    int64
}

// Cache keeps the snapshots that were used last. None is handed out before the
// caller's own store has listed the log and found its last commit unchanged.
type Cache struct {
	limit     int64
	sightings atomic.Uint64

	mu      sync.Mutex
	bytes   int64
	entries map[cacheKey]*list.Element
	recent  list.List
	loading map[cacheKey]chan struct{}
}

// NewCache returns a cache of about that many bytes. It always keeps one snapshot, however large.
func NewCache(bytes int64) *Cache {
	return &Cache{limit: bytes, entries: map[cacheKey]*list.Element{}, loading: map[cacheKey]chan struct{}{}}
}

// Sighting is an instant, counted in the versions that a cache's tables have been found to have.
type Sighting uint64

// Sighting is the present one.
func (c *Cache) Sighting() Sighting { return Sighting(c.sightings.Load()) }

func (c *Cache) sight() Sighting { return Sighting(c.sightings.Add(1)) }

// nearest returns the snapshot under the key, or else the table's newest if that is not past the version.
func (c *Cache) nearest(key cacheKey) *Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, candidate := range [...]cacheKey{key, {key.table, logfile.Newest}} {
		if element := c.entries[candidate]; element != nil {
			if s := element.Value.(*cacheEntry).snapshot; s.Version <= key.version {
				c.recent.MoveToFront(element)
				return s
			}
		}
	}
	return nil
}

func (c *Cache) put(key cacheKey, s *Snapshot) {
	entry := &cacheEntry{key: key, snapshot: s.HeldBy(nil), bytes: s.footprint()}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.evict(c.entries[key])
	c.entries[key] = c.recent.PushFront(entry)
	c.bytes += entry.bytes
	for c.bytes > c.limit && c.recent.Len() > 1 {
		c.evict(c.recent.Back())
	}
}

func (c *Cache) drop(key cacheKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.evict(c.entries[key])
}

func (c *Cache) evict(element *list.Element) {
	if element != nil {
		entry := c.recent.Remove(element).(*cacheEntry)
		delete(c.entries, entry.key)
		c.bytes -= entry.bytes
	}
}

// lock waits until no one else is loading the key.
func (c *Cache) lock(ctx context.Context, key cacheKey) (unlock func(), err error) {
	for {
		c.mu.Lock()
		done, busy := c.loading[key]
		if !busy {
			done = make(chan struct{})
			c.loading[key] = done
		}
		c.mu.Unlock()
		if !busy {
			return func() {
				c.mu.Lock()
				defer c.mu.Unlock()
				delete(c.loading, key)
				close(done)
			}, nil
		}
		select {
		case <-done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// footprint estimates the snapshot's memory from a sample of its files.
func (s *Snapshot) footprint() int64 {
	const samples = 64
	adds := s.Files.Adds
	step := max(1, len(adds)/samples)
	total := snapshotOverhead + 4*len(s.Metadata.SchemaString) + fileOverhead*s.Files.removed.len()
	for i := 0; i < len(adds); i += step {
		total += step * (fileOverhead + len(adds[i].Path) + len(adds[i].Stats))
	}
	return int64(total)
}

// putIfNext keeps a snapshot that a commit has led to, unless the cache has moved on or holds another log's.
func (c *Cache) putIfNext(key cacheKey, s *Snapshot) {
	if cached := c.nearest(key); cached != nil && cached.line == s.line && cached.Version <= s.Version {
		c.put(key, s)
	}
}
