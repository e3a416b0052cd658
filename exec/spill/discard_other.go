//go:build !linux

package spill

// discard leaves a range that is no longer needed to be reused.
func (*File) discard(_, _ int64) {}
