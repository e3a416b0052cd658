package parquet

import (
	"encoding/binary"
	"math/bits"

	"github.com/cespare/xxhash/v2"

	"github.com/deltasql/deltasql/internal/format/parquet/thrift"
	"github.com/deltasql/deltasql/internal/vector"
)

// A filter has at least this many bits for each value, with which one absent value in 200 passes it.
// Its size is a power of two, as some readers demand.
const bloomBitsPerValue = 12

// bloomWriter builds the Bloom filter of one chunk at a time.
type bloomWriter struct {
	hashes []uint64
	blocks []bloomBlock
	// encoded is the finished filter with its header. It is empty for a chunk of nothing but NULLs.
	encoded []byte
}

type bloomBlock [len(bloomSalts)]uint32

func hasBloom(c Column) bool { return c.Bloom && c.Type.Kind != vector.Bool }

// addPlain adds values in the plain encoding of a type.
func (b *bloomWriter) addPlain(plain []byte, t *vector.Type) {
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
		b.hashes = append(b.hashes, xxhash.Sum64(plain[:size]))
		plain = plain[size:]
	}
}

func (b *bloomWriter) finish() {
	b.encoded = b.encoded[:0]
	if len(b.hashes) == 0 {
		return
	}
	b.blocks = resize(b.blocks, 1<<bits.Len(uint((len(b.hashes)*bloomBitsPerValue-1)/(8*bloomBlockBytes))))
	clear(b.blocks)
	for _, hash := range b.hashes {
		b.blocks[bloomBlockOf(hash, len(b.blocks))].set(uint32(hash))
	}
	b.hashes = b.hashes[:0]
	w := thrift.Writer{Bytes: b.encoded}
	w.StructElement(func() {
		w.Int32(1, len(b.blocks)*bloomBlockBytes)
		// Split blocks, xxHash and no compression are each the first case of a union.
		for id := 2; id <= 4; id++ {
			w.Struct(id, func() { w.Struct(1, nil) })
		}
	})
	b.encoded = w.Bytes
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
