package scan

import (
	"github.com/deltasql/deltasql/internal/selection"
	"github.com/deltasql/deltasql/internal/vector"
)

// selectByCode writes to out, which may be rows, the rows whose code
// passes. It does not branch on the data.
func selectByCode(out, rows []int32, v *vector.Vector, passes []int32) []int32 {
	codes, n := v.Codes, 0
	if null := int32(len(passes) - 1); v.Nulls != nil && passes[null] != 0 {
		for _, row := range rows {
			code := codes[row]
			if v.Nulls[row] {
				code = null
			}
			out[n] = row
			n -= int(passes[code])
		}
		return out[:n]
	}
	out = selection.ByCode(out, rows, codes, passes)
	if v.Nulls != nil {
		return selection.ByFlag(out, out, v.Nulls, false)
	}
	return out
}
