package delta

import (
	"hash/maphash"
	"maps"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/delta/action"
)

var pathSeed = maphash.MakeSeed()

func hashPaths(adds []*action.Add) []uint64 {
	hashes := make([]uint64, len(adds))
	for i, add := range adds {
		hashes[i] = maphash.String(pathSeed, action.CanonicalPath(add.Path))
	}
	return hashes
}

// fileIndex lets the next version be derived from a list of files at the cost of the new ones. It is immutable.
type fileIndex struct {
	// hashes has one for each file's path.
	hashes []uint64
	// seen has those, and some of files that have gone.
	seen  hashSet
	shelf *shelf
}

// shelf is the arrays of which successive versions each see a prefix. Whoever sees all of them may append.
type shelf struct {
	mu     sync.Mutex
	adds   []*action.Add
	hashes []uint64
}

func (f *Files) indexed() *fileIndex {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.index == nil {
		hashes := hashPaths(f.Adds)
		f.index = &fileIndex{hashes, hashSet{}.with(hashes), &shelf{adds: slices.Clip(f.Adds), hashes: hashes}}
	}
	return f.index
}

// fileStep is what some commits do to a list of files.
type fileStep struct {
	// dropped are the positions of the files that are gone, in ascending order.
	dropped []int32
	gone    []*action.Add
	added   []*action.Add
	// removes become tombstones. A draft leaves none, which would keep it in memory.
	removes []*action.Remove
}

// stepOf looks at the files only if the changes name a path that is among them.
func (f *Files) stepOf(changes *action.FileChanges) fileStep {
	step := fileStep{added: changes.Adds(), removes: slices.DeleteFunc(changes.Removes(), (*action.Remove).HasDraft)}
	if changes.Empty() || f.Len() == 0 {
		return step
	}
	const filterSize = 4096
	var named [filterSize]bool
	index := f.indexed()
	known := false
	for path := range changes.Paths {
		if hash := maphash.String(pathSeed, path); index.seen.has(hash) {
			named[hash%filterSize] = true
			known = true
		}
	}
	if !known {
		return step
	}
	for i, hash := range index.hashes {
		if named[hash%filterSize] && changes.Overrides(f.Adds[i]) {
			step.dropped = append(step.dropped, int32(i))
			step.gone = append(step.gone, f.Adds[i])
		}
	}
	return step
}

// succeed makes f, which is new, the list that follows from an earlier one: its kept files, and then the added ones.
func (f *Files) succeed(earlier *Files, step fileStep) {
	f.removed = earlier.removed.then(step.removes)
	if earlier.Len() == len(step.dropped) {
		f.Adds = slices.Clip(step.added)
		return
	}
	if len(step.dropped)+len(step.added) == 0 {
		earlier.mu.Lock()
		defer earlier.mu.Unlock()
		f.Adds = earlier.Adds
		f.index = earlier.index
		return
	}
	index := earlier.indexed()
	hashes := hashPaths(step.added)
	f.index = &fileIndex{shelf: index.shelf, seen: index.seen.with(hashes)}
	if len(step.dropped) > 0 || !f.index.shelf.extend(earlier.Len(), step.added, hashes) {
		f.index.shelf = &shelf{adds: spliced(earlier.Adds, step.dropped, step.added), hashes: spliced(index.hashes, step.dropped, hashes)}
	}
	f.Adds, f.index.hashes = f.index.shelf.prefix(earlier.Len() - len(step.dropped) + len(step.added))
	if f.index.seen.len() > 2*f.Len() {
		f.index.seen = hashSet{}.with(f.index.hashes)
	}
}

// extend puts files after the first few, unless others are there. A commit finds there what its transaction staged.
func (s *shelf) extend(at int, adds []*action.Add, hashes []uint64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	common := min(len(s.adds)-at, len(adds))
	if !slices.Equal(s.adds[at:at+common], adds[:common]) {
		return false
	}
	s.adds = append(s.adds, adds[common:]...)
	s.hashes = append(s.hashes, hashes[common:]...)
	return true
}

func (s *shelf) prefix(n int) ([]*action.Add, []uint64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.adds[:n:n], s.hashes[:n:n]
}

// spliced returns a copy of a list without the items at some positions, and with others at its end.
func spliced[T any](list []T, dropped []int32, added []T) []T {
	const spare = 16
	result := make([]T, 0, len(list)-len(dropped)+len(added)+spare)
	from := 0
	for _, position := range dropped {
		result = append(result, list[from:position]...)
		from = int(position) + 1
	}
	return append(append(result, list[from:]...), added...)
}

// hashSet is an immutable set. Each layer is more than twice as large as the next, so there
// are few, and a set shares all but its smallest with the one that it was made from.
type hashSet []map[uint64]struct{}

func (s hashSet) has(hash uint64) bool {
	for _, layer := range s {
		if _, found := layer[hash]; found {
			return true
		}
	}
	return false
}

func (s hashSet) len() (n int) {
	for _, layer := range s {
		n += len(layer)
	}
	return n
}

func (s hashSet) with(hashes []uint64) hashSet {
	if len(hashes) == 0 {
		return s
	}
	size, shared := len(hashes), len(s)
	for shared > 0 && len(s[shared-1]) <= 2*size {
		shared--
		size += len(s[shared])
	}
	merged := make(map[uint64]struct{}, size)
	for _, layer := range s[shared:] {
		maps.Copy(merged, layer)
	}
	for _, hash := range hashes {
		merged[hash] = struct{}{}
	}
	return append(s[:shared:shared], merged)
}

// removals is the removes of a log, as a chain from the last step back. Nil has none.
type removals struct {
	earlier *removals
	removes []*action.Remove
	total   int
}

func (r *removals) then(removes []*action.Remove) *removals {
	if len(removes) == 0 {
		return r
	}
	return &removals{r, removes, r.len() + len(removes)}
}

func (r *removals) len() int {
	if r == nil {
		return 0
	}
	return r.total
}

// Tombstones returns a new list of the removed files that the log still remembers.
func (f *Files) Tombstones() []*action.Remove {
	all := make([]*action.Remove, f.removed.len())
	for r := f.removed; r != nil; r = r.earlier {
		copy(all[r.earlier.len():], r.removes)
	}
	return action.Tombstones(all, f.Adds)
}
