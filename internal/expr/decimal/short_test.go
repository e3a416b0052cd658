package decimal

import (
	"math"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/deltasql/deltasql/internal/vector"
)

func TestShortWaysAgreeWithText(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	signed := func() int64 { return random.Int64() >> random.IntN(63) * int64(2*random.IntN(2)-1) }
	for range 30_000 {
		a, scale := vector.MulInt64(signed(), signed()), random.IntN(vector.MaxPrecision+1)
		written := string(Append(nil, a, scale))
		if want, _ := strconv.ParseFloat(written, 64); ToFloat(a, scale) != want {
			t.Fatalf("%s becomes %v, want %v", written, ToFloat(a, scale), want)
		}
		if want := len(a.Abs().String()); Digits(a) != want {
			t.Fatalf("%v has %d digits, want %d", a, Digits(a), want)
		}

		to := vector.DecimalOf(vector.MaxPrecision, random.IntN(20))
		scanned, _ := Scan(written)
		want, wantErr := scanned.Value(to)
		if got, err := Parse(written, to); (err == nil) != (wantErr == nil) || err == nil && got != want {
			t.Fatalf("%s as %s is %v, %v; want %v, %v", written, to, got, err, want, wantErr)
		}

		// Few bits make ties, and the neighbours of round numbers carry.
		f := math.Ldexp(float64(signed()), -random.IntN(70))
		if random.IntN(4) == 0 {
			f = math.Pow10(random.IntN(24)-9) * (1 + float64(random.IntN(41)-20)*0x1p-53)
		}
		bitSize := 32 << random.IntN(2)
		if digits, scale, ok := FloatDigits(f, bitSize); ok {
			scanned, _ := Scan(string(FloatText(nil, f, bitSize)))
			if want, err := scanned.Value(Sized(vector.MaxPrecision-scale, scale)); err != nil || want != vector.Int128From(digits) {
				t.Fatalf("%v has the digits %d at scale %d, want %v, %v", f, digits, scale, want, err)
			}
		}
	}
}
