package csv

// markStops is markStopsPortable in SSE2, which every amd64 processor has.
//
//go:noescape
func markStops(marks []uint64, data []byte, delimiter, special byte)
