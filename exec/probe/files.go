package probe

import (
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/deltasql/deltasql/delta/action"
)

const (
	// smallRows is the size up to which a file's keys are remembered. A larger one has a Bloom filter and pages.
	smallRows = 8192
	// mediumRows takes its place for a key of which files have neither, and once probing a file has cost
	// as much as reading it, at rowsPerProbe each.
	mediumRows   = 1 << 18
	rowsPerProbe = 256
	// A small file whose bounds have ruled it out maxPasses times is read, so that probes need not keep passing it.
	maxPasses       = 256
	maxPassedPerRun = 32
	// spareFiles is how many files may be remembered beyond twice the table's.
	spareFiles    = 1024
	bytesPerFile  = 320
	bytesPerIndex = 4096
)

// fileIndex is what is known of one key in the files of one table.
type fileIndex struct {
	name  string
	limit int
	// small is the most rows that a file may have to be read.
	small int64
	// key is the latest of that name.
	key   atomic.Pointer[Key]
	bytes atomic.Int64
	// reading is held by the one probe that reads files.
	reading chan struct{}

	mu       sync.Mutex
	files    map[fileID]*file
	numbered map[int32]*file
	numbers  int32
	postings postings
	// listed are the files of the snapshot that was probed last, and unread those of them that have no postings.
	listed []*action.Add
	unread []*file
}

type fileID struct {
	path string
	size int64
}

func fileIDOf(add *action.Add) fileID { return fileID{add.Path, add.Size} }

type file struct {
	id fileID
	// number is the file's place in the postings, or 0 until it is read.
	number int32
	rows   int64
	// zone is its row in zones, which need not cover the deleted rows.
	zones   *zones
	zone    int
	deleted *action.DeletionVector
	// position is its place in listed, if that is this file.
	position int
	// passes counts the probes that its bounds ruled out, and probes the others.
	passes, probes int64
}

func newFileIndex(key *Key, limit int) *fileIndex {
	f := &fileIndex{
		name: key.name, limit: limit, small: mediumRows, reading: make(chan struct{}, 1),
		files: map[fileID]*file{}, numbered: map[int32]*file{},
	}
	for _, part := range key.Parts {
		if _, bounded := boundedColumn(part); bounded {
			f.small = smallRows
		}
	}
	f.key.Store(key)
	return f
}

// choice is the files that may have some keys.
type choice struct {
	files []*action.Add
	// small may have them too, and passed do not. Both are worth reading.
	small, passed []*action.Add
}

func (f *fileIndex) choose(key *Key, rows Rows, hashes []uint64, wanted span) (c choice) {
	f.key.Store(key)
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.measure()
	hits := f.postings.placesOf(hashes)
	room := int64(f.limit-f.size()) / bytesPerPosting
	consider := func(known *file, add *action.Add) {
		readable := known.rows <= min(max(f.small, known.probes*rowsPerProbe), mediumRows, room)
		switch may := known.deleted != add.DeletionVector || known.zones.mayHave(known.zone, wanted); {
		case may && !readable:
			c.files = append(c.files, add)
			known.probes++
		case may:
			c.small = append(c.small, add)
			room -= known.rows
		case readable && known.passes >= maxPasses && len(c.passed) < maxPassedPerRun:
			c.passed = append(c.passed, add)
			room -= known.rows
		default:
			known.passes++
		}
	}
	if rows.table == nil {
		for i, known := range f.meet(key, rows.Files) {
			if known.number == 0 {
				consider(known, rows.Files[i])
			} else if hits[known.number] {
				c.files = append(c.files, rows.Files[i])
			}
		}
		return c
	}
	f.list(key, rows.Files)
	for _, known := range f.unread {
		consider(known, f.listed[known.position])
	}
	for _, number := range slices.Sorted(maps.Keys(hits)) {
		if known := f.numbered[number]; known != nil && f.isListed(known) {
			c.files = append(c.files, f.listed[known.position])
		}
	}
	return c
}

// meet returns the record of each file.
func (f *fileIndex) meet(key *Key, adds []*action.Add) []*file {
	records := make([]*file, len(adds))
	var strangers []*action.Add
	bounds := &zones{}
	for i, add := range adds {
		id := fileIDOf(add)
		known := f.files[id]
		if known == nil {
			known = &file{id: id, rows: storedRows(add)}
			f.files[id] = known
		}
		if known.number == 0 && (known.zones == nil || known.deleted != add.DeletionVector) {
			known.zones, known.zone = bounds, len(strangers)
			known.deleted = add.DeletionVector
			strangers = append(strangers, add)
		}
		records[i] = known
	}
	if len(strangers) > 0 {
		*bounds = *key.zonesOf(Rows{Files: strangers})
	}
	return records
}

func storedRows(add *action.Add) int64 {
	if rows, known := add.NumRecords(); known {
		return rows
	}
	return add.Size
}

// whole returns a file with its deleted rows, which another version may have.
func whole(add *action.Add) *action.Add {
	if add.DeletionVector == nil {
		return add
	}
	return &action.Add{Path: add.Path, PartitionValues: add.PartitionValues, Size: add.Size, ModificationTime: add.ModificationTime, Draft: add.Draft}
}

// list follows the table to a snapshot's files. The usual one begins with those of the last.
func (f *fileIndex) list(key *Key, adds []*action.Add) {
	same := commonPrefix(f.listed, adds)
	f.unread = slices.DeleteFunc(f.unread, func(known *file) bool { return known.number != 0 || known.position >= same })
	f.listed = adds
	for i, known := range f.meet(key, adds[same:]) {
		known.position = same + i
		if known.number == 0 {
			f.unread = append(f.unread, known)
		}
	}
	if gone := len(f.files) - len(adds); gone > len(adds)+spareFiles || gone > len(adds)/8 && f.size() > f.limit*7/8 {
		f.forgetUnlisted()
	}
}

func commonPrefix(a, b []*action.Add) int {
	n := min(len(a), len(b))
	if n > 0 && &a[0] == &b[0] {
		return n
	}
	for i := range n {
		if a[i] != b[i] {
			return i
		}
	}
	return n
}

func (f *fileIndex) isListed(known *file) bool {
	return known.position < len(f.listed) && fileIDOf(f.listed[known.position]) == known.id
}

func (f *fileIndex) forgetUnlisted() {
	maps.DeleteFunc(f.files, func(_ fileID, known *file) bool { return !f.isListed(known) })
	maps.DeleteFunc(f.numbered, func(_ int32, known *file) bool { return !f.isListed(known) })
	f.postings = f.postings.only(func(number int32) bool { return f.numbered[number] != nil })
}

// learn records that files have no other keys than some.
func (f *fileIndex) learn(adds []*action.Add, hashes []uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.measure()
	for _, add := range adds {
		id := fileIDOf(add)
		if f.size()+len(hashes)*bytesPerPosting > f.limit || f.numbers == math.MaxInt32 {
			return
		}
		if f.files[id] == nil {
			f.files[id] = &file{id: id}
		}
		known := f.files[id]
		if known.number != 0 {
			continue
		}
		f.numbers++
		known.number = f.numbers
		known.zones = nil
		f.numbered[known.number] = known
		for _, hash := range hashes {
			f.postings.add(hash, known.number)
		}
	}
}

func (f *fileIndex) size() int {
	return bytesPerIndex + bytesPerFile*len(f.files) + bytesPerPosting*len(f.postings.links)
}

func (f *fileIndex) measure() { f.bytes.Store(int64(f.size())) }

// stillUnread returns those of the files that no other probe has read meanwhile, as they are to be read.
func (f *fileIndex) stillUnread(adds []*action.Add) (unread []*action.Add) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, add := range adds {
		if known := f.files[fileIDOf(add)]; known == nil || known.number == 0 {
			unread = append(unread, whole(add))
		}
	}
	return unread
}

// giveUp leaves files to be probed as large ones are.
func (f *fileIndex) giveUp(adds []*action.Add) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, add := range adds {
		if known := f.files[fileIDOf(add)]; known != nil {
			known.rows = math.MaxInt64
		}
	}
}
