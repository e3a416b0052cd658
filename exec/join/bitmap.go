package join

import (
	"math/bits"

	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/selection"
	"github.com/deltasql/deltasql/internal/vector"
)

// A bitmap is used when it stays in the cache, or is no larger than a hash table
// would be; but never when clearing it would cost more than the rows are worth.
const (
	cachedBits       = 1 << 23
	bitsPerRow       = 128
	sparseBitsPerRow = 1 << 12
)

// bitmap is a set of 32- or 64-bit integers, with a bit for each value in a range.
type bitmap struct {
	low, high int64
	// words ends with a bit that is never set, which stands for all values outside the range.
	words []uint64
	// ranks counts the set bits before each word.
	ranks []int32
	// isFull says that so few values are missing that they are ranked too, which takes no counting.
	isFull bool
}

// newBitmap returns the set of a column's values at some rows, or nil if they do not suit one.
func newBitmap(column *vector.Vector, rows []int32) *bitmap {
	physical := column.Type.Physical()
	if physical != vector.PhysicalInt32 && physical != vector.PhysicalInt64 {
		return nil
	}
	low, high, ok := keys.Bounds(column)
	span, n := uint64(high-low), uint64(len(rows))
	if !ok || span > max(min(cachedBits, sparseBitsPerRow*n), bitsPerRow*n) {
		return nil
	}
	b := &bitmap{low: low, high: high, words: make([]uint64, (span+1)/64+1)}
	if physical == vector.PhysicalInt32 {
		setBits(b, vector.Values[int32](column), rows)
	} else {
		setBits(b, vector.Values[int64](column), rows)
	}
	return b
}

func setBits[T keys.Integer](b *bitmap, values []T, rows []int32) {
	words, low := b.words, b.low
	for _, row := range rows {
		bit := uint64(int64(values[row]) - low)
		words[bit/64] |= 1 << (bit % 64)
	}
}

// number prepares for rank. It returns the size of the set, and a bound of the ranks.
func (b *bitmap) number() (size, bound int) {
	b.ranks = make([]int32, len(b.words))
	for i, word := range b.words {
		b.ranks[i] = int32(size)
		size += bits.OnesCount64(word)
	}
	span := int(b.high-b.low) + 1
	b.isFull = span <= size+size/2
	if b.isFull {
		return size, span
	}
	return size, size
}

// keep narrows rows of a flat vector, in place, to those whose values are in the set.
func (b *bitmap) keep(v *vector.Vector, rows []int32) []int32 {
	set := selection.Bitmap{Low: b.low, Size: uint64(b.high-b.low) + 1, Words: b.words}
	if v.Type.Physical() == vector.PhysicalInt32 {
		return selection.InBitmap(rows, rows, vector.Values[int32](v), set)
	}
	return selection.InBitmap(rows, rows, vector.Values[int64](v), set)
}

// rank writes, for rows whose values are in the set, how many members are lower.
func (b *bitmap) rank(v *vector.Vector, rows, ranks []int32) {
	if v.Type.Physical() == vector.PhysicalInt32 {
		rankValues(b, vector.Values[int32](v), rows, ranks)
	} else {
		rankValues(b, vector.Values[int64](v), rows, ranks)
	}
}

func rankValues[T keys.Integer](b *bitmap, values []T, rows, ranks []int32) {
	words, before, low := b.words, b.ranks[:len(b.words)], b.low
	ranks = ranks[:len(rows)]
	if b.isFull {
		for i, row := range rows {
			ranks[i] = int32(int64(values[row]) - low)
		}
		return
	}
	for i, row := range rows {
		bit := uint64(int64(values[row]) - low)
		ranks[i] = before[bit/64] + int32(bits.OnesCount64(words[bit/64]&(1<<(bit%64)-1)))
	}
}
