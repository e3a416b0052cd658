package export

import (
	"cmp"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/transform"

	"github.com/deltasql/deltasql/exec/files/filetype"
	"github.com/deltasql/deltasql/exec/files/ordered"
	"github.com/deltasql/deltasql/internal/format/csv"
	"github.com/deltasql/deltasql/internal/format/json"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/format/pg"
	"github.com/deltasql/deltasql/internal/format/pgcopy"
	"github.com/deltasql/deltasql/internal/lists"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// batchWriter writes one file, or one stream. Close does not close what it writes to.
type batchWriter interface {
	Write(*vector.Batch) error
	Close() error
}

// rowEncoder appends one row. It is for one goroutine at a time.
type rowEncoder func(dst []byte, batch *vector.Batch, row int) []byte

// newWriter starts a file, or a client's stream if eachRow asks for a Write for each row.
func (e *Export) newWriter(out io.Writer, eachRow bool) (batchWriter, error) {
	o := e.options
	fields := lists.Pick(e.fields, e.options.stored)
	if o.format == filetype.Parquet {
		w, err := parquet.NewWriter(out, parquet.Columns(fields), parquet.WriterOptions{Codec: o.codec})
		return parquetWriter{w}, err
	}
	compressed, err := o.compression.Writer(out)
	if err != nil {
		return nil, err
	}
	w := &rowWriter{out: compressed, types: vector.Types(fields), eachRow: eachRow, workers: e.env.Workers}
	if o.encoding != nil {
		w.transcoder = o.encoding.NewEncoder()
	}
	switch o.format {
	case filetype.JSON:
		w.newEncoder = func() rowEncoder { return json.NewEncoder(fields, e.env.Text).AppendRow }
	case filetype.Binary:
		w.newEncoder = func() rowEncoder { return pgcopy.NewEncoder(fields, e.env.Text).AppendRow }
		w.pending = []byte(pgcopy.Header)
		w.trailer = pgcopy.Trailer
	default:
		delimited := o.delimited
		delimited.Text = e.env.Text
		w.newEncoder = func() rowEncoder { return csv.NewEncoder(fields, delimited).AppendRow }
		if o.header {
			err = w.write(csv.NewEncoder(fields, delimited).AppendHeader(nil))
		}
	}
	w.encode = w.newEncoder()
	if o.format == filetype.Binary {
		return binaryWriter{w, fields}, err
	}
	return w, err
}

// binaryWriter refuses the values that PostgreSQL's binary format cannot hold.
type binaryWriter struct {
	*rowWriter
	fields []vector.Field
}

func (w binaryWriter) Write(batch *vector.Batch) error {
	for i, field := range w.fields {
		if err := pg.CheckBinary(field.Name, batch.Columns[i], batch.Rows); err != nil {
			return err
		}
	}
	return w.rowWriter.Write(batch)
}

type parquetWriter struct{ *parquet.Writer }

func (w parquetWriter) Close() error {
	_, err := w.Writer.Close()
	return err
}

// sharedBatchRows is the least that is worth handing to another goroutine.
const sharedBatchRows = 512

// rowWriter writes a format that has one row after another.
type rowWriter struct {
	out        io.WriteCloser
	types      []*vector.Type
	transcoder *encoding.Encoder
	newEncoder func() rowEncoder
	encode     rowEncoder
	trailer    string
	eachRow    bool
	pending    []byte

	workers  int
	encoding ordered.Sequence
	idle     []*encodingJob
}

// encodingJob is a copy of a batch, and the bytes that it becomes.
type encodingJob struct {
	encode rowEncoder
	rows   *vector.Batch
	bytes  []byte
}

func (w *rowWriter) Write(batch *vector.Batch) error {
	if !w.eachRow && w.workers > 1 && batch.Rows >= sharedBatchRows {
		w.encodeAside(batch)
		return w.encoding.Wait(w.workers)
	}
	err := w.encoding.Wait(0)
	for row := 0; row < batch.Rows && err == nil; row++ {
		w.pending = w.encode(w.pending, batch, row)
		if w.eachRow || row == batch.Rows-1 {
			err = w.flush()
		}
	}
	return err
}

func (w *rowWriter) encodeAside(batch *vector.Batch) {
	if len(w.idle) == 0 {
		w.idle = append(w.idle, &encodingJob{encode: w.newEncoder(), rows: vector.NewBatch(w.types)})
	}
	job := w.idle[len(w.idle)-1]
	w.idle = w.idle[:len(w.idle)-1]
	job.rows.Clear()
	job.rows.Append(batch)
	w.encoding.Start(func() (func() error, error) {
		job.bytes = job.bytes[:0]
		for row := range job.rows.Rows {
			job.bytes = job.encode(job.bytes, job.rows, row)
		}
		return func() error {
			w.idle = append(w.idle, job)
			return cmp.Or(w.flush(), w.write(job.bytes))
		}, nil
	})
}

func (w *rowWriter) flush() error {
	data := w.pending
	w.pending = data[:0]
	return w.write(data)
}

func (w *rowWriter) write(data []byte) (err error) {
	if w.transcoder != nil {
		converted, length, err := transform.Bytes(w.transcoder, data)
		if err != nil {
			return sqlerr.New(sqlerr.CharacterNotInRepertoire, "the encoding has no character for %.1q", data[length:])
		}
		data = converted
	}
	if len(data) > 0 {
		_, err = w.out.Write(data)
	}
	return err
}

func (w *rowWriter) Close() error {
	if err := w.encoding.Wait(0); err != nil {
		return err
	}
	w.pending = append(w.pending, w.trailer...)
	return cmp.Or(w.flush(), w.out.Close())
}
