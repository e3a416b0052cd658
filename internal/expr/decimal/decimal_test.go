package decimal

import (
	"math/big"
	"testing"

	"pgregory.net/rapid"

	"github.com/deltasql/deltasql/internal/vector"
)

func drawNumber(t *rapid.T) vector.Int128 {
	n, _ := new(big.Int).SetString(rapid.StringMatching(`-?([0-9]{1,38}|9{38}|50*)`).Draw(t, "digits"), 10)
	a, _ := vector.Int128FromBig(n.Rem(n, vector.Pow10(vector.MaxPrecision).Big()))
	return a
}

func exact(a vector.Int128, scale int) *big.Rat {
	return new(big.Rat).SetFrac(a.Big(), vector.Pow10(scale).Big())
}

// expectRounded relies on big.Rat rounding half away from zero too.
func expectRounded(t *rapid.T, operation string, want *big.Rat, got vector.Int128, ok bool) {
	rounded, _ := new(big.Int).SetString(want.FloatString(0), 10)
	fits := rounded.CmpAbs(vector.Pow10(vector.MaxPrecision).Big()) < 0
	if ok != fits || ok && got.Big().Cmp(rounded) != 0 {
		t.Fatalf("%s gives %v, %v; want %v", operation, got, ok, rounded)
	}
}

func TestArithmeticAgreesWithFractions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := drawNumber(t)
		b := drawNumber(t)
		scale := rapid.IntRange(0, vector.MaxPrecision).Draw(t, "scale")
		product, ok := Multiply(a, b, scale)
		expectRounded(t, "Multiply", new(big.Rat).Mul(exact(a, scale), exact(b, 0)), product, ok)
		rescaled, ok := Rescale(a, scale, 0)
		expectRounded(t, "Rescale", exact(a, scale), rescaled, ok)
		if b.Sign() != 0 {
			quotient, ok := Divide(a, b, scale)
			expectRounded(t, "Divide", new(big.Rat).Quo(exact(a, 0), exact(b, scale)), quotient, ok)
		}
		if want, _ := exact(a, scale).Float64(); ToFloat(a, scale) != want {
			t.Fatalf("ToFloat gives %v, want %v", ToFloat(a, scale), want)
		}
	})
}

func TestTextIsReadBackAndRounded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a := drawNumber(t)
		scale := rapid.IntRange(0, vector.MaxPrecision).Draw(t, "scale")
		written := string(Append(nil, a, scale))
		if back, err := Parse(written, vector.DecimalOf(vector.MaxPrecision, scale)); err != nil || back != a {
			t.Fatalf("%s is read as %v, %v", written, back, err)
		}
		whole, err := Parse(written, vector.DecimalOf(vector.MaxPrecision, 0))
		expectRounded(t, "Parse", exact(a, scale), whole, err == nil)
	})
}
