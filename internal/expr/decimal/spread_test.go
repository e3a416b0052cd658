package decimal

import (
	"errors"
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/deltasql/deltasql/internal/vector"
)

func TestRootsAreRounded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x := Number{drawNumber(t).Abs(), rapid.IntRange(0, vector.MaxPrecision).Draw(t, "scale")}
		root, err := Sqrt(rapid.IntRange(0, 19).Draw(t, "limit"), x)
		if errors.Is(err, ErrTooSmall) || errors.Is(err, ErrTooLarge) {
			t.Skip(err)
		}
		want := new(big.Float).SetPrec(400).SetRat(exact(x.Digits, x.Scale))
		scaled, _ := want.Sqrt(want).Rat(nil)
		expectRounded(t, "Sqrt", scaled.Quo(scaled, exact(vector.Int128From(1), root.Scale)), root.Digits, err == nil)
	})
}

func TestVarianceAgreesWithFractions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Int64Range(-1e10, 1e10), 1, 20).Draw(t, "values")
		offset := rapid.Int64Range(-9e18, 9e18).Draw(t, "offset")
		var short, wide Spread
		mean, count := new(big.Rat), int64(len(values))
		for i, value := range values {
			mean.Add(mean, big.NewRat(value, count))
			if i%2 == 0 {
				short.AddShort(offset + value)
			} else {
				wide.Add(vector.Int128From(offset + value))
			}
		}
		short.Merge(wide)
		want := new(big.Rat)
		for _, value := range values {
			distance := new(big.Rat).Sub(big.NewRat(value, 1), mean)
			want.Add(want, distance.Mul(distance, distance))
		}
		const scale, limit = 2, 20
		got, err := short.Variance(vector.DecimalOf(vector.MaxPrecision, scale), count, limit)
		want.Quo(want, big.NewRat(count*100*100, 1))
		expectRounded(t, "Variance", want.Quo(want, exact(vector.Int128From(1), got.Scale)), got.Digits, err == nil)
	})
}
