//go:build !amd64

package exact

import (
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// These leave every value to the portable loops.

func addGroups[T keys.Integer](_, _, _ []T) (done int, fits bool)      { return 0, true }
func subtractGroups[T keys.Integer](_, _, _ []T) (done int, fits bool) { return 0, true }

func multiplyGroups(_ []vector.Int128, _, _ []int64) (done int)                 { return 0 }
func multiplyWideGroups(_, _ []vector.Int128, _ []int64) (done int, short bool) { return 0, true }

func sumGroups[T keys.Integer]([]T, []int32) (done int, total int64)    { return 0, 0 }
func sumWideGroups(*vector.Int128, []vector.Int128, []int32) (done int) { return 0 }
