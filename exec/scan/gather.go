package scan

import (
	"sort"

	"github.com/deltasql/deltasql/internal/vector"
)

// rowsPerGap is how long the runs of a selection must be, on average, for copying them whole to pay.
const rowsPerGap = 24

// gather makes out the selected rows of v.
func (r *reader) gather(out, v *vector.Vector) {
	rows := len(r.selection)
	switch {
	case (r.rows-rows)*rowsPerGap > r.rows || v.Nulls != nil:
		out.Gather(v, r.selection)
	case v.Form == vector.Dictionary:
		copyRuns(out.ResetDictionary(v.Dict, rows), v.Codes, r.selectedRuns())
	case v.Form == vector.Flat && v.Type.Physical() == vector.PhysicalInt64:
		out.Reset(v.Type, rows)
		copyRuns(vector.Values[int64](out), vector.Values[int64](v), r.selectedRuns())
	default:
		out.Gather(v, r.selection)
	}
}

func (r *reader) selectedRuns() []vector.Span {
	// A selection only shrinks, so its length tells whether it is the same.
	if r.runsOf != len(r.selection) {
		r.runs, r.runsOf = r.runs[:0], len(r.selection)
		for rest := r.selection; len(rest) > 0; {
			length := sort.Search(len(rest), func(i int) bool { return rest[i] != rest[0]+int32(i) })
			r.runs = append(r.runs, vector.Span{Offset: rest[0], Length: int32(length)})
			rest = rest[length:]
		}
	}
	return r.runs
}

func copyRuns[T int32 | int64](dst, src []T, runs []vector.Span) {
	for _, run := range runs {
		dst = dst[copy(dst, src[run.Offset:run.Offset+run.Length]):]
	}
}
