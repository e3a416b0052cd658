package files

import (
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/deltasql/deltasql/internal/expr/text"
	"github.com/deltasql/deltasql/internal/format/csv"
	"github.com/deltasql/deltasql/internal/format/json"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/format/pgcopy"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// batchWriter writes one file, or one stream. Close does not close what it writes to.
type batchWriter interface {
	Write(*vector.Batch) error
	Close() error
}

// fileBuffer is how much a file is handed at once.
const fileBuffer = 64 << 10

// newWriter starts a file. Formats of rows are written once buffered bytes are pending.
func (o *writeOptions) newWriter(out io.Writer, fields []vector.Field, options text.Options, buffered int) (batchWriter, error) {
	if o.format == formatParquet {
		w, err := parquet.NewWriter(out, parquet.Columns(fields), parquet.WriterOptions{Codec: o.codec})
		return parquetWriter{w}, err
	}
	compressed, err := o.compression.writer(out)
	if err != nil {
		return nil, err
	}
	w := &rowWriter{out: compressed, buffered: buffered}
	if o.encoding != nil {
		w.transcoder = o.encoding.NewEncoder()
	}
	switch o.format {
	case formatJSON:
		w.appendRow = json.NewEncoder(fields, options).AppendRow
	case formatBinary:
		w.appendRow, w.pending, w.trailer = pgcopy.NewEncoder(fields, options).AppendRow, []byte(pgcopy.Header), pgcopy.Trailer
	default:
		delimited := o.delimited
		delimited.Text = options
		encoder := csv.NewEncoder(fields, delimited)
		if w.appendRow = encoder.AppendRow; o.header {
			w.pending = encoder.AppendHeader(nil)
			err = w.flush()
		}
	}
	return w, err
}

type parquetWriter struct{ *parquet.Writer }

func (w parquetWriter) Close() error {
	_, err := w.Writer.Close()
	return err
}

// rowWriter writes a format that has one row after another.
type rowWriter struct {
	out        io.WriteCloser
	transcoder *encoding.Encoder
	appendRow  func(dst []byte, batch *vector.Batch, row int) []byte
	trailer    string
	buffered   int
	pending    []byte
}

func (w *rowWriter) Write(batch *vector.Batch) error {
	for row := range batch.Rows {
		if w.pending = w.appendRow(w.pending, batch, row); len(w.pending) >= w.buffered {
			if err := w.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *rowWriter) flush() (err error) {
	data := w.pending
	if w.transcoder != nil {
		var converted int
		if data, converted, err = transform.Bytes(w.transcoder, w.pending); err != nil {
			return sqlerr.New(sqlerr.CharacterNotInRepertoire, "the encoding has no character for %.1q", w.pending[converted:])
		}
	}
	if w.pending = w.pending[:0]; len(data) > 0 {
		_, err = w.out.Write(data)
	}
	return err
}

func (w *rowWriter) Close() error {
	w.pending = append(w.pending, w.trailer...)
	return errors.Join(w.flush(), w.out.Close())
}
