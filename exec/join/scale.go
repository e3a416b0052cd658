package join

import (
	"context"
	"math"
	"sort"
	"strings"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// scale turns values into words, such that a build value and a probe value compare as their words do.
//
// A number is its own word. Any other value is ranked among the build side's: the
// n-th of those is 2n+1, and a value between two of them gets the even word between.
type scale struct {
	order keys.Order
	// ranked has the distinct build values in rising order, unless they are numbers.
	ranked *vector.Vector
}

// newScale also returns the words of a flat build column. Those of NULL rows are unspecified.
func newScale(ctx context.Context, column *vector.Vector, descending bool) (s scale, words []uint64, err error) {
	s.order.Descending = descending
	words = vector.Make[uint64](column.Len(), column.Len())
	var sorter keys.Sorter
	var piece vector.Vector
	err = inStrides(ctx, len(words), func(from, to int) {
		piece.Slice(column, from, to)
		sorter.Prefixes(words[from:to], &piece, s.order)
	})
	if err != nil || wordsAreWhole(column, words) {
		return s, words, err
	}
	rows := keys.DropNulls(vector.Identity(nil, column.Len()), column)
	canceled := func() error { return pipeline.Cancelled(ctx) }
	if err := sorter.SortUntil(canceled, rows, []*vector.Vector{column}, []keys.Order{{}}); err != nil {
		return s, nil, err
	}
	distinct := rows[:0]
	err = inStrides(ctx, len(rows), func(from, to int) {
		for _, row := range rows[from:to] {
			if len(distinct) == 0 || vector.CompareRows(column, int(row), column, int(distinct[len(distinct)-1])) != 0 {
				distinct = append(distinct, row)
			}
			words[row] = s.rankWord(len(distinct)-1, true)
		}
	})
	s.ranked = &vector.Vector{}
	s.ranked.Gather(column, distinct)
	return s, words, err
}

// wordsAreWhole reports whether only an equal value can have the prefix of one of the column's.
func wordsAreWhole(column *vector.Vector, words []uint64) bool {
	switch column.Type.Physical() {
	case vector.PhysicalString, vector.PhysicalSpan, vector.PhysicalStruct:
		return false
	case vector.PhysicalInt128, vector.PhysicalInterval:
		for row, word := range words {
			if (word == 0 || word == math.MaxUint64) && !column.IsNull(row) {
				return false
			}
		}
	}
	return true
}

func (s scale) rankWord(rank int, equal bool) uint64 {
	word := uint64(2*rank + keys.One(equal))
	if s.order.Descending {
		return ^word
	}
	return word
}

// words returns a word for each row of a flat probe column, of which those at some rows that are not NULL count.
func (s scale) words(sorter *keys.Sorter, buffer []uint64, v *vector.Vector, rows []int32) []uint64 {
	if s.ranked == nil {
		return sorter.Prefixes(buffer, v, s.order)
	}
	words := keys.Sized(buffer, v.Len())
	if v.Type.Physical() == vector.PhysicalString && !v.Type.HasTextKey() {
		ranked, texts := vector.Values[string](s.ranked), vector.Values[string](v)
		for _, row := range rows {
			words[row] = s.rankWord(sort.Find(len(ranked), func(i int) int { return strings.Compare(texts[row], ranked[i]) }))
		}
		return words
	}
	for _, row := range rows {
		words[row] = s.rankWord(sort.Find(s.ranked.Len(), func(i int) int { return vector.CompareRows(v, int(row), s.ranked, i) }))
	}
	return words
}
