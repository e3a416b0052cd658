// Package chunk cuts a stream of records into pieces that workers can parse at
// the same time.
//
// Only finding where a record ends is sequential, and that is far cheaper than
// parsing. So one reader serves plain files, compressed files and a client's
// COPY data alike.
package chunk

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

const (
	// DefaultSize keeps a chunk and what is parsed from it in the processor's cache.
	DefaultSize = 1 << 20
	// padding is the spare capacity after a chunk's data, for parsers that read
	// a block at a time.
	padding = 128

	maxRecordSize = 128 << 20
)

// Cut returns the length of the whole records at the start of data.
type Cut func(data []byte) int

// Chunk is a run of whole records, which its holder may overwrite.
type Chunk struct {
	Data []byte
	// Line is the number of its first line in the stream, from 1.
	Line int64
	// Last marks the end of the stream. That chunk may be empty, or end in the
	// middle of a record.
	Last bool
	pool *sync.Pool
}

// Release hands the chunk's memory back to its reader.
func (c *Chunk) Release() { c.pool.Put(c) }

// LineAt returns the number of the line that holds an offset.
func (c *Chunk) LineAt(offset int) int64 { return c.Line + countLines(c.Data[:offset]) }

func countLines(data []byte) int64 {
	if n := bytes.Count(data, []byte{'\n'}); n > 0 {
		return int64(n)
	}
	return int64(bytes.Count(data, []byte{'\r'}))
}

// LastLineEnd is the Cut of records that are lines. A final carriage return is
// left, since a line feed may follow it.
func LastLineEnd(data []byte) int {
	if i := bytes.LastIndexByte(data, '\n'); i >= 0 {
		return i + 1
	}
	return bytes.LastIndexByte(data[:max(len(data)-1, 0)], '\r') + 1
}

// Reader reads chunks. It is for one goroutine at a time.
type Reader struct {
	source  io.Reader
	size    int
	pending *Chunk
	ended   bool
	pool    *sync.Pool
}

// NewReader returns a reader of chunks of about size bytes.
func NewReader(source io.Reader, size int) *Reader {
	pool := &sync.Pool{}
	return &Reader{source: source, size: size, pool: pool, pending: &Chunk{Line: 1, pool: pool}}
}

// Peek returns the next whole records without consuming them. They are empty at
// the end of the stream, and valid until the next call.
func (r *Reader) Peek(cut Cut) (*Chunk, error) {
	length, err := r.buffer(cut)
	return &Chunk{Data: r.pending.Data[:length], Line: r.pending.Line}, err
}

// Discard consumes the first n bytes of what Peek returned.
func (r *Reader) Discard(n int) {
	r.pending.Line = r.pending.LineAt(n)
	r.pending.Data = r.pending.Data[n:]
}

// Next returns the next chunk.
func (r *Reader) Next(cut Cut) (*Chunk, error) {
	length, err := r.buffer(cut)
	if err != nil {
		return nil, err
	}
	whole := r.pending
	rest, reused := r.pool.Get().(*Chunk)
	if !reused {
		rest = &Chunk{pool: r.pool}
	}
	rest.Data = append(rest.Data[:0], whole.Data[length:]...)
	rest.Line = whole.LineAt(length)
	whole.Data = slices.Grow(whole.Data[:length], padding)
	whole.Last = r.ended
	r.pending = rest
	return whole, nil
}

// buffer reads until it holds a whole record, and returns the length of all such.
func (r *Reader) buffer(cut Cut) (int, error) {
	for size := r.size; ; size *= 2 {
		if err := r.fill(size); err != nil || r.ended {
			return len(r.pending.Data), err
		}
		if length := cut(r.pending.Data); length > 0 {
			return length, nil
		}
		if size >= maxRecordSize {
			return 0, sqlerr.New(sqlerr.ProgramLimitExceeded, "the record on line %d is longer than %d MB", r.pending.Line, maxRecordSize>>20).
				WithHint("A quote may have been left open.")
		}
	}
}

// fill grows the buffer by steps, so that a small file costs little memory.
func (r *Reader) fill(size int) error {
	const firstStep = 32 << 10
	data := r.pending.Data
	defer func() { r.pending.Data = data }()
	for len(data) < size && !r.ended {
		if cap(data)-len(data) <= padding {
			data = slices.Grow(data, min(size-len(data), max(8*len(data), firstStep))+padding)
		}
		n, err := r.source.Read(data[len(data):min(size, cap(data)-padding)])
		data = data[:len(data)+n]
		r.ended = errors.Is(err, io.EOF)
		if err != nil && !r.ended {
			return err
		}
	}
	return nil
}
