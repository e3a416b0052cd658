package elementary

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/deltasql/deltasql/internal/expr/fixed"
	"github.com/deltasql/deltasql/internal/vector"
)

func checkEstimate(t *testing.T, name string, e Estimate, truth *big.Int) {
	t.Helper()
	distance := new(big.Int).Add(fixed.Of(e.value.high), fixed.Of(e.value.low))
	if off := math.Abs(fixed.Float(distance.Sub(distance, truth))); off > e.doubt/4 {
		t.Fatalf("%s is off by %g, too near its bound of %g", name, off, e.doubt)
	}
	nearest, sure := e.Round()
	want, _ := new(big.Int).SetString(new(big.Rat).SetFrac(truth, fixed.One()).FloatString(0), 10)
	if sure && nearest.Big().Cmp(want) != 0 {
		t.Fatalf("%s rounds to %v, want %v", name, nearest.Big(), want)
	}
}

func TestEstimatesKeepWithinTheirBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		digits := vector.MulInt64(1+random.Int64N(1<<random.IntN(63)), 1+random.Int64N(1<<random.IntN(63)))
		unit := vector.Pow10(random.IntN(39))
		x := EstimateOf(digits).Over(EstimateOf(unit))
		checkEstimate(t, "a ratio", x, fixed.Ratio(digits.Big(), unit.Big()))

		places := vector.Pow10(random.IntN(25))
		logarithm := fixed.Ln(digits.Big(), unit.Big())
		checkEstimate(t, "ln", x.Ln().Times(EstimateOf(places)), logarithm.Mul(logarithm, places.Big()))

		root := fixed.Ratio(digits.Big(), unit.Big())
		checkEstimate(t, "a root", x.Sqrt(), root.Sqrt(root.Mul(root, fixed.One())))

		exponent := vector.Int128From(random.Int64N(160e15) - 80e15)
		power := EstimateOf(exponent).Over(EstimateOf(vector.Pow10(15))).Exp()
		checkEstimate(t, "exp", power, fixed.Ratio(fixed.Exp(fixed.Ratio(exponent.Big(), vector.Pow10(15).Big()))))
	}
}

func TestEstimatesLeaveTiesOpen(t *testing.T) {
	four := EstimateOf(vector.Int128From(4))
	if _, sure := EstimateOf(vector.Int128From(10)).Over(four).Round(); sure {
		t.Error("2.5 is rounded")
	}
	if nearest, sure := EstimateOf(vector.Int128From(-11)).Over(four).Round(); !sure || nearest != vector.Int128From(-3) {
		t.Errorf("-2.75 rounds to %v, %v", nearest, sure)
	}
}
