package textual

import (
	"strings"

	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/expr/define"
)

// longCutset is the length from which searching the characters to remove, for each one of the text, takes long.
const longCutset = 256

// trimming adapts strings.Trim or one of its kin, so that a cancel can end it.
func trimming(trim func(s, cutset string) string, left, right bool) expr.KernelMaker {
	return define.Of2(func(r *define.Row, s, cutset string) string {
		if len(cutset) < longCutset {
			return trim(s, cutset)
		}
		removes := func(c rune) bool { return r.Worked(len(cutset)) && strings.ContainsRune(cutset, c) }
		if left {
			s = strings.TrimLeftFunc(s, removes)
		}
		if right {
			s = strings.TrimRightFunc(s, removes)
		}
		return s
	})
}
