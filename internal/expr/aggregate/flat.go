package aggregate

import (
	"unsafe"

	"github.com/deltasql/deltasql/internal/vector"
)

// Clustered is implemented by States that add many rows to one group faster
// than Update does, by keeping the running value in registers.
type Clustered interface {
	// UpdateGroup adds the listed rows of the flat arguments to a group.
	UpdateGroup(group int32, rows []int32, args []*vector.Vector) error
}

// flat is a state of fixed size for each group, whose zero value has seen no rows.
type flat[S any] struct{ states []S }

func (f *flat[S]) Resize(groups int) { f.states = resized(f.states, groups) }

func (f *flat[S]) Bytes() int {
	var state S
	return cap(f.states) * int(unsafe.Sizeof(state))
}

// resized adds zero values, doubling the capacity so that little is copied.
func resized[S any](states []S, n int) []S {
	if n > cap(states) {
		return append(vector.Make[S](0, max(n, 2*cap(states))), states...)[:n]
	}
	return states[:max(n, len(states))]
}

func isNull(nulls []bool, row int) bool { return nulls != nil && nulls[row] }
