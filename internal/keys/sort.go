package keys

import (
	"math"
	"slices"

	"github.com/deltasql/deltasql/internal/vector"
)

// Order is one sort key: a column's position and its direction.
type Order struct {
	Column                 int
	Descending, NullsFirst bool
}

// Compare orders row i of a and row j of b, which are the key's columns.
func (o Order) Compare(a *vector.Vector, i int, b *vector.Vector, j int) int {
	order := vector.CompareRows(a, i, b, j)
	reversed := o.Descending
	if a.IsNull(i) || b.IsNull(j) {
		reversed = o.NullsFirst
	}
	if reversed {
		return -order
	}
	return order
}

// CompareRows orders rows of two batches of the same layout.
func CompareRows(order []Order, a *vector.Batch, i int, b *vector.Batch, j int) int {
	for _, key := range order {
		if result := key.Compare(a.Columns[key.Column], i, b.Columns[key.Column], j); result != 0 {
			return result
		}
	}
	return 0
}

const (
	signBit = 1 << 63
	// A string's word holds seven bytes and then how many it had left, up to eight.
	wordBytes = 7
	// maxStringWords is where strings with a long common start are compared whole.
	maxStringWords = 32
	// uninterruptedEntries is the work between two looks for a cancel.
	uninterruptedEntries = 1 << 15
)

// entry is a row with one word of its key, which orders as the key does.
type entry struct {
	word uint64
	row  int32
}

// Sorter sorts row numbers, reusing its buffers. The sort is stable.
//
// It normalizes a key to one word per row and radix-sorts the words. Only rows
// that tie load their next word: more of a string, or the next key.
type Sorter struct {
	columns          []*vector.Vector
	order            []Order
	entries, scratch []entry
	ends             []int32

	canceled func() error
	failure  error
	// work counts the entries that were handled since the last look at canceled.
	work int
}

// SortBytesPerRow is the working memory of a Sorter.
const SortBytesPerRow = 32

// Sort reorders rows, which are rows of the flat columns.
func (s *Sorter) Sort(rows []int32, columns []*vector.Vector, order []Order) {
	_ = s.SortUntil(nil, rows, columns, order) // Only a cancel fails it.
}

// SortUntil is Sort, but gives up soon after canceled, which may be nil, returns an error.
func (s *Sorter) SortUntil(canceled func() error, rows []int32, columns []*vector.Vector, order []Order) error {
	s.canceled = canceled
	s.failure = nil
	s.columns = withTextKeys(columns, order, rows)
	s.order = order
	s.entries, s.scratch = Sized(s.entries, len(rows)), Sized(s.scratch, len(rows))
	for i, row := range rows {
		s.entries[i].row = row
	}
	s.sortByKey(s.entries, 0)
	for i, e := range s.entries {
		rows[i] = e.row
	}
	return s.failure
}

// stopsAfter counts some work, and reports whether the sort has been canceled.
func (s *Sorter) stopsAfter(entries int) bool {
	s.work += entries
	if s.work > uninterruptedEntries && s.canceled != nil && s.failure == nil {
		s.work = 0
		s.failure = s.canceled()
	}
	return s.failure != nil
}

// Prefixes returns a word for each row of a flat vector, such that a row with a
// lower word sorts first. Rows with equal words may still differ.
func (s *Sorter) Prefixes(buffer []uint64, v *vector.Vector, key Order) []uint64 {
	if v.Type.HasTextKey() {
		v = textKeys(v, vector.Identity(nil, v.Len()))
	}
	words := Sized(buffer, v.Len())
	if v.Nulls == nil && loadPlainPrefixes(words, v, key.flip()) {
		return words
	}
	null := uint64(math.MaxUint64)
	if key.NullsFirst {
		null = 0
	}
	for from := 0; from < len(words); from += vector.DefaultBatchRows {
		to := min(from+vector.DefaultBatchRows, len(words))
		entries := Sized(s.entries, to-from)[:0]
		for row := from; row < to; row++ {
			words[row] = null
			if v.Nulls == nil || !v.Nulls[row] {
				entries = append(entries, entry{row: int32(row)})
			}
		}
		loadWords(entries, v, 0)
		flip := key.flip()
		for _, e := range entries {
			words[e.row] = e.word ^ flip
		}
		s.entries = entries
	}
	return words
}

func (o Order) flip() uint64 {
	if o.Descending {
		return math.MaxUint64
	}
	return 0
}

func (s *Sorter) sortByKey(entries []entry, key int) {
	if len(entries) < 2 || key == len(s.order) {
		return
	}
	if nulls := s.columns[s.order[key].Column].Nulls; nulls != nil {
		first, last := s.split(entries, nulls, s.order[key].NullsFirst)
		entries = first
		if s.order[key].NullsFirst {
			entries, last = last, first
		}
		s.sortByKey(last, key+1)
	}
	s.sortByWord(entries, key, 0)
}

// split moves the entries whose flag equals leading to the front.
func (s *Sorter) split(entries []entry, flags []bool, leading bool) (front, back []entry) {
	front, moved := entries[:0], s.scratch[:0]
	for _, e := range entries {
		if flags[e.row] == leading {
			front = append(front, e)
		} else {
			moved = append(moved, e)
		}
	}
	back = entries[len(front):]
	copy(back, moved)
	return front, back
}

func (s *Sorter) sortByWord(entries []entry, key, depth int) {
	if s.stopsAfter(len(entries)) {
		return
	}
	column := s.columns[s.order[key].Column]
	flip := s.order[key].flip()
	loadWords(entries, column, depth)
	if flip != 0 {
		for i := range entries {
			entries[i].word ^= flip
		}
	}
	s.radixSort(entries)
	physical := column.Type.Physical()
	for len(entries) > 1 && s.failure == nil {
		word, ties := entries[0].word, 1
		for ties < len(entries) && entries[ties].word == word {
			ties++
		}
		switch {
		case ties == 1:
		case IsWhole(physical, word^flip):
			s.sortByKey(entries[:ties], key+1)
		case physical == vector.PhysicalString && depth < maxStringWords:
			s.sortByWord(entries[:ties], key, depth+1)
		default:
			s.sortByComparing(entries[:ties], key)
		}
		entries = entries[ties:]
	}
}

func (s *Sorter) sortByComparing(entries []entry, key int) {
	batch := &vector.Batch{Columns: s.columns}
	slices.SortStableFunc(entries, func(a, b entry) int {
		if s.stopsAfter(1) {
			return 0
		}
		return CompareRows(s.order[key:], batch, int(a.row), batch, int(b.row))
	})
}
