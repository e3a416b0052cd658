package parquet

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"

	"github.com/deltasql/deltasql/internal/format/parquet/thrift"
	"github.com/deltasql/deltasql/internal/vector"
)

// A split-block Bloom filter sets one bit in each of a block's eight words.
const bloomBlockBytes = 32

var bloomSalts = [8]uint32{0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31}

// MayContain is false if the field's loaded Bloom filter rules out every one of the values.
func (g *RowGroup) MayContain(path []int, values []vector.Value) bool {
	chunk := g.leafChunk(path)
	if chunk == nil || chunk.bloom.length == 0 {
		return true
	}
	blocks := parseBloom(g.blooms.of(chunk.bloom))
	leaf := g.projection.resolve(path).node
	for _, value := range values {
		if plain, ok := leaf.storedBytes(value); !ok || blocks == nil || bloomContains(blocks, xxhash.Sum64(plain)) {
			return true
		}
	}
	return false
}

// parseBloom returns the blocks of a filter, or nil if it is of a kind that is not known.
func parseBloom(data []byte) []byte {
	r := thrift.Reader{Rest: data}
	size := 0
	known := true
	for id, kind := range r.Fields() {
		if kind != thrift.Struct {
			readCount(&r, id, kind, &size)
			continue
		}
		// The algorithm, hash and compression are unions, whose first cases are the only ones defined.
		for choice, kind := range r.Fields() {
			known = known && choice == 1
			r.Skip(kind)
		}
	}
	if r.Err != nil || !known || size == 0 || size%bloomBlockBytes != 0 || size > len(r.Rest) {
		return nil
	}
	return r.Rest[:size]
}

func bloomContains(blocks []byte, hash uint64) bool {
	block := blocks[(hash>>32*uint64(len(blocks)/bloomBlockBytes))>>32*bloomBlockBytes:]
	for i, salt := range bloomSalts {
		if binary.LittleEndian.Uint32(block[4*i:])>>(uint32(hash)*salt>>27)&1 == 0 {
			return false
		}
	}
	return true
}

// storedBytes gives the only bytes that a value can be stored as, if there is just one such form.
func (n *node) storedBytes(v vector.Value) ([]byte, bool) {
	natural, _, err := n.interpret()
	if err != nil || v.Null || n.julian {
		return nil, false
	}
	sameUnit := natural.IsInteger() && v.Type.IsInteger() || natural.Kind == v.Type.Kind && natural.Scale == v.Type.Scale
	switch {
	case n.stored >= storedBytes && isBytesOrText(natural) && natural.Kind != vector.UUID:
		return []byte(v.Text), n.comparesAsStored(v.Type)
	case !sameUnit || n.perSecond != 0 && n.perSecond != 1e6:
		return nil, false
	case n.stored == storedInt32 || n.stored == storedInt64:
		return binary.LittleEndian.AppendUint64(nil, uint64(v.Int)|v.Decimal.Lo)[:n.plainSize()], true
	case n.stored == storedFixed && natural.Kind == vector.Decimal && n.size <= 16:
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, uint64(v.Decimal.Hi)), v.Decimal.Lo)[16-n.size:], true
	case natural.Kind == vector.UUID, (n.stored == storedFloat || n.stored == storedDouble) && (v.Float < 0 || v.Float > 0):
		return []byte(encodeBound(v)), true
	}
	return nil, false
}

// comparesAsStored is false where bytes spell values that have other spellings too,
// and another order: times of day kept as text, and JSON.
func (n *node) comparesAsStored(t *vector.Type) bool {
	return n.stored < storedBytes || t.Kind != vector.Time && t.Kind != vector.JSON
}
