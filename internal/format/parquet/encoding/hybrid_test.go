package encoding

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestUnpackAgreesWithItsPortableTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for width := range MaxHybridWidth + 1 {
		for range 50 {
			first, count := r.IntN(20), r.IntN(300)
			src := make([]byte, ((first+count)*width+7)/8+r.IntN(20))
			for i := range src {
				src[i] = byte(r.Uint32())
			}
			got, want := make([]int32, count), make([]int32, count)
			if unpack(got, src, first, width) != unpackPortable(want, src, first, width) || !slices.Equal(got, want) {
				t.Fatalf("%d values of %d bits from %d differ", count, width, first)
			}
		}
	}
}

func TestHybridRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for width := 1; width < MaxHybridWidth; width++ {
		var values []int32
		for range 200 {
			values = append(values, slices.Repeat([]int32{int32(r.IntN(1 << width))}, []int{1, 1, 1, 9, 40}[r.IntN(5)])...)
		}
		decoder := NewHybrid(AppendHybrid(nil, values, width), width, 1<<width)
		got := make([]int32, len(values))
		for part := range slices.Chunk(got, 1+r.IntN(100)) {
			if err := decoder.Read(part); err != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(got, values) {
			t.Fatalf("values of %d bits differ", width)
		}
	}
}

func TestHybridRefusesCodesBeyondTheDictionary(t *testing.T) {
	values := make([]int32, 500)
	values[0], values[251] = 1, 5
	decoder := NewHybrid(appendPackedRun(nil, values, 3), 3, 5)
	if decoder.Read(values) == nil {
		t.Fatal("code 5 was taken for one of 5 entries")
	}
}

func TestLegacyLevelsStartAtTheHighestBit(t *testing.T) {
	runs, rest, err := LegacyLevels([]byte{0b00000101, 0b00111001, 0b01110111, 9}, 8, 3)
	decoder := NewHybrid(runs, 3, 8)
	got := make([]int32, 8)
	if err != nil || decoder.Read(got) != nil || !slices.Equal(got, []int32{0, 1, 2, 3, 4, 5, 6, 7}) || len(rest) != 1 {
		t.Fatalf("got %v, %v", got, err)
	}
}

func TestPresenceSpreadsValuesAsItsPortableTwinDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for range 200 {
		levels := make([]int32, 1+r.IntN(500))
		oneIn := 1 + r.IntN(40)
		for i := range levels {
			levels[i] = int32(min(r.IntN(oneIn), 1))
		}
		var p Presence
		p.Reset(len(levels))
		decoder := NewHybrid(AppendHybrid(nil, levels, 1), 1, 2)
		for part := range slices.Chunk(levels, 1+r.IntN(100)) {
			if _, err := p.Read(&decoder, len(part)); err != nil {
				t.Fatal(err)
			}
		}
		room := len(levels) + 8
		dense := make([]int32, p.Values+8)
		for i := range dense {
			dense[i] = int32(i)
		}
		got := make([]int32, room)
		gotNulls := make([]bool, room)
		want := make([]int32, room)
		wantNulls := make([]bool, room)
		p.Spread(got, dense, gotNulls)
		spreadPortable(want, dense, wantNulls, p.bytes())
		var next int32
		for row, level := range levels {
			if got[row] != next || want[row] != next || gotNulls[row] != (level == 0) || wantNulls[row] != (level == 0) {
				t.Fatalf("row %d of %v is wrong", row, levels)
			}
			next += level
		}
	}
}
