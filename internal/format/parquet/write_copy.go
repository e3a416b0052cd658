package parquet

import (
	"context"

	"github.com/deltasql/deltasql/internal/format/parquet/thrift"
)

// copiedChunk is what a chunk that comes from another file has beside a writtenChunk.
type copiedChunk struct {
	// from is where it lies there.
	from int64
	// writePages is valid until the row group is appended.
	writePages func(put func([]byte) error) error
	// columnIndex is encoded, and empty if there is none.
	columnIndex    []byte
	cutMin, cutMax bool
	encodings      encodingSet
}

// chunkCopier hands the stored chunks of one row group at a time to an encoder.
type chunkCopier struct {
	file    *File
	group   *RowGroup
	indexes segments
	source  pageSource
}

func (c *chunkCopier) start(ctx context.Context, group *RowGroup) (err error) {
	c.group = group
	if c.file.index.length > 0 {
		c.indexes, err = c.file.index.load(ctx, c.file.object)
		return err
	}
	var spans []span
	for i := range group.info.chunks {
		spans = append(spans, group.info.chunks[i].columnIndex, group.info.chunks[i].offsetIndex)
	}
	c.indexes, err = c.file.object.fetch(ctx, spans)
	return err
}

// adopt makes a stored chunk the finished chunk of a column that is one leaf.
func (c *chunkCopier) adopt(ctx context.Context, column *shredder, stored *chunkInfo, extremes Extremes) error {
	column.nulls = stored.nulls
	chunk := &column.leaf.chunk
	chunk.writtenRun = writtenRun{extremes, c.group.Rows(), stored.nulls}
	chunk.dictionarySize = stored.dictionarySize
	chunk.uncompressed = stored.uncompressed
	chunk.copied = &copiedChunk{from: stored.pages.offset, cutMin: stored.cutMin, cutMax: stored.cutMax, encodings: stored.encodings}
	chunk.copied.writePages = func(put func([]byte) error) error { return c.copyPages(ctx, stored, put) }
	if stored.columnIndex.length > 0 {
		chunk.copied.columnIndex = append([]byte(nil), c.indexes.of(stored.columnIndex)...)
	}
	if stored.offsetIndex.length > 0 {
		r := thrift.Reader{Rest: c.indexes.of(stored.offsetIndex)}
		pages := parseOffsetIndex(&r)
		if r.Err != nil || !tilesChunk(pages, stored.pages, c.group.Rows()) {
			return errBadIndex
		}
		for _, page := range pages {
			offset := page.offset - stored.pages.offset - stored.dictionarySize
			chunk.pages = append(chunk.pages, writtenPage{offset: offset, firstRow: page.firstRow, size: int(page.length)})
		}
	}
	return c.readBloom(ctx, &column.leaf.bloom, stored.bloom)
}

func (c *chunkCopier) readBloom(ctx context.Context, bloom *bloomWriter, stored span) error {
	bloom.encoded = resize(bloom.encoded[:0], int(stored.length))
	if copy(bloom.encoded, c.group.fetched.from(stored.offset)) == len(bloom.encoded) {
		return nil
	}
	return c.file.object.readAt(ctx, bloom.encoded, stored.offset)
}

// copyPages checks each page against its checksum, so that damage is not carried into a new file.
func (c *chunkCopier) copyPages(ctx context.Context, stored *chunkInfo, put func([]byte) error) error {
	c.source.start(c.group, stored)
	for c.source.left() > 0 {
		page, err := c.source.storedPage(ctx)
		if err != nil {
			return c.file.object.blame(err)
		}
		if err := put(page); err != nil {
			return err
		}
	}
	return nil
}

// storedPage returns the next page with its header, valid until the next call.
func (s *pageSource) storedPage(ctx context.Context) ([]byte, error) {
	h, err := s.header(ctx)
	if err != nil {
		return nil, err
	}
	s.position = h.offset
	data, err := s.peek(ctx, h.size+h.compressed)
	if err != nil {
		return nil, err
	}
	data = data[:h.size+h.compressed]
	s.position += int64(len(data))
	if !h.matches(data[h.size:]) {
		return nil, errChecksum
	}
	return data, nil
}
