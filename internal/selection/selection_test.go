package selection

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// agree narrows a random selection of n rows in place, and compares with a plain filter.
func agree(t *testing.T, r *rand.Rand, name string, n int, narrow func(rows []int32) []int32, passes func(row int32) bool) {
	t.Helper()
	gaps := r.IntN(3)
	var rows, want []int32
	for row := range int32(n) {
		if r.IntN(3) < gaps {
			continue
		}
		rows = append(rows, row)
		if passes(row) {
			want = append(want, row)
		}
	}
	if got := narrow(rows); !slices.Equal(got, want) {
		t.Fatalf("%s: got %v, want %v", name, got, want)
	}
}

func column[T Integer | bool](n int, next func() T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = next()
	}
	return values
}

func TestCodesAndFlags(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		n := r.IntN(100)
		passes := column(1+r.IntN(50), func() int32 { return -r.Int32N(2) })
		codes := column(n, func() int32 { return r.Int32N(int32(len(passes))) })
		agree(t, r, "codes", n,
			func(rows []int32) []int32 { return ByCode(rows, rows, codes, passes) },
			func(row int32) bool { return passes[codes[row]] != 0 })

		flags := column(n, func() bool { return r.IntN(2) == 0 })
		wanted := r.IntN(2) == 0
		agree(t, r, "flags", n,
			func(rows []int32) []int32 { return ByFlag(rows, rows, flags, wanted) },
			func(row int32) bool { return flags[row] == wanted })
	}
}

func TestIntegers(t *testing.T) {
	checkIntegers[int16](t)
	checkIntegers[int32](t)
	checkIntegers[int64](t)
}

func checkIntegers[T Integer](t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	edges := []int64{0, 0, math.MinInt32, math.MinInt64}
	nearEdge := func() int64 { return edges[r.IntN(len(edges))] + r.Int64N(200) - 100 }
	for range 500 {
		n := r.IntN(100)
		xs := column(n, func() T { return T(nearEdge()) })
		ys := column(n, func() T { return T(nearEdge()) })
		low, width := nearEdge(), uint64(nearEdge())
		agree(t, r, "span", n,
			func(rows []int32) []int32 { return InSpan(rows, rows, xs, low, width) },
			func(row int32) bool { return uint64(int64(xs[row])-low) <= width })

		wanted := r.IntN(2) == 0
		agree(t, r, "less", n,
			func(rows []int32) []int32 { return Less(rows, rows, xs, ys, wanted) },
			func(row int32) bool { return xs[row] < ys[row] == wanted })

		set := Bitmap{Low: low, Size: 1 + r.Uint64N(130)}
		set.Words = make([]uint64, set.Size/64+1)
		members := map[int64]bool{}
		for range 60 {
			bit := r.Uint64N(set.Size)
			set.Words[bit/64] |= 1 << (bit % 64)
			members[low+int64(bit)] = true
		}
		agree(t, r, "bitmap", n,
			func(rows []int32) []int32 { return InBitmap(rows, rows, xs, set) },
			func(row int32) bool { return members[int64(xs[row])] })
	}
}
