package group

import (
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// newEntries passes on each string of a dictionary once, for a call over one group that ignores repeats, such as max.
type newEntries struct {
	dictionary *vector.Vector
	seen       []bool
	// rows counts those of the dictionary, until they pay for clearing seen.
	rows int

	codes  []int32
	picked vector.Vector
}

// ignoresRepeats reports whether a call has the same result without NULLs, and without all but the first of equal values.
func (c *Call) ignoresRepeats() bool {
	return c.Function.IgnoresDuplicates && len(c.Positions) == 1
}

// of returns the values of a vector that it has not passed on yet, or nil if it cannot tell them cheaply.
func (e *newEntries) of(v *vector.Vector) *vector.Vector {
	if v.Form != vector.Dictionary || !v.Dict.Frozen || v.Type.Physical() != vector.PhysicalString {
		return nil
	}
	if v.Dict != e.dictionary {
		e.dictionary = v.Dict
		e.seen = e.seen[:0]
		e.rows = 0
	}
	if len(e.seen) == 0 {
		e.rows += v.Len()
		if e.rows*codesPerRow < v.Dict.Len() {
			return nil
		}
		e.seen = keys.Sized(e.seen, v.Dict.Len())
		clear(e.seen)
	}
	codes, seen, nulls := keys.Sized(e.codes, v.Len())[:0], e.seen, v.Nulls
	for row, code := range v.Codes {
		if !seen[code] && (nulls == nil || !nulls[row]) {
			seen[code] = true
			codes = append(codes, code)
		}
	}
	e.codes = codes
	e.picked.Gather(v.Dict, codes)
	e.picked.Type = v.Type
	e.picked.Nulls = nil
	return &e.picked
}
