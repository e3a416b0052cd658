package vector

import "unsafe"

const hugePage = 2 << 20

// Make is make for a slice that may be large and read at random, such as a hash table.
func Make[T any](length, capacity int) []T {
	s := make([]T, length, capacity)
	var element T
	if size := uintptr(capacity) * unsafe.Sizeof(element); size >= hugePage {
		preferHugePages(unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), size))
	}
	return s
}
