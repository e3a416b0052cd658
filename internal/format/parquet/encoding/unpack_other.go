//go:build !amd64

package encoding

// unpackGroups leaves every value to the portable loop.
func unpackGroups([]int32, []byte, int) (done int, highest uint32) { return 0, 0 }
