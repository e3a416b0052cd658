package engine

import (
	"bytes"
	"context"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/deltasql/deltasql/engine/copying"
)

// journaledCopy is the client of a COPY, whose bytes become part of the running statement's entry.
type journaledCopy struct{ session *Session }

// copyClient is nil where there is no STDIN or STDOUT.
func (s *Session) copyClient() copying.Client {
	if s.config.Copy == nil {
		return nil
	}
	return journaledCopy{s}
}

func (c journaledCopy) CopyIn(ctx context.Context, columns int, isBinary bool) (io.ReadCloser, error) {
	e := c.session.running
	e.sent = true
	data, err := c.session.config.Copy.CopyIn(ctx, columns, isBinary)
	if err != nil {
		return nil, err
	}
	return keptInput{data, e}, nil
}

func (c journaledCopy) CopyOut(columns int, isBinary bool) (io.WriteCloser, error) {
	e := c.session.running
	e.sent = true
	data, err := c.session.config.Copy.CopyOut(columns, isBinary)
	if err != nil {
		return nil, err
	}
	return digestedOutput{data, e}, nil
}

type keptInput struct {
	io.ReadCloser
	entry *entry
}

func (k keptInput) Read(p []byte) (int, error) {
	n, err := k.ReadCloser.Read(p)
	if k.entry.journal.spend(copyWeight*n, 0) {
		k.entry.copied = append(k.entry.copied, p[:n]...)
	} else {
		k.entry.copied = nil
	}
	return n, err
}

// copyWeight counts the room that a growing buffer takes, and lets a large load give its copy up early.
const copyWeight = 4

type digestedOutput struct {
	io.WriteCloser
	entry *entry
}

// Write takes one row.
func (d digestedOutput) Write(p []byte) (int, error) {
	if d.entry.journal.spend(0, 1) {
		d.entry.answer.sum += xxh3.Hash(p)
	}
	return d.WriteCloser.Write(p)
}

// replayedCopy is a client that sends the same bytes again, and keeps nothing.
type replayedCopy []byte

func (data replayedCopy) CopyIn(context.Context, int, bool) (io.ReadCloser, error) {
	return io.NopCloser(bytes.NewReader(data)), nil
}

func (replayedCopy) CopyOut(int, bool) (io.WriteCloser, error) {
	return discardedOutput{io.Discard}, nil
}

type discardedOutput struct{ io.Writer }

func (discardedOutput) Close() error { return nil }
