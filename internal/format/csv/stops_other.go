//go:build !amd64

package csv

func markStops(marks []uint64, data []byte, delimiter, special byte) {
	markStopsPortable(marks, data, delimiter, special)
}
