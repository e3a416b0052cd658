package aggregate

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// sampledValues is from how many values a sample chooses the pivot.
	sampledValues = 600
	// uninterruptedValues is how many values are moved between two looks for a cancel.
	uninterruptedValues = 1 << 20
)

// selector is quickselect. Its pivots are random, so no input makes it slow.
type selector struct {
	env             *expr.Env
	ordinals, found []int64

	sorter   keys.Sorter
	piece    vector.Vector
	words    []uint64
	prefixes []int64
}

// aroundRanks keeps, in place, the rows whose prefixes lie between those at the first rank and the last. It counts the rows before them.
func (s *selector) aroundRanks(v *vector.Vector, rows []int32, key keys.Order, ranks []int) (kept []int32, before int, err error) {
	s.prefixes = keys.Sized(s.prefixes, len(rows))[:0]
	for piece := range slices.Chunk(rows, vector.DefaultBatchRows) {
		if err := s.env.Canceled(); err != nil {
			return nil, 0, err
		}
		s.piece.Gather(v, piece)
		s.piece.Nulls = nil
		s.words = s.sorter.Prefixes(s.words, &s.piece, key)
		for _, word := range s.words {
			s.prefixes = append(s.prefixes, int64(word)^math.MinInt64)
		}
	}
	s.piece = vector.Vector{}
	s.ordinals = append(s.ordinals[:0], s.prefixes...)
	if err := s.place(s.ordinals, 0, ranks); err != nil {
		return nil, 0, err
	}
	low, high := s.ordinals[ranks[0]], s.ordinals[ranks[len(ranks)-1]]
	count := 0
	for i, prefix := range s.prefixes {
		rows[count] = rows[i]
		count += keys.One(uint64(prefix-low) <= uint64(high-low))
		before += keys.One(prefix < low)
	}
	return rows[:count], before, nil
}

// atRanks returns the ordinals that some rows of a vector have at rising ranks, valid until the next call.
func (s *selector) atRanks(v *vector.Vector, rows []int32, flip int64, ranks []int) ([]int64, error) {
	if len(rows) >= bracketedRows {
		if done, err := s.withinBrackets(v, rows, flip, ranks); done || err != nil {
			return s.found, err
		}
	}
	s.found = s.found[:0]
	s.ordinals = loadOrdinals(s.ordinals, v, rows, flip)
	err := s.collect(s.ordinals, 0, ranks)
	return s.found, err
}

// collect adds to found what place puts at the ranks.
func (s *selector) collect(values []int64, first int, ranks []int) error {
	err := s.place(values, first, ranks)
	for _, rank := range ranks {
		s.found = append(s.found, values[rank-first])
	}
	return err
}

// place puts the values of some rising ranks where a sort would. The lowest value has the rank first.
func (s *selector) place(values []int64, first int, ranks []int) error {
	for len(ranks) > 0 && len(values) > 1 {
		if len(ranks) <= 2 && (ranks[0] == first || ranks[len(ranks)-1] == first+len(values)-1) {
			values, first, ranks = placeEnd(values, first, ranks)
			continue
		}
		pivot, err := s.pivot(values, ranks[len(ranks)/2]-first)
		if err != nil {
			return err
		}
		split, err := s.partition(values, pivot)
		if err != nil {
			return err
		}
		// With nothing below the pivot, the front is its equals, which are in place.
		placed := split == 0
		if placed {
			if pivot == math.MaxInt64 {
				return nil
			}
			if split, err = s.partition(values, pivot+1); err != nil {
				return err
			}
		}
		front, _ := slices.BinarySearch(ranks, first+split)
		if !placed && front > 0 {
			if err := s.place(values[:split], first, ranks[:front]); err != nil {
				return err
			}
		}
		values, first, ranks = values[split:], first+split, ranks[front:]
	}
	return nil
}

// placeEnd places the lowest value if its rank is wanted, or else the highest, and returns the work that is left.
func placeEnd(values []int64, first int, ranks []int) ([]int64, int, []int) {
	if ranks[0] == first {
		at := slices.Index(values, slices.Min(values))
		values[0], values[at] = values[at], values[0]
		return values[1:], first + 1, ranks[1:]
	}
	last, at := len(values)-1, slices.Index(values, slices.Max(values))
	values[last], values[at] = values[at], values[last]
	return values[:last], first, ranks[:len(ranks)-1]
}

// pivot returns one of the values. Of many, it is likely a little nearer to the
// middle than the wanted rank, so that two passes leave few values around that rank.
func (s *selector) pivot(values []int64, rank int) (int64, error) {
	n := len(values)
	if n < sampledValues {
		random := rand.Uint64()
		a, b, c := values[random&0xffff*uint64(n)>>16], values[random>>16&0xffff*uint64(n)>>16], values[random>>48*uint64(n)>>16]
		return max(min(a, b), min(max(a, b), c)), nil
	}
	size := min(2*int(math.Sqrt(float64(n))), n/4)
	for i := range size {
		at := i + rand.IntN(n-i)
		values[i], values[at] = values[at], values[i]
	}
	target, margin := rank*size/n, int(math.Sqrt(float64(size)))
	if 2*rank < n {
		target += margin
	} else {
		target -= margin
	}
	err := s.place(values[:size], 0, []int{target})
	return values[target], err
}

// partition moves the values below the pivot to the front, and counts them.
func (s *selector) partition(values []int64, pivot int64) (split int, err error) {
	from := 0
	for ; len(values)-from > uninterruptedValues; from += uninterruptedValues {
		split = partitionFrom(values[:from+uninterruptedValues], from, split, pivot)
		if err := s.env.Canceled(); err != nil {
			return 0, err
		}
	}
	return partitionFrom(values, from, split, pivot), nil
}

// partitionFrom always swaps, because a branch would be mispredicted half the time.
func partitionFrom(values []int64, from, split int, pivot int64) int {
	for i := from; i < len(values); i++ {
		value := values[i]
		values[i] = values[split]
		values[split] = value
		split += keys.One(value < pivot)
	}
	return split
}
