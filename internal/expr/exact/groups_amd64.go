package exact

import (
	"golang.org/x/sys/cpu"

	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// These take 64-bit values four at a time, and say how many they did.

//go:noescape
func addAVX2(results, as, bs []int64) (done int, fits bool)

//go:noescape
func subtractAVX2(results, as, bs []int64) (done int, fits bool)

//go:noescape
func multiplyGroups(results []vector.Int128, as, bs []int64) (done int)

//go:noescape
func multiplyWideGroups(results, as []vector.Int128, bs []int64) (done int, short bool)

// sum64Groups and sumWideGroups do nothing if they meet an overflow or a row that is out of range.
//
//go:noescape
func sum64Groups(values []int64, rows []int32) (done int, total int64)

//go:noescape
func sumWideGroups(total *vector.Int128, values []vector.Int128, rows []int32) (done int)

func addGroups[T keys.Integer](results, as, bs []T) (done int, fits bool) {
	if results, ok := any(results).([]int64); ok && cpu.X86.HasAVX2 {
		return addAVX2(results, any(as).([]int64), any(bs).([]int64))
	}
	return 0, true
}

func subtractGroups[T keys.Integer](results, as, bs []T) (done int, fits bool) {
	if results, ok := any(results).([]int64); ok && cpu.X86.HasAVX2 {
		return subtractAVX2(results, any(as).([]int64), any(bs).([]int64))
	}
	return 0, true
}

func sumGroups[T keys.Integer](values []T, rows []int32) (done int, total int64) {
	if values, ok := any(values).([]int64); ok {
		return sum64Groups(values, rows)
	}
	return 0, 0
}
