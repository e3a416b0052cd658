package aggregate

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	// bracketedRows is from how many rows a copy of all their ordinals costs more than a sample.
	bracketedRows = 1 << 16
	maxBrackets   = 6
)

// bracket is a range of ordinals that is likely to hold some ranks.
type bracket struct {
	low, high int64
	ranks     []int

	below  int
	inside []int64
}

// withinBrackets is atRanks by one pass that copies only the values near the ranks.
// It declines if the ranks are many, or if the sample was unlucky.
func (s *selector) withinBrackets(v *vector.Vector, rows []int32, flip int64, ranks []int) (done bool, err error) {
	brackets := s.brackets(v, rows, flip, ranks)
	if len(brackets) > maxBrackets {
		return false, nil
	}
	for piece := range slices.Chunk(rows, vector.DefaultBatchRows) {
		s.ordinals = loadOrdinals(s.ordinals, v, piece, flip)
		for i := range brackets {
			brackets[i].sift(s.ordinals)
		}
		if err := s.env.Canceled(); err != nil {
			return false, err
		}
	}
	s.found = s.found[:0]
	for _, b := range brackets {
		if b.ranks[0] < b.below || b.ranks[len(b.ranks)-1] >= b.below+len(b.inside) {
			return false, nil
		}
		if err := s.collect(b.inside, b.below, b.ranks); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (s *selector) brackets(v *vector.Vector, rows []int32, flip int64, ranks []int) (brackets []bracket) {
	picks := make([]int32, 4*int(math.Sqrt(float64(len(rows)))))
	for i := range picks {
		picks[i] = rows[rand.IntN(len(rows))]
	}
	sample := loadOrdinals(nil, v, picks, flip)
	slices.Sort(sample)
	// That is four standard deviations of a rank's place in the sample.
	margin := 2 * int(math.Sqrt(float64(len(sample))))
	for _, rank := range ranks {
		b := bracket{low: math.MinInt64, high: math.MaxInt64}
		at := rank * len(sample) / len(rows)
		if at >= margin {
			b.low = sample[at-margin]
		}
		if at+margin < len(sample) {
			b.high = sample[at+margin]
		}
		if len(brackets) == 0 || b.low > brackets[len(brackets)-1].high {
			brackets = append(brackets, b)
		}
		last := &brackets[len(brackets)-1]
		last.high = b.high
		last.ranks = append(last.ranks, rank)
	}
	return brackets
}

func (b *bracket) sift(ordinals []int64) {
	n, below := len(b.inside), b.below
	inside := resized(b.inside, n+len(ordinals))
	low, width := b.low, uint64(b.high-b.low)
	for _, ordinal := range ordinals {
		inside[n] = ordinal
		n += keys.One(uint64(ordinal-low) <= width)
		below += keys.One(ordinal < low)
	}
	b.inside, b.below = inside[:n], below
}
