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
	pieces = append(pieces, "€", "😀", "\xe2\x82", "\xf0\x9f\x98", "\xed\xa0\x80", "\xc0\x80")
	for length := range 35 {
		pieces = append(pieces, strings.Repeat("я", length/2)+strings.Repeat("x", length%2))
	}
	for range 200_000 {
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
		if got := allValid(values, plain, hasLengths); got != want {
			t.Fatalf("%q is valid: %v, want %v", values, got, want)
		}
	}
}
