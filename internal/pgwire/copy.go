package pgwire

import (
	"encoding/binary"
	"io"
	"slices"

	"github.com/jackc/pgproto3/v2"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

func copyFormats(columns int, isBinary bool) (byte, []uint16) {
	format := pgproto3.TextFormat
	if isBinary {
		format = pgproto3.BinaryFormat
	}
	return byte(format), slices.Repeat([]uint16{uint16(format)}, columns)
}

// CopyIn asks the client for the bytes of COPY FROM STDIN.
func (c *conn) CopyIn(columns int, isBinary bool) (io.Reader, error) {
	c.stopWatching()
	overall, formats := copyFormats(columns, isBinary)
	c.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: formats})
	if err := c.flush(); err != nil {
		return nil, lost(err)
	}
	return &copyReader{conn: c}, nil
}

// copyReader joins CopyData messages, whose boundaries mean nothing.
type copyReader struct {
	*conn
	pending []byte
	end     error
}

func (r *copyReader) Read(p []byte) (int, error) {
	for len(r.pending) == 0 && r.end == nil {
		message, err := r.in.receive()
		switch m := message.(type) {
		case nil:
			// A broken stream must not pass for the end of the data.
			r.end = sqlerr.New(sqlerr.ConnectionFailure, "COPY from stdin failed: %v", err)
			r.stop(err)
		case *pgproto3.CopyData:
			r.pending = m.Data
		case *pgproto3.CopyDone:
			r.end = io.EOF
		case *pgproto3.CopyFail:
			r.end = sqlerr.New(sqlerr.QueryCanceled, "COPY from stdin failed: %s", m.Message)
		case *pgproto3.Flush, *pgproto3.Sync:
		default:
			r.end = violation("unexpected message %T during COPY from stdin", message)
			r.stop(r.end)
		}
	}
	if len(r.pending) == 0 {
		return 0, r.end
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}

// CopyOut starts COPY TO STDOUT. Each Write is one message, and Close ends a complete copy.
func (c *conn) CopyOut(columns int, isBinary bool) (io.WriteCloser, error) {
	overall, formats := copyFormats(columns, isBinary)
	c.send(&pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: formats})
	return copyWriter{c}, nil
}

type copyWriter struct{ *conn }

func (w copyWriter) Write(p []byte) (int, error) {
	w.out = append(binary.BigEndian.AppendUint32(append(w.out, 'd'), uint32(len(p)+4)), p...)
	if err := w.flushIfFull(); err != nil {
		return 0, lost(err)
	}
	return len(p), nil
}

func (w copyWriter) Close() error {
	w.send(&pgproto3.CopyDone{})
	return nil
}
