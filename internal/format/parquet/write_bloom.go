package parquet

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/deltasql/deltasql/internal/format/parquet/thrift"
	"github.com/deltasql/deltasql/internal/vector"
)

// A filter has at least this many bits for each value, with which one absent value in 200 passes it.
// Its size is a power of two, as some readers demand.
const bloomBitsPerValue = 12

// bloomWriter builds the Bloom filter of one chunk at a time.
type bloomWriter struct {
	// hashes has a slice for each page, so that none is copied, and count says how many they hold.
	hashes [][]uint64
	count  int
	blocks []bloomBlock
	// encoded is the finished filter with its header. It is empty for a chunk of nothing but NULLs.
	encoded []byte
}

type bloomBlock [len(bloomSalts)]uint32

func hasBloom(c Column) bool { return c.Bloom && c.Type.Kind != vector.Bool }

// addPlain adds values in the plain encoding of a type.
func (b *bloomWriter) addPlain(plain []byte, t *vector.Type, values int) {
	b.hashes = resize(b.hashes, len(b.hashes)+1)
	hashes := slices.Grow(b.hashes[len(b.hashes)-1][:0], values)
	stored, size := storedAs(t)
	switch stored {
	case storedInt32, storedFloat:
		size = 4
	case storedInt64, storedDouble:
		size = 8
	}
	for len(plain) > 0 {
		if stored == storedBytes {
			size = int(binary.LittleEndian.Uint32(plain))
			plain = plain[4:]
		}
		hashes = append(hashes, xxhash.Sum64(plain[:size]))
		plain = plain[size:]
	}
	b.hashes[len(b.hashes)-1] = hashes
	b.count += len(hashes)
}

func (b *bloomWriter) finish() {
	b.encoded = b.encoded[:0]
	if b.count == 0 {
		b.hashes = b.hashes[:0]
		return
	}
	b.blocks = resize(b.blocks, 1<<bits.Len(uint((b.count*bloomBitsPerValue-1)/(8*bloomBlockBytes))))
	clear(b.blocks)
	for _, hashes := range b.hashes {
		for _, hash := range hashes {
			b.blocks[bloomBlockOf(hash, len(b.blocks))].set(uint32(hash))
		}
	}
	b.count = 0
	b.hashes = b.hashes[:0]
	w := thrift.Writer{Bytes: b.encoded}
	w.StructElement(func() {
		w.Int32(1, len(b.blocks)*bloomBlockBytes)
		// Split blocks, xxHash and no compression are each the first case of a union.
		for id := 2; id <= 4; id++ {
			w.Struct(id, func() { w.Struct(1, nil) })
		}
	})
	b.encoded = slices.Grow(w.Bytes, len(b.blocks)*bloomBlockBytes)
	for i := range b.blocks {
		for _, word := range &b.blocks[i] {
			b.encoded = binary.LittleEndian.AppendUint32(b.encoded, word)
		}
	}
}

func (b *bloomBlock) set(key uint32) {
	for i, salt := range &bloomSalts {
		b[i] |= 1 << (key * salt >> 27)
	}
}
