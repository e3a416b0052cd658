package server

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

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
func (c *conn) CopyIn(ctx context.Context, columns int, isBinary bool) (io.ReadCloser, error) {
	c.stopWatching()
	c.wakeWhenDone(ctx)
	overall, formats := copyFormats(columns, isBinary)
	c.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: formats})
	if err := c.flush(); err != nil {
		return nil, lost(err)
	}
	return &copyReader{conn: c, statement: ctx}, nil
}

// wakeWhenDone ends a wait for the client when the statement is cancelled or times out.
func (c *conn) wakeWhenDone(statement context.Context) {
	woken := make(chan struct{})
	stop := context.AfterFunc(statement, func() {
		defer close(woken)
		c.setReadDeadline(time.Now())
	})
	c.stopWatching = sync.OnceFunc(func() {
		if !stop() {
			<-woken
			c.setReadDeadline(time.Time{})
		}
	})
}

// copyReader joins CopyData messages, whose boundaries mean nothing.
type copyReader struct {
	*conn
	statement context.Context
	pending   []byte
	end       error
}

func (r *copyReader) Read(p []byte) (int, error) {
	for len(r.pending) == 0 && r.end == nil {
		r.pending, r.end = r.next()
	}
	if len(r.pending) == 0 {
		return 0, r.end
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}

func (r *copyReader) next() ([]byte, error) {
	message, err := r.in.receive()
	switch m := message.(type) {
	case *pgproto3.CopyData:
		return m.Data, nil
	case *pgproto3.CopyDone:
		return nil, io.EOF
	case *pgproto3.CopyFail:
		return nil, sqlerr.New(sqlerr.QueryCanceled, "COPY from stdin failed: %s", m.Message)
	case *pgproto3.Flush, *pgproto3.Sync:
		return nil, nil
	case nil:
		if errors.Is(err, os.ErrDeadlineExceeded) && r.statement.Err() != nil {
			return nil, r.statement.Err()
		}
		// A broken stream must not pass for the end of the data.
		r.stop(err)
		return nil, sqlerr.New(sqlerr.ConnectionFailure, "COPY from stdin failed: %v", err)
	}
	err = violation("unexpected message %T during COPY from stdin", message)
	r.stop(err)
	return nil, err
}

// Close waits for the client's last word, which may come after an end marker in the data.
func (r *copyReader) Close() error {
	_, err := io.Copy(io.Discard, r)
	return err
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
