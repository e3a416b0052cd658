//go:build !amd64

package selection

// These leave every row to the portable loops.

func groupsByCode(_, _, _, _ []int32) (done, kept int)                                { return 0, 0 }
func groupsByFlag(_, _ []int32, _ []bool, _ bool) (done, kept int)                    { return 0, 0 }
func groupsInSpan[T Integer](_, _ []int32, _ []T, _ int64, _ uint64) (done, kept int) { return 0, 0 }
func groupsLess[T Integer](_, _ []int32, _, _ []T, _ bool) (done, kept int)           { return 0, 0 }
func groupsInBitmap[T Integer](_, _ []int32, _ []T, _ Bitmap) (done, kept int)        { return 0, 0 }
