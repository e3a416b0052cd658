package parquet

import (
	"context"
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Cache keeps the footers and the pages of lookups that were used last, and idle Readers for
// the sake of their buffers. It is safe for concurrent use. A nil Cache keeps nothing.
type Cache struct {
	mu          sync.Mutex
	footers     *simplelru.LRU[footerKey, *footer]
	size, limit int
	serial      int64
	pages       *pageCache
	readers     sync.Pool
}

type footerKey struct {
	object, version string
	size            int64
}

// NewCache returns a cache of about that many bytes of footers, and half as many of pages.
func NewCache(limit int) *Cache {
	c := &Cache{limit: limit, pages: newPageCache(limit / 2)}
	// Only a count below 1 is an error.
	c.footers, _ = simplelru.NewLRU(math.MaxInt, func(_ footerKey, evicted *footer) { c.size -= evicted.memory() })
	return c
}

func (f *footer) memory() int {
	const bytesPerEncodedByte, bytesPerLeaf = 3, 256
	return bytesPerEncodedByte*f.size + bytesPerLeaf*len(f.leaves) + int(f.index.length)
}

// Open is Object.Open through the cache. The version must change
// whenever the object does; without one the footer is not kept.
func (c *Cache) Open(ctx context.Context, o Object, version string) (*File, error) {
	if c == nil || version == "" {
		return o.Open(ctx)
	}
	name, err := o.cacheKey()
	if err != nil {
		return nil, err
	}
	key := footerKey{name, version, o.Size}
	if cached, ok := c.get(key); ok {
		return &File{o, cached}, nil
	}
	file, err := o.Open(ctx)
	if err == nil {
		c.put(key, file.footer)
	}
	return file, err
}

func (c *Cache) get(key footerKey) (*footer, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.footers.Get(key)
}

func (c *Cache) put(key footerKey, f *footer) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.serial++
	f.serial = c.serial
	f.kept = c.pages
	c.footers.Remove(key)
	c.footers.Add(key, f)
	for c.size += f.memory(); c.size > c.limit; {
		c.footers.RemoveOldest()
	}
}

// Reader returns an idle Reader, or a fresh one.
func (c *Cache) Reader() *Reader {
	if c != nil {
		if idle, ok := c.readers.Get().(*Reader); ok {
			return idle
		}
	}
	return &Reader{}
}

// Release takes back a Reader, or nil, whose vectors are out of use.
func (c *Cache) Release(r *Reader) {
	if c == nil || r == nil {
		return
	}
	for _, leaf := range r.leaves {
		leaf.source.group = nil // It holds the fetched pages.
	}
	c.readers.Put(r)
}
