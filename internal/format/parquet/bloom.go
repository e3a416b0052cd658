package parquet

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/deltasql/deltasql/internal/format/parquet/thrift"
	"github.com/deltasql/deltasql/internal/vector"
)

// A split-block Bloom filter sets one bit in each of a block's eight words.
const bloomBlockBytes = 32

var bloomSalts = [8]uint32{0x47b6137b, 0x44974d91, 0x8824ad5b, 0xa2b7289d, 0x705495c7, 0x2df1424b, 0x9efc4947, 0x5c6bfb31}

const (
	// wholeBloom is the size up to which a filter is fetched whole, together with the page indexes.
	wholeBloom = 33 << 10
	// Of a larger one, the header is fetched, and then the pieces that hold the blocks which are asked.
	bloomHeaderBytes = 64
	bloomPieceBytes  = 4 << 10
)

// MayContain is false if the field's Bloom filter rules out every one of the values. LoadIndexes must have been told of the field.
func (g *RowGroup) MayContain(ctx context.Context, path []int, values []vector.Value) (bool, error) {
	chunk := g.leafChunk(path)
	if chunk == nil || chunk.bloom.length == 0 {
		return true, nil
	}
	leaf := g.projection.resolve(path).node
	hashes := make([]uint64, len(values))
	for i, value := range values {
		plain, ok := leaf.storedBytes(value)
		if !ok {
			return true, nil
		}
		hashes[i] = xxhash.Sum64(plain)
	}
	blocks, fetched, err := g.loadBlocks(ctx, chunk.bloom, hashes)
	if err != nil || blocks.length == 0 {
		return true, g.projection.file.object.blame(err)
	}
	return slices.ContainsFunc(hashes, func(hash uint64) bool {
		return blockContains(fetched.from(blocks.offset+blockOffset(hash, blocks)), uint32(hash))
	}), nil
}

// loadBlocks returns where a filter's blocks lie, and at least those of the hashes.
func (g *RowGroup) loadBlocks(ctx context.Context, filter span, hashes []uint64) (blocks span, fetched segments, err error) {
	if filter.length <= wholeBloom {
		return parseBloom(g.blooms.of(filter), filter), g.blooms, nil
	}
	header := span{filter.offset, bloomHeaderBytes}
	if fetched, err = g.fetchBlooms(ctx, []span{header}); err != nil {
		return span{}, nil, err
	}
	blocks = parseBloom(fetched.of(header), filter)
	pieces := make([]span, len(hashes))
	for i, hash := range hashes {
		start := blockOffset(hash, blocks) / bloomPieceBytes * bloomPieceBytes
		pieces[i] = span{blocks.offset + start, min(bloomPieceBytes, blocks.length-start)}
	}
	fetched, err = g.fetchBlooms(ctx, pieces)
	return blocks, fetched, err
}

func (g *RowGroup) fetchBlooms(ctx context.Context, spans []span) (segments, error) {
	if g.projection.file.kept != nil {
		return g.keptIndexes(ctx, spans)
	}
	return g.projection.file.object.fetch(ctx, spans)
}

// parseBloom finds the blocks of a filter by its first bytes. There are none if it is of a kind that is not known.
func parseBloom(start []byte, filter span) span {
	r := thrift.Reader{Rest: start}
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
	blocks := span{filter.offset + int64(len(start)-len(r.Rest)), int64(size)}
	if r.Err != nil || !known || size <= 0 || size%bloomBlockBytes != 0 || blocks.end() > filter.end() {
		return span{}
	}
	return blocks
}

func bloomBlockOf(hash uint64, blocks int) int { return int(hash >> 32 * uint64(blocks) >> 32) }

func blockOffset(hash uint64, blocks span) int64 {
	return int64(bloomBlockOf(hash, int(blocks.length/bloomBlockBytes))) * bloomBlockBytes
}

func blockContains(block []byte, key uint32) bool {
	for i, salt := range bloomSalts {
		if binary.LittleEndian.Uint32(block[4*i:])>>(key*salt>>27)&1 == 0 {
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
// and another order: what is parsed from text, and JSON.
func (n *node) comparesAsStored(t *vector.Type) bool {
	return n.stored < storedBytes || !t.IsParsedOnReading() && t.Kind != vector.JSON
}
