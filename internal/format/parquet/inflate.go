package parquet

import (
	"context"

	"github.com/deltasql/deltasql/internal/format/parquet/codec"
)

const maxPairedPage = 2 << 20

// inflater remembers what a leaf needs to decompress its pages two at a time.
type inflater struct {
	// lastEnd is where the last data page that was loaded ends.
	lastEnd int64
	// early is the decompressed page whose body lies at earlyAt.
	early   []byte
	earlyAt int64
}

// split copies a page's uncompressed levels, and returns what is left for its codec to do.
func (l *leafReader) split(h *pageHeader, dst, src []byte) (codec.ID, codec.Page, error) {
	levels := h.repetitionBytes + h.definitionBytes
	id := l.source.chunk.codec
	if levels > len(src) || levels > len(dst) {
		return id, codec.Page{}, errBadHeader
	}
	if h.storedRaw {
		id = codec.Uncompressed
	}
	copy(dst, src[:levels])
	return id, codec.Page{Dst: dst[levels:], Src: src[levels:]}, nil
}

func (l *leafReader) decompress(h *pageHeader, dst, src []byte) error {
	id, page, err := l.split(h, dst, src)
	if err != nil {
		return err
	}
	return l.decompressor.Decompress(id, page.Dst, page.Src)
}

// inflate returns the contents of the data page whose header was just read.
func (l *leafReader) inflate(ctx context.Context, h *pageHeader) ([]byte, error) {
	if l.source.keepsPages {
		page, err := l.inflateKept(ctx, h)
		if err != nil {
			return nil, err
		}
		return page.data, nil
	}
	inSequence := h.offset == l.lastEnd
	l.lastEnd = l.source.position + int64(h.compressed)
	if l.earlyAt == l.source.position {
		l.source.skipBody(h)
		l.early = l.buffers.swap(l.early)
		l.earlyAt = 0
		return l.buffers.last(), nil
	}
	if inSequence && l.pairingPays(h) {
		if next, ok := l.source.following(ctx, h); ok && next.kind == h.kind && l.pairingPays(&next) {
			return l.inflatePair(ctx, h, &next)
		}
	}
	src, err := l.source.body(ctx, h)
	if err != nil {
		return nil, err
	}
	// Codes are unpacked before the source moves on, so they can be read where they lie.
	if h.kind == dataPage && h.encoding == dictionaryEncoding {
		if data := codec.Verbatim(l.source.chunk.codec, src, h.uncompressed); data != nil {
			return data, nil
		}
	}
	data := l.buffers.take(h.uncompressed)
	return data, l.decompress(h, data, src)
}

// pairingPays reports whether a page is costly to decode, and its neighbour cheap to fetch.
func (l *leafReader) pairingPays(h *pageHeader) bool {
	return l.source.chunk.codec == codec.Snappy && !h.storedRaw && h.compressed < h.uncompressed/8*7 &&
		h.uncompressed <= maxPairedPage && l.source.group.readsAnyPage()
}

func (l *leafReader) inflatePair(ctx context.Context, h, next *pageHeader) ([]byte, error) {
	nextAt := next.offset + int64(next.size)
	both, err := l.source.peek(ctx, int(nextAt-l.source.position)+next.compressed)
	if err != nil {
		return nil, err
	}
	src, nextSrc := both[:h.compressed], both[nextAt-l.source.position:][:next.compressed]
	if !h.matches(src) || !next.matches(nextSrc) {
		return nil, errChecksum
	}
	l.source.skipBody(h)
	data := l.buffers.take(h.uncompressed)
	l.early = resize(l.early[:0], next.uncompressed)
	_, first, err := l.split(h, data, src)
	if err != nil {
		return nil, err
	}
	_, second, err := l.split(next, l.early, nextSrc)
	if err != nil {
		return nil, err
	}
	l.earlyAt = nextAt
	return data, codec.DecompressSnappyPair(first, second)
}
