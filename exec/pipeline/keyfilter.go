package pipeline

import "github.com/deltasql/deltasql/internal/vector"

// KeyFilter tells a scan which values of one column can find a partner in a
// join whose other side is complete, or can be among the rows of a top-N. It is only a hint: the
// scan may keep any row, and should stop testing a filter that drops few.
type KeyFilter struct {
	// Column is a position in the scan's output.
	Column int
	// Min and Max are inclusive bounds of the column's type; NULL when unknown.
	Min, Max vector.Value
	// Values lists every key if there are few, and is otherwise nil.
	Values []vector.Value
	// NewMatcher returns a row test for the use of one worker.
	NewMatcher func() Matcher
}

// Matcher narrows selection, which lists rows of keys in rising order, in
// place to those that may have a partner. The vector may have any encoding.
type Matcher func(keys *vector.Vector, selection []int32) []int32
