package order

import (
	"sync/atomic"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// Cutoff tells scans, while a Top runs, which values of its first key come after enough other rows.
type Cutoff struct {
	// word is the prefix of the last value that may be wanted.
	word atomic.Uint64
}

func (c *Cutoff) lower(word uint64) {
	// If two workers race, either's word is right.
	if word < c.word.Load() {
		c.word.Store(word)
	}
}

// Filter returns the test of a scan's column, of that type, which is the first key.
func (c *Cutoff) Filter(key keys.Order, t *vector.Type) pipeline.KeyFilter {
	return pipeline.KeyFilter{Column: key.Column, Min: vector.NullValue(t), Max: vector.NullValue(t), NewMatcher: func() pipeline.Matcher {
		var sorter keys.Sorter
		var flat vector.Vector
		var words []uint64
		return func(v *vector.Vector, rows []int32) []int32 {
			words = sorter.Prefixes(words, v.Flatten(&flat), key)
			last, n := c.word.Load(), 0
			for _, row := range rows {
				rows[n] = row
				n += keys.One(words[row] <= last)
			}
			return rows[:n]
		}
	}}
}
