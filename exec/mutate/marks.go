package mutate

import (
	"maps"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

const (
	pageRows = 4096
	// pageBytes is a page with its entries in the maps that find it.
	pageBytes = pageRows/8 + 96
)

// page has a bit for each of some consecutive rows of a file.
type page [pageRows / 64]atomic.Uint64

// pageID has the file's index in its upper half, and the page's number in that file in the lower.
type pageID uint64

func pageOf(file, position int64) pageID { return pageID(file)<<32 | pageID(position)/pageRows }

func (id pageID) file() int { return int(id >> 32) }

func (id pageID) firstRow() uint64 { return uint64(uint32(id)) * pageRows }

// bit locates a row of the page by its position in the file.
func (p *page) bit(position int64) (word *atomic.Uint64, mask uint64) {
	row := uint64(position) % pageRows
	return &p[row/64], 1 << (row % 64)
}

// marks are the stored rows that go. Setting a bit is atomic, so of several workers
// that match one row exactly one takes it. The lock is needed only to find a page.
type marks struct {
	mu    sync.Mutex
	pages map[pageID]*page
}

// marker is one worker's way to the marks, with the pages that it has met.
type marker struct {
	shared *marks
	known  map[pageID]*page
	id     pageID
	page   *page
	// bytes is the size of the pages that this worker made.
	bytes int64
}

// mark reports whether the row was not marked before.
func (m *marker) mark(file, position int64) bool {
	if id := pageOf(file, position); id != m.id || m.page == nil {
		m.turnTo(id)
	}
	word, mask := m.page.bit(position)
	return word.Or(mask)&mask == 0
}

func (m *marker) turnTo(id pageID) {
	m.id = id
	m.page = m.known[id]
	if m.page != nil {
		return
	}
	m.shared.mu.Lock()
	defer m.shared.mu.Unlock()
	m.page = m.shared.pages[id]
	if m.page == nil {
		m.page = new(page)
		m.shared.pages[id] = m.page
		m.bytes += pageBytes
	}
	m.known[id] = m.page
}

// markedFile is the marks of one file.
type markedFile struct {
	index int
	rows  int64
	pages []pageID
}

// files lists the files that have marks, in order, once all workers have finished.
func (m *marks) files() (files []markedFile) {
	for _, id := range slices.Sorted(maps.Keys(m.pages)) {
		if len(files) == 0 || files[len(files)-1].index != id.file() {
			files = append(files, markedFile{index: id.file()})
		}
		file := &files[len(files)-1]
		file.pages = append(file.pages, id)
		words := m.pages[id]
		for i := range words {
			file.rows += int64(bits.OnesCount64(words[i].Load()))
		}
	}
	return files
}

// positions returns a file's marked rows.
func (m *marks) positions(file markedFile) *roaring64.Bitmap {
	set := roaring64.New()
	var rows []uint64
	for _, id := range file.pages {
		rows = rows[:0]
		words := m.pages[id]
		for i := range words {
			for word := words[i].Load(); word != 0; word &= word - 1 {
				rows = append(rows, id.firstRow()+uint64(64*i+bits.TrailingZeros64(word)))
			}
		}
		set.AddMany(rows)
	}
	return set
}

// appendUnmarked appends the numbers of the rows that stay, once all workers have finished.
func (m *marks) appendUnmarked(kept []int32, files, positions []int64) []int32 {
	for row := 0; row < len(files); {
		id := pageOf(files[row], positions[row])
		marked := m.pages[id]
		if marked == nil {
			marked = &blankPage
		}
		for ; row < len(files) && pageOf(files[row], positions[row]) == id; row++ {
			if word, mask := marked.bit(positions[row]); word.Load()&mask == 0 {
				kept = append(kept, int32(row))
			}
		}
	}
	return kept
}

// blankPage is never written.
var blankPage page
