package numeric

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestFloatShortcutsAgreeWithTheLongWay(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	roundings := []struct {
		away    rounding
		toWhole func(float64) float64
	}{{halfAway, math.RoundToEven}, {halfEven, math.RoundToEven}, {towardZero, math.Trunc}, {upward, math.Ceil}, {downward, math.Floor}}
	draw := func() float64 {
		f := float64((random.Int64()-1<<62)>>random.IntN(62)|1) / math.Pow10(random.IntN(12))
		return f * (1 + float64(random.IntN(3)-1)*0x1p-52)
	}
	for range 30_000 {
		f, places := draw(), random.IntN(12)
		r := roundings[random.IntN(len(roundings))]
		want := roundDigits(f, places, r.away)
		if got, sure := roundScaled(f, places, r.toWhole); sure && math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%v to %d places is %v, want %v", f, places, got, want)
		}
		divisor := draw()
		if got, want := floatRemainder(f, divisor), math.Mod(f, divisor); math.Float64bits(got) != math.Float64bits(want) {
			t.Fatalf("%v %% %v is %v, want %v", f, divisor, got, want)
		}
	}
}
