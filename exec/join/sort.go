package join

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/parallel"
)

const (
	insertionRows = 24
	maxDigitBits  = 10
)

// runSorter sorts words with their rows, in place. Unlike keys.Sorter it shares a long run among workers.
type runSorter struct {
	words, spareWords []uint64
	rows, spareRows   []int32
}

// piece is the positions from one to another.
type piece struct{ from, to int32 }

// sortRuns sorts the members of each run by their words, which move with them.
func sortRuns(ctx context.Context, q *pipeline.Query, r runs, words []uint64) error {
	s := &runSorter{words: words, spareWords: make([]uint64, len(words)), rows: r.members, spareRows: make([]int32, len(words))}
	var pieces []piece
	var divide func(piece) error
	divide = func(p piece) error {
		if p.to-p.from > stride {
			return s.distribute(ctx, p, divide)
		}
		pieces = append(pieces, p)
		return nil
	}
	for group := range len(r.starts) - 1 {
		if p := (piece{r.starts[group], r.starts[group+1]}); p.to-p.from > 1 {
			if err := divide(p); err != nil {
				return err
			}
		}
	}
	workers := q.WorkersFor(len(words))
	tasks := min(len(pieces), 8*workers)
	return parallel.Each(ctx, tasks, workers, func(ctx context.Context, task int) error {
		var sort func(piece) error
		sort = func(p piece) error {
			if p.to-p.from > insertionRows {
				return s.distribute(ctx, p, sort)
			}
			s.insert(p)
			return nil
		}
		for _, p := range pieces[task*len(pieces)/tasks : (task+1)*len(pieces)/tasks] {
			if err := cmp.Or(sort(p), pipeline.Cancelled(ctx)); err != nil {
				return err
			}
		}
		return nil
	})
}

// distribute orders a piece by the highest bits in which its words differ, and passes on the parts that are left to sort.
func (s *runSorter) distribute(ctx context.Context, p piece, then func(piece) error) error {
	words, rows := s.words[p.from:p.to], s.rows[p.from:p.to]
	if slices.IsSorted(words) {
		return nil
	}
	low := slices.Min(words)
	span := slices.Max(words) - low
	shift := uint(max(bits.Len64(span)-min(bits.Len(uint(len(words))), maxDigitBits), 0)) & 63
	var room [1 << maxDigitBits]int32
	ends := room[:span>>shift+1]
	for _, word := range words {
		ends[(word-low)>>shift]++
	}
	start := int32(0)
	for digit, size := range ends {
		ends[digit] = start
		start += size
	}
	spareWords, spareRows := s.spareWords[p.from:p.to], s.spareRows[p.from:p.to]
	err := inStrides(ctx, len(words), func(from, to int) {
		for i := from; i < to; i++ {
			next := &ends[(words[i]-low)>>shift]
			spareWords[*next], spareRows[*next] = words[i], rows[i]
			*next++
		}
	})
	if err != nil {
		return err
	}
	copy(words, spareWords)
	copy(rows, spareRows)
	start = 0
	for _, end := range ends {
		if end-start > 1 && shift > 0 {
			if err := then(piece{p.from + start, p.from + end}); err != nil {
				return err
			}
		}
		start = end
	}
	return nil
}

func (s *runSorter) insert(p piece) {
	words, rows := s.words[p.from:p.to], s.rows[p.from:p.to]
	for i := 1; i < len(words); i++ {
		word, row, at := words[i], rows[i], i
		for ; at > 0 && words[at-1] > word; at-- {
			words[at], rows[at] = words[at-1], rows[at-1]
		}
		words[at], rows[at] = word, row
	}
}
