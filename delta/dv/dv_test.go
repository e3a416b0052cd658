package dv

import (
	"bytes"
	"slices"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
)

func TestZ85MatchesItsSpecification(t *testing.T) {
	data := []byte{0x86, 0x4F, 0xD2, 0x6F, 0xB5, 0x59, 0xF7, 0x5B}
	if decoded, err := DecodeZ85("HelloWorld"); EncodeZ85(data) != "HelloWorld" || err != nil || !bytes.Equal(decoded, data) {
		t.Fatal(EncodeZ85(data), decoded, err)
	}
	for _, text := range []string{"Hell", "Hell~", "#####"} {
		if _, err := DecodeZ85(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzDecode(f *testing.F) {
	dense := roaring64.BitmapOf(1 << 40)
	dense.AddRange(7, 70_000)
	for _, rows := range []*roaring64.Bitmap{roaring64.New(), roaring64.BitmapOf(3, 4, 7, 11, 18, 29), dense} {
		payload, err := Encode(rows)
		if decoded, decodeErr := Decode(payload); err != nil || decodeErr != nil || !decoded.Equals(rows) {
			f.Fatal(err, decodeErr)
		}
		f.Add(payload)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		rows, err := Decode(payload)
		if err != nil || rows.GetCardinality() > 1<<20 {
			return
		}
		if positions := rows.ToArray(); !slices.IsSorted(positions) || uint64(len(positions)) != rows.GetCardinality() {
			t.Fatalf("inconsistent bitmap %v", rows)
		}
		again, err := Encode(rows)
		if err != nil {
			t.Fatal(err)
		}
		if unframed, err := Unframe(AppendFrame(nil, again)); err != nil || !bytes.Equal(unframed, again) {
			t.Fatal(err)
		}
	})
}
