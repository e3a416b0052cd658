package parquet

import (
	"context"

	"github.com/deltasql/deltasql/internal/format/parquet/codec"
)

// decompress fills dst with a page, whose levels may be stored as they are.
func (l *leafReader) decompress(h *pageHeader, dst, src []byte) error {
	levels := h.repetitionBytes + h.definitionBytes
	id := l.source.chunk.codec
	if levels > len(src) || levels > len(dst) {
		return errBadHeader
	}
	if h.storedRaw {
		id = codec.Uncompressed
	}
	copy(dst, src[:levels])
	return l.decompressor.Decompress(id, dst[levels:], src[levels:])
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
