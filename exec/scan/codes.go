package scan

import "github.com/deltasql/deltasql/internal/vector"

// selectByCode writes to out, which may be selection itself, the rows whose code
// passes. It does not branch on the data.
func selectByCode(out, selection []int32, v *vector.Vector, passes []int32) []int32 {
	codes, n := v.Codes, 0
	if v.Nulls != nil {
		null := int32(len(passes) - 1)
		for _, row := range selection {
			code := codes[row]
			if v.Nulls[row] {
				code = null
			}
			out[n] = row
			n -= int(passes[code])
		}
		return out[:n]
	}
	done, n := selectGroups(out, selection, codes, passes)
	return out[:selectPortable(out, n, selection[done:], codes, passes)]
}

// selectPortable writes from out[n] on, and returns where it ended.
func selectPortable(out []int32, n int, selection, codes, passes []int32) int {
	for _, row := range selection {
		out[n] = row
		n -= int(passes[codes[row]])
	}
	return n
}
