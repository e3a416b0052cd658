//go:build !amd64

package encoding

// unpackGroups leaves every value to the portable loop.
func unpackGroups([]int32, []byte, int) (done int, highest uint32) { return 0, 0 }

// spreadGroups leaves the work to the portable loop.
func spreadGroups(_, _ []int32, _ []bool, _ []byte) bool { return false }
