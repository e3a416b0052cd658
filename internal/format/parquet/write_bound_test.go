package parquet

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/deltasql/deltasql/internal/vector"
)

func TestBoundsOfLongValuesHoldThem(t *testing.T) {
	for _, piece := range []string{"a", "\x7f", "語", "\ud7ff", "\ufffd", "\U0010ffff", "é\U0010ffff", "\x80", "\xf3\xff", "\xff"} {
		value := strings.Repeat(piece, 3000) + "\U0010ffff"
		e := noExtremes(vector.BinaryType)
		e.include(vector.Of(vector.BinaryType, []string{value}))
		low, high := lowerBound(e.Min).Text, upperBound(e.Max).Text
		if low > value || high < value || utf8.ValidString(value) && !utf8.ValidString(low+high) {
			t.Errorf("%q: got %.9q and %.9q", piece, low, high)
		}
		if piece[0] < 0xF4 && !strings.ContainsRune(piece, utf8.MaxRune) && (len(e.Max.Text) > keptBytes || len(high) > maxBoundBytes+utf8.UTFMax) {
			t.Errorf("%q: %d bytes are kept for a bound of %d", piece, len(e.Max.Text), len(high))
		}
	}
}
