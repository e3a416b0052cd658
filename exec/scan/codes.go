package scan

import "github.com/deltasql/deltasql/internal/vector"

// selectByCode writes to out, which may be selection itself, the rows whose code
// passes. It does not branch on the data.
func selectByCode(out, selection []int32, v *vector.Vector, passes []int32) []int32 {
	codes, n := v.Codes, 0
	if null := int32(len(passes) - 1); v.Nulls != nil && passes[null] != 0 {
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
	out = out[:selectPortable(out, n, selection[done:], codes, passes)]
	if v.Nulls != nil {
		return withoutNulls(out, v.Nulls)
	}
	return out
}

func withoutNulls(selection []int32, nulls []bool) []int32 {
	n := 0
	for _, row := range selection {
		step := 1
		if nulls[row] {
			step = 0
		}
		selection[n] = row
		n += step
	}
	return selection[:n]
}

// selectPortable writes from out[n] on, and returns where it ended.
func selectPortable(out []int32, n int, selection, codes, passes []int32) int {
	for _, row := range selection {
		out[n] = row
		n -= int(passes[codes[row]])
	}
	return n
}
