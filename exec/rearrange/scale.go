package rearrange

import (
	"math/bits"
	"slices"
	"sort"

	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// scale ranks the values of one key.
type scale struct {
	// marks are the sample's distinct values in order, without NULL.
	marks *vector.Vector
	// ranks has the rank of the values above the previous mark and up to each one, and last that of NULL.
	ranks []uint16
	guide guide
}

// newScale ranks a repeated value by the middle of its run, so that two values fall into different halves.
func newScale(t *vector.Type, values []vector.Value) scale {
	slices.SortFunc(values, vector.Value.Compare)
	s := scale{marks: vector.New(t, 0)}
	nullRank := uint16(1<<rankBits - 1)
	for start, end := 0, 0; start < len(values); start = end {
		for end < len(values) && values[end].Compare(values[start]) == 0 {
			end++
		}
		rank := uint16((start + end) << (rankBits - 1) / len(values))
		if values[start].Null {
			nullRank = rank
			break
		}
		s.marks.AppendValue(values[start])
		s.ranks = append(s.ranks, rank)
	}
	s.ranks = append(s.ranks, nullRank)
	switch physical := t.Physical(); {
	case s.marks.Len() == 0:
	case physical == vector.PhysicalInt32:
		s.guide = newGuide(vector.Values[int32](s.marks))
	case physical == vector.PhysicalInt64:
		s.guide = newGuide(vector.Values[int64](s.marks))
	}
	return s
}

// rank writes the rank of each row of a flat vector.
func (s scale) rank(key *vector.Vector, out []int32) {
	clear(out)
	switch physical := key.Type.Physical(); {
	case s.marks.Len() == 0:
	case physical == vector.PhysicalInt32:
		countLower(s.guide, vector.Values[int32](s.marks), vector.Values[int32](key), out)
	case physical == vector.PhysicalInt64:
		countLower(s.guide, vector.Values[int64](s.marks), vector.Values[int64](key), out)
	default:
		for row := range out {
			out[row] = int32(sort.Search(s.marks.Len(), func(i int) bool { return vector.CompareRows(s.marks, i, key, row) >= 0 }))
		}
	}
	for row, position := range out {
		if key.IsNull(row) {
			position = int32(len(s.ranks) - 1)
		}
		out[row] = int32(s.ranks[position])
	}
}

// guideBits sizes a guide, at about a stretch for each mark.
const guideBits = 14

// guide shortens the search among integer marks. It divides their span into equal stretches.
type guide struct {
	low   int64
	shift int
	// starts has, for each stretch, where the search begins, and width is how many marks it must cover.
	starts []int32
	width  int32
}

func newGuide[T int32 | int64](marks []T) guide {
	g := guide{low: int64(marks[0])}
	span := uint64(int64(marks[len(marks)-1]) - g.low)
	g.shift = max(bits.Len64(span)-guideBits, 0)
	g.starts = make([]int32, span>>g.shift+1)
	for _, mark := range marks {
		g.starts[g.stretchOf(int64(mark))]++
	}
	g.width = slices.Max(g.starts)
	var below int32
	for i, count := range g.starts {
		g.starts[i] = min(below, int32(len(marks))-g.width)
		below += count
	}
	return g
}

func (g *guide) stretchOf(value int64) uint64 {
	return min(uint64(max(value, g.low)-g.low)>>(g.shift&63), uint64(len(g.starts)-1))
}

// countLower writes how many marks are below each value. All rows take each
// step of a binary search together, without branches, so that their loads overlap.
func countLower[T int32 | int64](g guide, marks, values []T, counts []int32) {
	values = values[:len(counts)]
	for row, value := range values {
		counts[row] = g.starts[g.stretchOf(int64(value))]
	}
	for n := g.width; n > 0; n /= 2 {
		step := n - n/2
		for row, at := range counts {
			counts[row] = at + step&-int32(keys.One(marks[at+step-1] < values[row]))
		}
	}
}
