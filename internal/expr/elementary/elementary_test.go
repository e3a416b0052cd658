package elementary

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/deltasql/deltasql/internal/expr/fixed"
)

func TestPowersAreTheNearestDoubles(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	exp := func(x *big.Int) float64 {
		nearest, _ := new(big.Rat).SetFrac(fixed.Exp(x)).Float64()
		return nearest
	}
	for range 500 {
		x := math.Exp2(40 * random.NormFloat64() * math.Pow(random.Float64(), 8))
		y := 3 * random.NormFloat64()
		logarithm := fixed.Ln(fixed.Of(x), fixed.One())
		if got, want := Ln(x), fixed.Float(logarithm); got != want {
			t.Errorf("ln(%v) is %v, want %v", x, got, want)
		}
		if got, want := Exp(50*y), exp(fixed.Of(50*y)); got != want {
			t.Errorf("exp(%v) is %v, want %v", 50*y, got, want)
		}
		logarithm.Mul(logarithm, fixed.Of(y))
		if got, want := Pow(x, y), exp(logarithm.Quo(logarithm, fixed.One())); got != want {
			t.Errorf("%v^%v is %v, want %v", x, y, got, want)
		}
	}
}

func TestLog2IsExactForPowersOfTwo(t *testing.T) {
	for twos := -1074; twos < 1024; twos++ {
		if got := Log2(math.Ldexp(1, twos)); got != float64(twos) {
			t.Errorf("log2(2^%d) is %v", twos, got)
		}
	}
}
