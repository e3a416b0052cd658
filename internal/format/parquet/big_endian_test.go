package parquet

import (
	"math/big"
	"testing"

	"github.com/deltasql/deltasql/internal/vector"
)

func TestBigEndianDecimalsOfEveryLength(t *testing.T) {
	for length := 1; length <= 16; length++ {
		for _, first := range []byte{0, 0x12, 0x7f, 0x81, 0xff} {
			stored := append([]byte{first}, "\x80bcdefg\xffijklmno"[:length-1]...)
			want := new(big.Int).SetBytes(stored)
			if first >= 0x80 {
				want.Sub(want, new(big.Int).Lsh(big.NewInt(1), uint(8*length)))
			}
			if got, ok := parseBigEndian(vector.Borrow(stored)); !ok || got.Big().Cmp(want) != 0 {
				t.Errorf("%x is read as %v, %v; want %v", stored, got, ok, want)
			}
		}
	}
}
