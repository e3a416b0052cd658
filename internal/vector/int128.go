package vector

import (
	"cmp"
	"math/big"
	"math/bits"
)

// Int128 is a two's-complement integer in Arrow's little-endian layout.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Int128From widens n.
func Int128From(n int64) Int128 { return Int128{uint64(n), n >> 63} }

// Int128FromBig narrows n, and reports whether its magnitude fits in 127 bits.
func Int128FromBig(n *big.Int) (Int128, bool) {
	if n.BitLen() > 127 {
		return Int128{}, false
	}
	magnitude := new(big.Int).Abs(n)
	lo := new(big.Int).And(magnitude, new(big.Int).SetUint64(1<<64-1)).Uint64()
	result := Int128{lo, magnitude.Rsh(magnitude, 64).Int64()}
	if n.Sign() < 0 {
		result = result.Neg()
	}
	return result, true
}

// MulInt64 is the exact product.
func MulInt64(a, b int64) Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return Int128{lo, int64(hi) - (a>>63)&b - (b>>63)&a}
}

var powersOfTen = func() (powers [MaxPrecision + 1]Int128) {
	powers[0] = Int128From(1)
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].Mul(Int128From(10))
	}
	return powers
}()

// Pow10 returns 10^n, for n up to MaxPrecision.
func Pow10(n int) Int128 { return powersOfTen[n] }

// IsInt64 reports whether int64(a.Lo) is the whole value.
func (a Int128) IsInt64() bool { return a.Hi == int64(a.Lo)>>63 }

// FitsPrecision reports whether a has at most that many digits.
func (a Int128) FitsPrecision(digits int) bool {
	magnitude := a.Abs()
	return magnitude.Hi >= 0 && magnitude.Less(powersOfTen[digits])
}

// Add wraps on overflow.
func (a Int128) Add(b Int128) Int128 {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi, _ := bits.Add64(uint64(a.Hi), uint64(b.Hi), carry)
	return Int128{lo, int64(hi)}
}

// Sub wraps on overflow.
func (a Int128) Sub(b Int128) Int128 {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	hi, _ := bits.Sub64(uint64(a.Hi), uint64(b.Hi), borrow)
	return Int128{lo, int64(hi)}
}

// Mul returns the product, and whether its magnitude fits in 127 bits.
func (a Int128) Mul(b Int128) (Int128, bool) {
	if a.IsInt64() && b.IsInt64() {
		return MulInt64(int64(a.Lo), int64(b.Lo)), true
	}
	wide, narrow := a.Abs(), b.Abs()
	if narrow.Hi != 0 {
		wide, narrow = narrow, wide
	}
	carried, lo := bits.Mul64(wide.Lo, narrow.Lo)
	top, middle := bits.Mul64(uint64(wide.Hi), narrow.Lo)
	hi, carry := bits.Add64(carried, middle, 0)
	product := Int128{lo, int64(hi)}
	fits := narrow.Hi == 0 && top == 0 && carry == 0 && product.Hi >= 0
	if (a.Hi < 0) != (b.Hi < 0) {
		product = product.Neg()
	}
	return product, fits
}

// Neg returns -a.
func (a Int128) Neg() Int128 { return Int128{}.Sub(a) }

// Abs returns the magnitude.
func (a Int128) Abs() Int128 {
	if a.Hi < 0 {
		return a.Neg()
	}
	return a
}

// Sign is -1, 0 or 1.
func (a Int128) Sign() int { return a.Compare(Int128{}) }

// Less reports whether a < b.
func (a Int128) Less(b Int128) bool { return a.Hi < b.Hi || a.Hi == b.Hi && a.Lo < b.Lo }

// Compare is -1, 0 or 1.
func (a Int128) Compare(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Big converts a exactly.
func (a Int128) Big() *big.Int {
	n := big.NewInt(a.Hi)
	return n.Add(n.Lsh(n, 64), new(big.Int).SetUint64(a.Lo))
}

func (a Int128) String() string { return a.Big().String() }
