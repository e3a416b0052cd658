// Package pgcopy is the binary format of PostgreSQL's COPY:
//
//	signature  flags:4  extension length:4  extension
//	( field count:2  ( length:4, or -1 for NULL  bytes )… )…
//	-1:2
//
// Numbers are big-endian, and values are in the wire's binary format.
package pgcopy

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/format/pg"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

const (
	signature = "PGCOPY\n\xff\r\n\x00"
	// Header begins the data, without flags or an extension.
	Header = signature + "\x00\x00\x00\x00\x00\x00\x00\x00"
	// Trailer ends the data.
	Trailer = "\xff\xff"

	nullLength   = "\xff\xff\xff\xff"
	maxBatchSize = 16 << 20
)

// Encoder writes rows for one goroutine.
type Encoder []pg.Encoder

// NewEncoder returns an encoder of rows that have the fields.
func NewEncoder(fields []vector.Field, options text.Options) Encoder {
	e := make(Encoder, len(fields))
	for i, f := range fields {
		e[i] = pg.NewBinaryEncoder(f.Type, options)
	}
	return e
}

// AppendRow appends one row.
func (e Encoder) AppendRow(dst []byte, batch *vector.Batch, row int) []byte {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(e)))
	for i, column := range batch.Columns {
		dst = e[i].AppendField(dst, column, row)
	}
	return dst
}

type reader struct {
	source   *bufio.Reader
	fields   []vector.Field
	decoders []pg.Decoder
	long     bytes.Buffer
	consumed int
}

// Read pushes the rows of a stream into emit, in borrowed batches of up to batchRows.
func Read(source io.Reader, fields []vector.Field, options text.Options, batchRows int, emit func(*vector.Batch) error) error {
	r := &reader{source: bufio.NewReaderSize(source, 64<<10), fields: fields}
	for _, f := range fields {
		r.decoders = append(r.decoders, pg.NewBinaryDecoder(f.Type, options))
	}
	if err := r.readHeader(); err != nil {
		return err
	}
	batch := vector.NewBatch(vector.Types(fields))
	for rowsBefore := 0; ; rowsBefore += batch.Rows {
		more, err := r.readBatch(batch, batchRows)
		if err != nil {
			return fmt.Errorf("row %d: %w", rowsBefore+batch.Rows+1, err)
		}
		if batch.Rows > 0 {
			err = emit(batch)
		}
		if err != nil || !more {
			return err
		}
	}
}

func malformed(format string, args ...any) error {
	return sqlerr.New(sqlerr.BadCopyFileFormat, format, args...)
}

// take returns the next bytes. It trusts a length only as far as data arrives.
func (r *reader) take(n int) (data []byte, err error) {
	r.consumed += n
	if n <= r.source.Size() {
		if data, err = r.source.Peek(n); err == nil {
			_, err = r.source.Discard(n)
		}
	} else {
		r.long.Reset()
		_, err = io.CopyN(&r.long, r.source, int64(n))
		data = r.long.Bytes()
	}
	if errors.Is(err, io.EOF) {
		err = malformed("unexpected EOF in COPY data")
	}
	return data, err
}

func (r *reader) readHeader() error {
	header, err := r.take(len(Header))
	switch {
	case err != nil && !sqlerr.Is(err, sqlerr.BadCopyFileFormat):
		return err
	case err != nil || !bytes.HasPrefix(header, []byte(signature)):
		return malformed("COPY file signature not recognized")
	case binary.BigEndian.Uint16(header[len(signature):]) != 0:
		return malformed("unrecognized critical flags in COPY file header")
	}
	_, err = r.take(int(binary.BigEndian.Uint32(header[len(signature)+4:])))
	return err
}

func (r *reader) readBatch(batch *vector.Batch, limit int) (more bool, err error) {
	for _, column := range batch.Columns {
		column.Reset(column.Type, limit)
	}
	batch.Rows, r.consumed = 0, 0
	for more = true; more && batch.Rows < limit && r.consumed < maxBatchSize; {
		if more, err = r.readRow(batch); err != nil {
			return false, err
		}
	}
	for _, column := range batch.Columns {
		column.Resize(batch.Rows)
	}
	return more, nil
}

// atEnd reports whether the stream is over.
func (r *reader) atEnd() (bool, error) {
	_, err := r.source.Peek(1)
	if errors.Is(err, io.EOF) {
		return true, nil
	}
	return false, err
}

func (r *reader) readRow(batch *vector.Batch) (found bool, err error) {
	// Some drivers leave the trailer out.
	if end, err := r.atEnd(); end || err != nil {
		return false, err
	}
	count, err := r.take(len(Trailer))
	switch {
	case err != nil:
		return false, err
	case string(count) == Trailer:
		if end, err := r.atEnd(); end || err != nil {
			return false, err
		}
		return false, malformed("received copy data after EOF marker")
	case int(binary.BigEndian.Uint16(count)) != len(r.fields):
		return false, malformed("row field count is %d, expected %d", binary.BigEndian.Uint16(count), len(r.fields))
	}
	for i, column := range batch.Columns {
		if err := r.readValue(r.decoders[i], column, batch.Rows); err != nil {
			return false, fmt.Errorf(`column "%s": %w`, r.fields[i].Name, err)
		}
	}
	batch.Rows++
	return true, nil
}

func (r *reader) readValue(decode pg.Decoder, column *vector.Vector, row int) error {
	prefix, err := r.take(len(nullLength))
	if err != nil {
		return err
	}
	length := int32(binary.BigEndian.Uint32(prefix))
	if length == -1 {
		column.SetValue(row, vector.NullValue(column.Type))
		return nil
	} else if length < 0 {
		return malformed("invalid field size")
	}
	value, err := r.take(int(length))
	if err != nil {
		return err
	}
	return decode(value, column, row)
}
