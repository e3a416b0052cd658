package spill

import (
	"math"
	"slices"
	"testing"
)

func TestIntegersComeBackAtEveryWidth(t *testing.T) {
	checkWidths[int32](t, math.MinInt32, math.MaxInt32, map[uint64]int{0: 1, 255: 1, 256: 2, 65535: 2, 65536: 4, math.MaxUint32: 4})
	checkWidths[int64](t, math.MinInt64, math.MaxInt64, map[uint64]int{255: 1, 256: 2, 65536: 4, math.MaxUint32: 4, 1 << 32: 8, math.MaxUint64: 8})
}

func checkWidths[T wideInteger](t *testing.T, least, greatest T, widths map[uint64]int) {
	t.Helper()
	for span, width := range widths {
		for _, low := range []T{least, -T(span/2) - 1, greatest - T(span)} {
			values := slices.Repeat([]T{low + T(span), low, low + T(span/2)}, 7)
			data := append(appendIntegers([]byte{0}, values)[1:], "rest"...)
			got := make([]T, len(values))
			if rest := readIntegers(got, data); int(data[0]) != width || !slices.Equal(got, values) || string(rest) != "rest" {
				t.Errorf("%d values from %d came back from width %d as %v, before %q", span, low, data[0], got[:3], rest)
			}
		}
	}
}
