package textual

import (
	"math/rand/v2"
	"testing"
)

func TestCharactersAreCountedAsByRunes(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	for range 5000 {
		runes := make([]rune, random.IntN(30))
		for i := range runes {
			runes[i] = []rune("abcdefghij é€😀")[random.IntN(14)]
		}
		s, n := string(runes), random.IntN(34)-2
		kept := min(max(n, 0), len(runes))
		if got := characterCount(s); got != len(runes) {
			t.Fatalf("%q has %d characters", s, got)
		}
		if got := s[:characterOffset(s, int64(n))]; got != string(runes[:kept]) {
			t.Fatalf("the first %d of %q are %q", n, s, got)
		}
		if got := s[offsetFromEnd(s, int64(n)):]; got != string(runes[len(runes)-kept:]) {
			t.Fatalf("the last %d of %q are %q", n, s, got)
		}
	}
}
