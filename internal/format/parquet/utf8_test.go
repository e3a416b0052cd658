package parquet

import (
	"encoding/binary"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestEachValueIsCheckedAsUTF8ByItself(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"", "a", "é", "twelve bytes", "\xc3", "\xa9", strings.Repeat("x", 0xa9), strings.Repeat("x", 0xc3)}
	for range 20_000 {
		hasLengths := random.IntN(2) == 0
		want := true
		var values []string
		var plain []byte
		for range random.IntN(4) {
			s := pieces[random.IntN(len(pieces))] + pieces[random.IntN(len(pieces))]
			if hasLengths {
				plain = binary.LittleEndian.AppendUint32(plain, uint32(len(s)))
			}
			plain = append(plain, s...)
			values = append(values, s)
			want = want && utf8.ValidString(s)
		}
		if got := allValid(values, plain); got != want {
			t.Fatalf("%q is valid: %v, want %v", values, got, want)
		}
	}
}
