package parquet

import (
	"context"
	"errors"
	"hash/crc32"
	"math"

	"github.com/deltasql/deltasql/internal/format/parquet/thrift"
)

const (
	// windowSize is how much of a chunk that was not fetched ahead is read at once.
	windowSize  = 256 << 10
	headerGuess = 64
	// plausiblePage is the size beyond which a header is checked against the footer before it is believed.
	plausiblePage = 8 << 20
)

var (
	errChunkEnds = errors.New("a column has fewer rows than its row group")
	errBadHeader = errors.New("a page header is malformed")
	errChecksum  = errors.New("a page does not match its checksum")
)

type pageHeader struct {
	kind                     int
	uncompressed, compressed int
	checksum                 uint32
	hasChecksum              bool
	// values counts NULLs and empty lists too.
	values, encoding int
	// Version 1 names the encodings of its levels.
	definitionEncoding, repetitionEncoding int
	// Version 2 keeps its levels uncompressed, and gives their sizes.
	definitionBytes, repetitionBytes int
	storedRaw                        bool
}

func parsePageHeader(r *thrift.Reader) (h pageHeader) {
	for id, kind := range r.Fields() {
		switch {
		case id == 4 && kind == thrift.Int32:
			h.checksum, h.hasChecksum = uint32(r.Int()), true
		case id == 5 && kind == thrift.Struct:
			readCounts(r, &h.values, &h.encoding, &h.definitionEncoding, &h.repetitionEncoding)
		case id == 7 && kind == thrift.Struct:
			readCounts(r, &h.values, &h.encoding)
		case id == 8 && kind == thrift.Struct:
			var nulls, rows int
			h.storedRaw = readCounts(r, &h.values, &nulls, &rows, &h.encoding, &h.definitionBytes, &h.repetitionBytes)
		default:
			readCount(r, id, kind, &h.kind, &h.uncompressed, &h.compressed)
		}
	}
	return h
}

// readCounts reads a struct whose first fields are i32s, and reports whether a later one is false.
func readCounts(r *thrift.Reader, fields ...*int) (sawFalse bool) {
	for id, kind := range r.Fields() {
		sawFalse = sawFalse || kind == thrift.False
		readCount(r, id, kind, fields...)
	}
	return sawFalse
}

func readCount(r *thrift.Reader, id int, kind thrift.Kind, fields ...*int) {
	if id < 1 || id > len(fields) || kind != thrift.Int32 {
		r.Skip(kind)
		return
	}
	n := r.Int()
	if (n < 0 || n > math.MaxInt32) && r.Err == nil {
		r.Err = errBadHeader
	}
	*fields[id-1] = int(n)
}

// pageSource walks over the stored pages of one chunk.
type pageSource struct {
	group    *RowGroup
	chunk    *chunkInfo
	position int64
	window   segment
}

func (s *pageSource) start(group *RowGroup, chunk *chunkInfo) {
	*s = pageSource{group: group, chunk: chunk, position: chunk.pages.offset, window: segment{data: s.window.data[:0]}}
}

func (s *pageSource) left() int { return int(s.chunk.pages.end() - s.position) }

// peek returns at least n bytes from the position on, valid until the next call.
func (s *pageSource) peek(ctx context.Context, n int) ([]byte, error) {
	if n > s.left() {
		return nil, errChunkEnds
	}
	if data := s.group.fetched.from(s.position); len(data) >= n {
		return data, nil
	}
	kept := segments{s.window}.from(s.position)
	if len(kept) >= n {
		return kept, nil
	}
	data := resize(s.window.data, min(max(n+headerGuess, windowSize), s.left()))
	copy(data, kept)
	s.window = segment{s.position, data}
	return data, s.group.projection.file.object.readAt(ctx, data[len(kept):], s.position+int64(len(kept)))
}

// header reads the next page's header, leaving the position at its body.
func (s *pageSource) header(ctx context.Context) (pageHeader, error) {
	for want := 1; ; {
		data, err := s.peek(ctx, want)
		if err != nil {
			return pageHeader{}, err
		}
		r := thrift.Reader{Rest: data}
		h := parsePageHeader(&r)
		if errors.Is(r.Err, thrift.ErrTruncated) && len(data) < s.left() {
			want = min(2*len(data), s.left())
			continue
		}
		s.position += int64(len(data) - len(r.Rest))
		if r.Err != nil || h.compressed > s.left() || h.uncompressed > plausiblePage && int64(h.uncompressed) > s.chunk.uncompressed {
			return h, errBadHeader
		}
		return h, nil
	}
}

func (s *pageSource) skipBody(h *pageHeader) { s.position += int64(h.compressed) }

// body returns a page's stored bytes, valid until the next call.
func (s *pageSource) body(ctx context.Context, h *pageHeader) ([]byte, error) {
	data, err := s.peek(ctx, h.compressed)
	if err != nil {
		return nil, err
	}
	s.skipBody(h)
	if data = data[:h.compressed]; h.hasChecksum && crc32.ChecksumIEEE(data) != h.checksum {
		return nil, errChecksum
	}
	return data, nil
}
