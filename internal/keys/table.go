package keys

import (
	"slices"

	"github.com/deltasql/deltasql/internal/vector"
)

const initialSlotBits = 4

// Table numbers distinct keys from 0, without gaps.
//
// It is an open-addressing table of words, each holding the upper half of a
// key's hash and the key's number plus one:
//
//	| 32 bits of hash | 32 bits of number |
//
// The hash's top bits choose the slot, so the table grows by one pass in slot
// order, and the low bits stay free to choose partitions. A batch first finds a
// slot with its hash bits for every row, and then compares the keys by column.
type Table struct {
	// Keys holds the key of each number.
	Keys *vector.Batch
	// Hashes holds the hash of each key, but for those that Extend has added since the last Insert.
	Hashes []uint64

	slots []uint64
	shift uint
	// short may be nil, and stays so once the table hasLongTexts.
	short        *shortTexts
	hasLongTexts bool

	hasher                          Hasher
	pending, added, compared, found []int32
	differs                         []bool
	texts                           []string
	// touched keeps the compiler from dropping the reads that prefetch.
	touched uint64
}

// NewTable returns an empty table for keys of these types.
func NewTable(types []*vector.Type) *Table {
	return &Table{Keys: vector.NewBatch(types), slots: make([]uint64, 1<<initialSlotBits), shift: 64 - initialSlotBits}
}

// Len is the number of keys.
func (t *Table) Len() int { return t.Keys.Rows }

// Bytes estimates the memory held.
func (t *Table) Bytes() int {
	bytes := 8*(len(t.slots)+cap(t.Hashes)) + t.Keys.Bytes()
	if t.short != nil {
		bytes += shortSlotBytes * len(t.short.slots)
	}
	return bytes
}

// Clear empties the table, keeping its buffers.
func (t *Table) Clear() {
	clear(t.slots)
	t.short = nil
	t.Keys.Clear()
	t.Hashes = t.Hashes[:0]
}

// Detach empties the table, leaving Keys and Hashes to the caller. The table
// starts afresh with room for that many keys.
func (t *Table) Detach(room int) {
	fresh := &vector.Batch{}
	for _, column := range t.Keys.Columns {
		fresh.Columns = append(fresh.Columns, vector.New(column.Type, room))
	}
	t.Keys = fresh
	t.Hashes = make([]uint64, min(room, 2*len(t.Hashes)))
	t.Clear()
}

// Extend adds the keys of some rows, which the caller knows to be new and distinct. They cost no hashing unless an Insert follows.
func (t *Table) Extend(columns []*vector.Vector, rows []int32) {
	t.Keys.AppendSelected(&vector.Batch{Columns: columns}, rows)
}

// indexExtension gives hashes and slots to the keys that Extend has added.
func (t *Table) indexExtension() {
	var extension vector.Batch
	extension.Slice(t.Keys, len(t.Hashes), t.Len())
	mask := uint64(len(t.slots) - 1)
	for _, hash := range Hash(nil, extension.Columns, extension.Rows) {
		t.Hashes = append(t.Hashes, hash)
		at := hash >> t.shift
		for t.slots[at] != 0 {
			at = (at + 1) & mask
		}
		t.slots[at] = hash>>32<<32 | uint64(len(t.Hashes))
	}
}

// Insert writes the number of each row's key into numbers, which has an element
// for each row. The columns may have any form. It returns the rows whose keys it
// added, valid until the next call.
func (t *Table) Insert(columns []*vector.Vector, numbers []int32) (added []int32) {
	if isFlatText(columns) && !t.hasLongTexts {
		return t.insertText(columns, numbers)
	}
	return t.insert(columns, numbers)
}

func (t *Table) insert(columns []*vector.Vector, numbers []int32) (added []int32) {
	rows := len(numbers)
	t.reserve(t.Len() + rows)
	if len(t.Hashes) < t.Len() {
		t.indexExtension()
	}
	flat, hashes := t.hasher.Hash(columns, rows)
	t.prefetch(hashes)
	t.pending = vector.Identity(t.pending, rows)
	t.added = Sized(t.added, rows)[:0]
	t.compared, t.found = Sized(t.compared, rows), Sized(t.found, rows)
	for skip := 0; len(t.pending) > 0; skip++ {
		known := len(t.added)
		n := t.probe(hashes, numbers, skip)
		t.store(columns, flat, hashes, t.added[known:])
		t.pending = t.pending[:0]
		t.prefetchText(t.found[:n])
		var collided bool
		if t.differs, collided = Differ(t.differs, flat, t.compared[:n], t.Keys.Columns, t.found); !collided {
			break
		}
		for i, differs := range t.differs {
			if differs {
				t.pending = append(t.pending, t.compared[i])
			}
		}
	}
	return t.added
}

// cachedSlots is how many slots stay in the processor's cache.
const cachedSlots = 1 << 15

// prefetch reads the slots that a batch will probe. Unlike probing it has no
// branch to mispredict, so its cache misses overlap.
func (t *Table) prefetch(hashes []uint64) {
	if len(t.slots) <= cachedSlots {
		return
	}
	slots, shift, sum := t.slots, t.shift&63, uint64(0)
	for _, hash := range hashes {
		sum += slots[hash>>shift]
	}
	t.touched = sum
}

// prefetchText does the same for the bytes of the strings that will be compared.
func (t *Table) prefetchText(numbers []int32) {
	for _, column := range t.Keys.Columns {
		if len(t.slots) <= cachedSlots || column.Type.Physical() != vector.PhysicalString {
			continue
		}
		t.texts = Pick(t.texts, vector.Values[string](column), numbers)
		t.touched = PrefetchText(t.texts)
	}
}

// PrefetchText brings scattered strings into the cache. The caller keeps the
// result, so that the compiler keeps the reads.
func PrefetchText(texts []string) (sum uint64) {
	for _, s := range texts {
		if s != "" {
			sum += uint64(s[0] + s[len(s)-1])
		}
	}
	return sum
}

// store appends the keys of some rows.
func (t *Table) store(columns, flat []*vector.Vector, hashes []uint64, rows []int32) {
	first := t.Len()
	t.Keys.Rows += len(rows)
	if len(rows) == 0 {
		return
	}
	if cap(t.Hashes) < t.Len() {
		t.Hashes = slices.Grow(t.Hashes, t.Len())
	}
	t.Hashes = t.Hashes[:t.Len()]
	Pick(t.Hashes[first:], hashes, rows)
	for i, stored := range t.Keys.Columns {
		if !isFrozenText(columns[i]) {
			stored.AppendSelected(flat[i], rows)
			continue
		}
		// These strings never change, and sharing them lets most comparisons stop at their addresses.
		stored.Resize(t.Len())
		Pick(vector.Values[string](stored)[first:], vector.Values[string](flat[i]), rows)
		if nulls := flat[i].Nulls; nulls != nil {
			Pick(stored.WritableNulls()[first:], nulls, rows)
		}
	}
}

// probe gives each pending row a free slot or one with its hash bits, passing
// over the skip such slots whose keys it is known to differ from. It returns
// how many rows have a key to compare with.
func (t *Table) probe(hashes []uint64, numbers []int32, skip int) int {
	const numberMask = 1<<32 - 1
	slots := t.slots
	mask := uint64(len(t.slots) - 1)
	shift := t.shift & 63
	added, compared, found := t.added, t.compared, t.found
	next := int32(t.Len())
	n := 0
	for _, row := range t.pending {
		hash := hashes[row] &^ numberMask
		for at, passed := hash>>shift, 0; ; at = (at + 1) & mask {
			slot := slots[at]
			if slot == 0 {
				numbers[row] = next
				next++
				slots[at] = hash | uint64(next)
				added = append(added, row)
				break
			}
			if slot&^numberMask != hash {
				continue
			}
			if passed == skip {
				numbers[row] = int32(slot) - 1
				compared[n], found[n] = row, int32(slot)-1
				n++
				break
			}
			passed++
		}
	}
	t.added = added
	return n
}

// reserve keeps the table at most half full with that many keys.
func (t *Table) reserve(keys int) {
	if 2*keys <= len(t.slots) {
		return
	}
	for 2*keys > 1<<(64-t.shift) {
		t.shift--
	}
	size := 1 << (64 - t.shift)
	slots := vector.Make[uint64](size, size)
	mask := uint64(len(slots) - 1)
	for _, slot := range t.slots {
		if slot == 0 {
			continue
		}
		at := slot >> t.shift
		for slots[at] != 0 {
			at = (at + 1) & mask
		}
		slots[at] = slot
	}
	t.slots = slots
}

// Partitions is how many parts Partition divides rows into.
const Partitions = 1 << partitionBits

const (
	partitionBits = 6
	// MaxLevel is the last level at which a part can be divided again.
	MaxLevel = 3
)

// Partition returns the part of a hash. Each level uses other bits, none of which a Table does.
func Partition(hash uint64, level int) int32 {
	return int32(hash >> (32 - partitionBits*(level+1)) & (Partitions - 1))
}

// Clusters lists row numbers by a small label that each row has.
type Clusters struct {
	rows []int32
	ends []int32
}

// Build sorts the rows by their labels, which are below count, keeping their order otherwise.
func (c *Clusters) Build(labels []int32, count int) {
	rows, ends := Sized(c.rows, len(labels)), Sized(c.ends, count)
	clear(ends)
	for _, label := range labels {
		ends[label]++
	}
	start := int32(0)
	for label, size := range ends {
		ends[label] = start
		start += size
	}
	for row, label := range labels {
		rows[ends[label]] = int32(row)
		ends[label]++
	}
	c.rows, c.ends = rows, ends
}

// Rows lists the rows that have a label.
func (c *Clusters) Rows(label int) []int32 {
	if label == 0 {
		return c.rows[:c.ends[0]]
	}
	return c.rows[c.ends[label-1]:c.ends[label]]
}
