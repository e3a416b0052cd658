package server

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"time"

	"github.com/jackc/pgproto3/v2"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

const readBufferSize = 32 << 10

// reader decodes a client's messages. A message is valid until the next read.
type reader struct {
	socket   io.Reader
	buffered *bufio.Reader
	// receivedAt is when the last buffered bytes arrived.
	receivedAt time.Time
	backend    *pgproto3.Backend
	limit      int
	// large holds the start of a long message, also while a cancelled COPY is ended.
	large bytes.Buffer
	// failure is the transport's error, to tell it from a malformed message.
	failure error
}

func newReader(socket io.Reader) *reader {
	r := &reader{socket: socket, limit: maxLoginMessage}
	r.buffered = bufio.NewReaderSize(r, readBufferSize)
	r.backend = pgproto3.NewBackend(r, io.Discard)
	return r
}

// Read fills the buffer.
func (r *reader) Read(p []byte) (int, error) {
	n, err := r.socket.Read(p)
	if n > 0 {
		r.receivedAt = time.Now()
	}
	return n, err
}

// Next implements pgproto3.ChunkReader. Memory grows with the bytes that
// arrive, never with the length that a header claims.
func (r *reader) Next(n int) ([]byte, error) {
	switch {
	case n < 0:
		r.failure = violation("invalid message length")
	case n > r.limit:
		r.failure = sqlerr.New(sqlerr.ProgramLimitExceeded, "a message of %d bytes exceeds the limit of %d", n, r.limit)
	case n > readBufferSize:
		_, r.failure = io.CopyN(&r.large, r.buffered, int64(n-r.large.Len()))
		if r.failure == nil {
			whole := r.large.Bytes()
			r.large = bytes.Buffer{}
			return whole, nil
		}
	default:
		var chunk []byte
		chunk, r.failure = r.buffered.Peek(n)
		if r.failure == nil {
			_, r.failure = r.buffered.Discard(n)
		}
		return chunk[:len(chunk):len(chunk)], r.failure
	}
	return nil, r.failure
}

func violation(format string, args ...any) error {
	return sqlerr.New(sqlerr.ProtocolViolation, format, args...)
}

func (r *reader) receive() (message pgproto3.FrontendMessage, err error) {
	defer func() {
		// pgproto3 indexes past the end of some truncated messages.
		if recover() != nil {
			err = violation("malformed message")
			message = nil
		}
	}()
	if message, err = r.backend.Receive(); err != nil {
		if r.failure != nil {
			return nil, r.failure
		}
		return nil, violation("malformed message: %v", err)
	}
	return message, nil
}

// syncIsNext reports, without waiting, whether the client has already ended the transaction.
func (r *reader) syncIsNext() bool {
	if r.buffered.Buffered() == 0 {
		return false
	}
	kind, _ := r.buffered.Peek(1)
	return kind[0] == 'S'
}

// executeIsNext reports, without waiting, whether the client has already asked to run a portal.
func (r *reader) executeIsNext(portal string) bool {
	const header = 5
	ahead, _ := r.buffered.Peek(r.buffered.Buffered())
	if len(ahead) >= header && ahead[0] == 'D' {
		length := uint64(binary.BigEndian.Uint32(ahead[1:]))
		ahead = ahead[min(1+length, uint64(len(ahead))):]
	}
	if len(ahead) < header || ahead[0] != 'E' {
		return false
	}
	name, _, complete := bytes.Cut(ahead[header:], []byte{0})
	return complete && string(name) == portal
}

// isRefusal tells an error to send to the client from the loss of the client.
func isRefusal(err error) bool {
	_, ok := errors.AsType[*sqlerr.Error](err)
	return ok
}

func isHangUp(err error) bool {
	return err != nil && !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, bufio.ErrBufferFull)
}
