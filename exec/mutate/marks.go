package mutate

import (
	"iter"
	"maps"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltasql/deltasql/exec"
	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/spill"
)

const (
	pageRows = 4096
	// pageBytes is a page with its entries in the maps that find it.
	pageBytes = pageRows/8 + 96
	// marksShare divides the memory limit for marks, which stay while files are rewritten.
	marksShare = 8
	// unreservedMarkBytes is for a few million rows when the pool has nothing to give, and is the step in which it is asked.
	unreservedMarkBytes = 1 << 20
)

// page has a bit for each of some consecutive rows of a file.
type page [pageRows / 64]atomic.Uint64

// pageID has the file's index in its upper half, and the page's number in that file in the lower.
type pageID uint64

func pageOf(file, position int64) pageID { return pageID(file)<<32 | pageID(position)/pageRows }

func (id pageID) file() int { return int(id >> 32) }

func (id pageID) firstRow() uint64 { return uint64(uint32(id)) * pageRows }

// bitOf locates a row in its page by its position in the file.
func bitOf(position int64) (word, mask uint64) {
	row := uint64(position) % pageRows
	return row / 64, 1 << (row % 64)
}

// marks are the stored rows that go. Setting a bit is atomic, so of several workers
// that match one row exactly one takes it. The lock is needed only to find a page.
// Whoever has used them asks err before relying on the result.
type marks struct {
	tempDir string
	// share bounds the pages in memory, unless it is 0. The reservation may be nil.
	share       int64
	reservation *memory.Reservation

	mu    sync.Mutex
	pages map[pageID]*page
	// stored takes every new page, once one has found no room.
	stored atomic.Pointer[storedMarks]
}

func newMarks(options exec.Options, reservation *memory.Reservation) *marks {
	return &marks{tempDir: options.TempDir, share: options.Memory.Limit() / marksShare, reservation: reservation, pages: map[pageID]*page{}}
}

func (m *marks) err() error {
	if stored := m.stored.Load(); stored != nil {
		return stored.err()
	}
	return nil
}

// close frees the disk, and returns how many bytes it held.
func (m *marks) close() int64 {
	stored := m.stored.Swap(nil)
	if stored == nil {
		return 0
	}
	stored.file.Close()
	return int64(stored.written.GetCardinality()) * pageRows / 8
}

// find returns a page in memory, which it adds if need be, or nil for one that is stored.
func (m *marks) find(id pageID) *page {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.pages[id] != nil || m.stored.Load() != nil:
	case m.hasRoom(int64(len(m.pages)+1) * pageBytes):
		m.pages[id] = new(page)
	default:
		m.stored.Store(&storedMarks{file: spill.NewFile(m.tempDir), extents: map[pageID]int64{}})
	}
	return m.pages[id]
}

func (m *marks) hasRoom(bytes int64) bool {
	if m.share > 0 && bytes > m.share {
		return false
	}
	return m.reservation == nil || bytes <= m.reservation.Size()+unreservedMarkBytes || m.reservation.TryGrow(unreservedMarkBytes)
}

// marker is one worker's way to the marks, with the pages in memory that it has met.
type marker struct {
	shared *marks
	known  map[pageID]*page
	id     pageID
	// page is nil if it is stored.
	page *page
}

func (m *marks) newMarker() marker {
	const noPage = ^pageID(0)
	return marker{shared: m, known: map[pageID]*page{}, id: noPage}
}

// mark reports whether the row was not marked before.
func (m *marker) mark(file, position int64) bool {
	if id := pageOf(file, position); id != m.id {
		m.turnTo(id)
	}
	if m.page == nil {
		return m.shared.stored.Load().mark(m.id, position)
	}
	word, mask := bitOf(position)
	return m.page[word].Or(mask)&mask == 0
}

func (m *marker) turnTo(id pageID) {
	m.id = id
	m.page = m.known[id]
	if m.page != nil {
		return
	}
	m.page = m.shared.find(id)
	if m.page != nil {
		m.known[id] = m.page
	}
}

// read copies a page, once all workers have finished.
func (m *marks) read(id pageID) (copied words) {
	if resident := m.pages[id]; resident != nil {
		for i := range resident {
			copied[i] = resident[i].Load()
		}
	} else if stored := m.stored.Load(); stored != nil {
		copied = stored.read(id)
	}
	return copied
}

// rows yields the positions in their file of a page's marked rows.
func (m *marks) rows(id pageID) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for i, word := range m.read(id) {
			for ; word != 0; word &= word - 1 {
				if !yield(id.firstRow() + uint64(64*i+bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}

// markedFile is the marks of one file.
type markedFile struct {
	index int
	rows  int64
	pages []pageID
}

// files lists the files that have marks, in order, once all workers have finished.
func (m *marks) files() (files []markedFile) {
	ids := slices.Collect(maps.Keys(m.pages))
	if stored := m.stored.Load(); stored != nil {
		ids = stored.appendIDs(ids)
	}
	slices.Sort(ids)
	for _, id := range ids {
		if len(files) == 0 || files[len(files)-1].index != id.file() {
			files = append(files, markedFile{index: id.file()})
		}
		file := &files[len(files)-1]
		file.pages = append(file.pages, id)
		for _, word := range m.read(id) {
			file.rows += int64(bits.OnesCount64(word))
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
		for row := range m.rows(id) {
			rows = append(rows, row)
		}
		set.AddMany(rows)
	}
	return set
}

// appendUnmarked appends the numbers of the rows that stay, once all workers have finished.
func (m *marks) appendUnmarked(kept []int32, files, positions []int64) []int32 {
	for row := 0; row < len(files); {
		id := pageOf(files[row], positions[row])
		marked := m.read(id)
		for ; row < len(files) && pageOf(files[row], positions[row]) == id; row++ {
			if word, mask := bitOf(positions[row]); marked[word]&mask == 0 {
				kept = append(kept, int32(row))
			}
		}
	}
	return kept
}
