package text

import (
	"encoding/hex"
	"strings"
	"testing"
)

func TestHexDigitsOfEveryByteAtEveryPlace(t *testing.T) {
	all := make([]byte, 300)
	for i := range all {
		all[i] = byte(i * 37)
	}
	for from := range 256 {
		for length := range 18 {
			src := all[from : from+length]
			want := hex.EncodeToString(src)
			upper := make([]byte, 2*length)
			UpperCase.PutHex(upper, src)
			if got := string(AppendHex([]byte("x"), src)); got != "x"+want || string(upper) != strings.ToUpper(want) {
				t.Fatalf("%s is written %s and %s", want, got, upper)
			}
		}
		digits := hex.EncodeToString(all[from : from+16])
		want := strings.Join([]string{"x" + digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]}, "-")
		if got := string(AppendUUID([]byte("x"), (*[16]byte)(all[from:]))); got != want {
			t.Fatalf("%s is written %s", want, got)
		}
	}
}
