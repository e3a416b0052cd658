package codec

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/snappy"
)

// sample mixes what pages are made of: numbers, noise, and repeats of every period.
func sample(r *rand.Rand, size int) []byte {
	var data []byte
	for len(data) < size {
		kind := r.IntN(3)
		period := 1 + r.IntN(min(len(data), 1<<r.IntN(18))+1)
		for range r.IntN(200) {
			switch {
			case kind == 0:
				data = binary.LittleEndian.AppendUint64(data, r.Uint64N(1e7))
			case kind == 1 || period > len(data):
				data = append(data, byte(r.Uint32()))
			default:
				data = append(data, data[len(data)-period])
			}
		}
	}
	return data[:size]
}

func TestCodecsRoundTrip(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var c Compressor
	var d Decompressor
	for _, id := range []ID{Uncompressed, Snappy, Gzip, Brotli, Zstd, LZ4Raw} {
		for _, size := range []int{1, 65, 67, 300, 200_000} {
			data := sample(r, size)
			got := make([]byte, size)
			packed, err := c.Compress(id, data)
			if err != nil || d.Decompress(id, got, packed) != nil || !bytes.Equal(got, data) {
				t.Errorf("codec %d loses %d bytes: %v", id, size, err)
			}
			if d.Decompress(id, make([]byte, size+1), packed) == nil {
				t.Errorf("codec %d takes %d bytes for one more", id, size)
			}
		}
	}
}

func TestNoiseIsVerbatim(t *testing.T) {
	for _, size := range []int{100, 256, 257, 65536} {
		noise := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
		if got := Verbatim(Snappy, s2.EncodeSnappy(nil, noise), size); !bytes.Equal(got, noise) {
			t.Errorf("%d bytes of noise are not found as they lie", size)
		}
	}
}

// checkAgainstLibrary also checks that nothing is written beyond the output.
func checkAgainstLibrary(t *testing.T, packed []byte) {
	t.Helper()
	size, err := s2.DecodedLen(packed)
	if err != nil || size > 1<<20 {
		return
	}
	guard := bytes.Repeat([]byte{0xAA}, 128)
	got := append(make([]byte, size), guard...)
	want, wantErr := snappy.DecodeStrict(nil, packed)
	if err := decodeSnappy(got[:size], packed); wantErr == nil && (err != nil || !bytes.Equal(got[:size], want)) || !bytes.Equal(got[size:], guard) {
		t.Fatalf("the decoders disagree on %x: %v", packed, err)
	} else if _, lenientErr := s2.Decode(nil, packed); err == nil && lenientErr != nil {
		t.Fatalf("%x is taken for valid", packed)
	}
	if data := Verbatim(Snappy, packed, size); data != nil && (wantErr != nil || !bytes.Equal(data, want)) {
		t.Fatalf("%x is taken for verbatim", packed)
	}
}

func TestSnappyAgreesWithTheLibrary(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for range 2000 {
		packed := snappy.Encode(nil, sample(r, r.IntN(6000)))
		checkAgainstLibrary(t, packed)
		packed[r.IntN(len(packed))] = byte(r.Uint32())
		checkAgainstLibrary(t, packed)
	}
}

func FuzzSnappy(f *testing.F) {
	f.Add(snappy.Encode(nil, sample(rand.New(rand.NewPCG(3, 3)), 1000)))
	f.Fuzz(checkAgainstLibrary)
}
