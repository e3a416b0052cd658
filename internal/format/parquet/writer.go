package parquet

import (
	"cmp"
	"encoding/binary"
	"io"
	"strings"
	"sync"

	"github.com/deltasql/deltasql/internal/format/parquet/codec"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	defaultGroupRows  = 512 << 10
	defaultGroupBytes = 64 << 20
)

// Codec is a compression that the writer offers.
type Codec int

// The codecs. Snappy is the default.
const (
	Snappy Codec = iota
	Uncompressed
	Gzip
	Brotli
	Zstd
	LZ4
)

var codecs = [...]struct {
	name string
	id   codec.ID
}{
	Snappy: {"snappy", codec.Snappy}, Uncompressed: {"uncompressed", codec.Uncompressed}, Gzip: {"gzip", codec.Gzip},
	Brotli: {"brotli", codec.Brotli}, Zstd: {"zstd", codec.Zstd}, LZ4: {"lz4_raw", codec.LZ4Raw},
}

func (c Codec) String() string { return codecs[c].name }

// ParseCodec finds a codec by name, ignoring case.
func ParseCodec(name string) (Codec, error) {
	wanted := strings.ToLower(name)
	wanted = cmp.Or(map[string]string{"none": "uncompressed", "lz4": "lz4_raw"}[wanted], wanted)
	for c := range codecs {
		if codecs[c].name == wanted {
			return Codec(c), nil
		}
	}
	return 0, sqlerr.New(sqlerr.InvalidParameterValue, "Parquet compression %q is not recognized", name).
		WithHint("Use snappy, zstd, gzip, brotli, lz4 or none.")
}

// WriterOptions tune a Writer. Zero values choose the defaults.
type WriterOptions struct {
	Codec Codec
	// A row group ends when it reaches either of these.
	RowGroupRows, RowGroupBytes int
}

// Writer writes one file. Its own Write and Flush are for one goroutine; others
// join in through NewEncoder.
type Writer struct {
	options WriterOptions
	schema  *writtenSchema
	own     *Encoder
	idle    sync.Pool

	mu      sync.Mutex
	out     io.Writer
	written int64
	groups  []writtenGroup
	summary Summary
	// footer is set by Close.
	footer []byte
}

// NewWriter prepares a file. It writes nothing until a row group is complete.
func NewWriter(out io.Writer, columns []Column, options WriterOptions) (*Writer, error) {
	schema, err := newWrittenSchema(columns)
	if err != nil {
		return nil, err
	}
	options.RowGroupRows = cmp.Or(options.RowGroupRows, defaultGroupRows)
	options.RowGroupBytes = cmp.Or(options.RowGroupBytes, defaultGroupBytes)
	w := &Writer{options: options, schema: schema, out: out, summary: Summary{Leaves: emptySummaries(columns)}}
	w.own = w.NewEncoder()
	return w, nil
}

// Write adds rows, whose vectors may have any form.
func (w *Writer) Write(batch *vector.Batch) error { return w.own.Write(batch) }

// Flush ends the current row group.
func (w *Writer) Flush() error { return w.own.Flush() }

// BufferedBytes is the size of the current row group.
func (w *Writer) BufferedBytes() int { return w.own.BufferedBytes() }

// Size estimates the file's size if it were closed.
func (w *Writer) Size() int64 { return w.Written() + int64(w.BufferedBytes()) }

// Written is the size of the finished row groups. Any goroutine may ask.
func (w *Writer) Written() int64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.written
}

// Close writes the footer, once every Encoder is flushed. It leaves the output open.
func (w *Writer) Close() (*Summary, error) {
	if err := w.Flush(); err != nil {
		return nil, err
	}
	if err := w.begin(); err != nil {
		return nil, err
	}
	indexes := encodeIndexes(w.groups, w.written)
	w.footer = encodeFooter(w.schema, w.groups, w.summary.Rows, codecs[w.options.Codec].id)
	tail := binary.LittleEndian.AppendUint32(append(indexes, w.footer...), uint32(len(w.footer)))
	if err := w.put(append(tail, magic...)); err != nil {
		return nil, err
	}
	summary := w.summary
	summary.Bytes = w.written
	return &summary, nil
}

func (w *Writer) begin() error {
	if w.written > 0 {
		return nil
	}
	return w.put([]byte(magic))
}

func (w *Writer) put(data []byte) error {
	n, err := w.out.Write(data)
	w.written += int64(n)
	return err
}

// appendGroup writes an encoder's finished chunks.
func (w *Writer) appendGroup(e *Encoder) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.begin(); err != nil {
		return err
	}
	group := writtenGroup{rows: int64(e.rows)}
	for _, leaf := range e.leaves {
		chunk := leaf.chunk
		chunk.offset = w.written
		if err := leaf.writePages(w.put); err != nil {
			return err
		}
		chunk.size = w.written - chunk.offset
		group.chunks = append(group.chunks, chunk)
	}
	for i, leaf := range e.leaves {
		if filter := leaf.bloom.encoded; len(filter) > 0 {
			group.chunks[i].bloom = span{w.written, int64(len(filter))}
			if err := w.put(filter); err != nil {
				return err
			}
		}
	}
	for i, s := range e.summarized {
		w.summary.Leaves[i].Nulls += s.nulls
		if s.leaf != nil {
			w.summary.Leaves[i].widen(s.leaf.chunk.Extremes)
		}
	}
	w.groups = append(w.groups, group)
	w.summary.Rows += group.rows
	return nil
}

// Encoder builds row groups of a Writer's file, for one goroutine.
type Encoder struct {
	writer  *Writer
	columns []*shredder
	leaves  []*leafWriter
	// summarized parallels Summary.Leaves.
	summarized []*shredder
	scratch    pageScratch
	slice      vector.Batch
	all        entries
	rows       int
}

// NewEncoder returns an encoder whose row groups go into this file in the order that they finish.
func (w *Writer) NewEncoder() *Encoder {
	if e, ok := w.idle.Get().(*Encoder); ok {
		return e
	}
	e := &Encoder{writer: w, scratch: pageScratch{codec: codecs[w.options.Codec].id}}
	for _, column := range w.schema.columns {
		e.columns = append(e.columns, e.newShredder(column, true))
	}
	return e
}

// Release lets a later NewEncoder reuse the buffers of one that is flushed.
func (e *Encoder) Release() { e.writer.idle.Put(e) }

// Write adds rows, and appends each row group that they complete.
func (e *Encoder) Write(batch *vector.Batch) error {
	options := e.writer.options
	for from := 0; from < batch.Rows; from += e.slice.Rows {
		to := from + min(batch.Rows-from, vector.DefaultBatchRows, options.RowGroupRows-e.rows)
		e.slice.Slice(batch, from, batch.Fit(from, to))
		if err := e.shred(&e.slice); err != nil {
			return err
		}
		if e.rows >= options.RowGroupRows || e.BufferedBytes() >= options.RowGroupBytes {
			if err := e.Flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// shred passes over the columns that are nil.
func (e *Encoder) shred(batch *vector.Batch) error {
	e.all.setRows(batch.Rows)
	for i, column := range e.columns {
		if batch.Columns[i] == nil {
			continue
		}
		if err := column.write(batch.Columns[i], &e.all); err != nil {
			return err
		}
	}
	e.rows += batch.Rows
	for _, leaf := range e.leaves {
		if leaf.pageIsFull() {
			if err := leaf.endPage(int64(e.rows)); err != nil {
				return err
			}
		}
	}
	return nil
}

// BufferedBytes is the size of the current row group.
func (e *Encoder) BufferedBytes() int {
	size := 0
	for _, leaf := range e.leaves {
		size += leaf.bufferedBytes()
	}
	return size
}

// Flush appends the current row group, if it has rows.
func (e *Encoder) Flush() error {
	if e.rows == 0 {
		return nil
	}
	if err := e.endChunks(); err != nil {
		return err
	}
	return e.appendChunks()
}

func (e *Encoder) endChunks() error {
	for _, leaf := range e.leaves {
		if err := leaf.endChunk(int64(e.rows)); err != nil {
			return err
		}
	}
	return nil
}

func (e *Encoder) appendChunks() error {
	err := e.writer.appendGroup(e)
	for _, leaf := range e.leaves {
		leaf.startChunk()
	}
	for _, s := range e.summarized {
		s.nulls = 0
	}
	e.rows = 0
	return err
}
