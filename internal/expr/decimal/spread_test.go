package decimal

import (
	"errors"
	"math/big"
	"testing"

	"github.com/holiman/uint256"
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
		if err != nil {
			t.Fatal(err)
		}
		// Squaring is exact, where a binary root would fall on either side of a decimal half.
		digits := exact(root.Digits, 0)
		half := big.NewRat(1, 2)
		low := new(big.Rat).Sub(digits, half)
		high := new(big.Rat).Add(digits, half)
		unit := exact(vector.Int128From(1), root.Scale)
		square := new(big.Rat).Quo(exact(x.Digits, x.Scale), new(big.Rat).Mul(unit, unit))
		if low.Sign() > 0 && square.Cmp(low.Mul(low, low)) < 0 || square.Cmp(high.Mul(high, high)) >= 0 {
			t.Fatalf("Sqrt gives %v at scale %d", root.Digits, root.Scale)
		}
	})
}

func TestRootOnAHalfIsRoundedUp(t *testing.T) {
	root, err := Sqrt(3, Number{vector.Int128From(25), 8})
	if want := (Number{vector.Int128From(1), 3}); root != want || err != nil {
		t.Fatalf("Sqrt gives %v, %v; want %v", root, err, want)
	}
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

func TestFloorRootChangesAtSquares(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		root := uint256.Int{max(rapid.Uint64().Draw(t, "bits")>>rapid.IntRange(0, 62).Draw(t, "shift"), 2)}
		var square, before uint256.Int
		square.Mul(&root, &root)
		before.SubUint64(&square, 1)
		if at, below := floorRoot(&square), floorRoot(&before); at != root || below != (uint256.Int{root[0] - 1}) {
			t.Fatalf("the roots around the square of %v are %v and %v", root, below, at)
		}
	})
}
