//go:build !amd64

package scan

// selectGroups leaves every row to the portable loop.
func selectGroups(_, _, _, _ []int32) (done, kept int) { return 0, 0 }
