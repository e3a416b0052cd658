package cast

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/deltasql/deltasql/internal/expr/decimal"
	"github.com/deltasql/deltasql/internal/vector"
)

func TestFloatsRoundAsTheirDigitsDo(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	taken := 0
	for i := range 100_000 {
		precision := 1 + random.IntN(vector.MaxPrecision)
		to := vector.DecimalOf(precision, random.IntN(precision+1))
		f := (float64((random.Int64()-1<<62)>>random.IntN(63)) + float64(random.IntN(5))/4) / math.Pow10(to.Scale)
		f *= 1 + random.NormFloat64()*math.Pow10(-4-random.IntN(14))
		bitSize := 32 << (i % 2)
		n, sure := new(newFloatRounder(bitSize, to)).round(f)
		if !sure {
			continue
		}
		taken++
		if want, err := floatDigits(string(decimal.FloatText(nil, f, bitSize)), to); err != nil || want != vector.Int128From(n) {
			t.Fatalf("%v of %d bits as %s is %d, want %v, %v", f, bitSize, to, n, want, err)
		}
	}
	if taken < 10_000 {
		t.Errorf("only %d floats were rounded directly", taken)
	}
}
