package mutate

import (
	"cmp"
	"encoding/binary"
	"sync"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/exec/spill"
)

const (
	// An extent is consecutive pages that lie together in the file.
	extentPages = 256
	cachedPages = 256
)

// words is a copy of a page.
type words [pageRows / 64]uint64

// storedMarks are the pages that memory has no room for: in a file, behind a small cache.
// It is safe for concurrent use. After a failure its answers mean nothing.
type storedMarks struct {
	file *spill.File

	mu sync.Mutex
	// written are the pages that the file has, and extents the offset of each extent.
	written roaring64.Bitmap
	extents map[pageID]int64
	cache   [cachedPages]cachedPage
	buffer  [pageRows / 8]byte
	failure error
}

type cachedPage struct {
	id           pageID
	valid, dirty bool
	words        words
}

// mark reports whether the row was not marked before.
func (s *storedMarks) mark(id pageID, position int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	cached := s.load(id)
	index, mask := bitOf(position)
	before := cached.words[index]
	cached.words[index] |= mask
	cached.dirty = true
	return before&mask == 0 || s.failure != nil
}

func (s *storedMarks) read(id pageID) words {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.load(id).words
}

func (s *storedMarks) load(id pageID) *cachedPage {
	const spread = 0x9E3779B97F4A7C15
	cached := &s.cache[(uint64(id.file())*spread>>32+uint64(id))%cachedPages]
	if cached.valid && cached.id == id {
		return cached
	}
	s.save(cached)
	*cached = cachedPage{id: id, valid: true}
	if s.written.Contains(uint64(id)) {
		s.failure = cmp.Or(s.failure, s.file.ReadAt(s.buffer[:], s.offset(id)))
		for i := range cached.words {
			cached.words[i] = binary.LittleEndian.Uint64(s.buffer[8*i:])
		}
	}
	return cached
}

func (s *storedMarks) save(cached *cachedPage) {
	if !cached.dirty {
		return
	}
	for i, word := range cached.words {
		binary.LittleEndian.PutUint64(s.buffer[8*i:], word)
	}
	s.failure = cmp.Or(s.failure, s.file.WriteAt(s.buffer[:], s.offset(cached.id)))
	s.written.Add(uint64(cached.id))
	cached.dirty = false
}

func (s *storedMarks) offset(id pageID) int64 {
	first, ok := s.extents[id/extentPages]
	if !ok {
		first = int64(len(s.extents)) * extentPages
		s.extents[id/extentPages] = first
	}
	return (first + int64(id%extentPages)) * int64(len(s.buffer))
}

// appendIDs lists the pages.
func (s *storedMarks) appendIDs(ids []pageID) []pageID {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := range s.cache {
		s.save(&s.cache[i])
	}
	for id := range roaring64.Values(&s.written) {
		ids = append(ids, pageID(id))
	}
	return ids
}

func (s *storedMarks) err() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}
