package define

import (
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Shortcut is a tight loop for ordinary values. It raises no error and sets no NULL, and reports whether
// all values were ordinary. If they were not, its results are overwritten.
type Shortcut func(out *vector.Vector, args []*vector.Vector) bool

// Or makes a kernel that leaves to a general one the batches which the shortcut gives up on. A nil Shortcut takes none.
func (shortcut Shortcut) Or(general expr.KernelMaker) expr.KernelMaker {
	if shortcut == nil {
		return general
	}
	return func(env *expr.Env, call *expr.Call) (expr.Kernel, error) {
		kernel, err := general(env, call)
		return func(out *vector.Vector, args []*vector.Vector) error {
			if shortcut(out, args) {
				return nil
			}
			return kernel(out, args)
		}, err
	}
}
