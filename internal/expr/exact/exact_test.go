package exact

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/internal/vector"
)

// draw gives small numbers with a rare extreme, so that some lists overflow and some do not.
func draw(random *rand.Rand, n int) []int64 {
	extremes := []int64{math.MinInt64, math.MinInt64 + 1, math.MaxInt64, math.MaxInt64 - 1, 1 << 62, -1 << 62, random.Int64()}
	values := make([]int64, n)
	for i := range values {
		values[i] = random.Int64N(7) - 3
		if random.IntN(8) == 0 {
			values[i] = extremes[random.IntN(len(extremes))]
		}
	}
	return values
}

func TestTwinsAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		n := random.IntN(19)
		as := draw(random, n)
		bs := draw(random, n)
		got := make([]int64, n)
		want := make([]int64, n)
		if Add(got, as, bs) != add(want, as, bs) || !slices.Equal(got, want) {
			t.Fatalf("%v + %v = %v, or its verdict is wrong", as, bs, got)
		}
		if Subtract(got, as, bs) != subtract(want, as, bs) || !slices.Equal(got, want) {
			t.Fatalf("%v - %v = %v, or its verdict is wrong", as, bs, got)
		}

		wide := make([]vector.Int128, n)
		gotWide := make([]vector.Int128, n)
		wantWide := make([]vector.Int128, n)
		Multiply(gotWide, as, bs)
		multiply(wide, as, bs)
		if !slices.Equal(gotWide, wide) {
			t.Fatalf("%v * %v = %v", as, bs, gotWide)
		}
		if MultiplyWide(gotWide, wide, bs) != multiplyWide(wantWide, wide, bs) || !slices.Equal(gotWide, wantWide) {
			t.Fatalf("%v * %v = %v, or its verdict is wrong", wide, bs, gotWide)
		}

		rows := make([]int32, n)
		for i := range rows {
			rows[i] = random.Int32N(int32(n))
			wide[i] = vector.Int128{Lo: uint64(as[i]), Hi: bs[i]}
		}
		if total := Sum(as, rows); total != sum(as, rows) {
			t.Fatalf("rows %v of %v add up to %v", rows, as, total)
		}
		start := vector.Int128From(random.Int64() - 1<<62)
		total, fits := SumWide(start, wide, rows)
		if wantTotal, wantFits := sumWide(start, wide, rows); total != wantTotal || fits != wantFits {
			t.Fatalf("rows %v of %v add up to %v, %v", rows, wide, total, fits)
		}
	}
}

func TestSumsPassTheWidthOfTheirValues(t *testing.T) {
	for _, value := range []int64{math.MaxInt64, math.MinInt64} {
		if got := Sum([]int64{value}, make([]int32, 9)); got != vector.MulInt64(value, 9) {
			t.Errorf("nine of %d add up to %v", value, got)
		}
	}
}
