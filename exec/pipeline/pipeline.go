// Package pipeline defines how batches flow through a running query.
//
// A pipeline starts at a Source, which is split into morsels such as row
// groups. Each worker claims a morsel and pushes its batches into its own
// Consumer. A streaming operator is a Consumer that pushes into the next one, so
// a batch travels the whole pipeline on one goroutine, with no channel between.
// A Sink is the shared half of an operator: it makes the workers' consumers and
// merges their states when the input has ended.
//
// A Producer is a whole subplan. Asked to produce into a sink, it first runs the
// pipelines that it depends on, such as the build side of a join, and then its
// own, one after another, each with all the workers.
//
// A batch and the strings in it are borrowed: the receiver must not change them,
// and must copy what it keeps beyond the call.
//
// Views of wide rows cost nothing, so an operator that only gathers or slices may
// push any bytes. Whoever makes text or lists stops at about vector.BatchBytes, and
// whoever copies rows gets them in pieces of that size: see Bounded.
//
// The package is not a supported API.
package pipeline

import (
	"context"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/internal/expr"
	"github.com/deltasql/deltasql/internal/format/parquet"
	"github.com/deltasql/deltasql/internal/vector"
)

// Query is what all the operators of one execution share.
type Query struct {
	Env *expr.Env
	// Workers is the most goroutines that a pipeline uses; at least 1.
	Workers int
	// BatchSize is the most rows that a source or an operator puts in a batch.
	BatchSize int
	Memory    *memory.Account
	// TempDir is where operators spill.
	TempDir string
	// Footers caches the footers of Parquet files; nil means no cache.
	Footers *parquet.Cache
}

// Source is the start of a pipeline. It is run once.
type Source interface {
	// Open prepares the source and returns how many workers it can keep busy.
	// With 0 nothing is read; with 1 no goroutine is started.
	Open(ctx context.Context) (workers int, err error)
	// NewReader returns one worker's reader.
	NewReader() (Reader, error)
	// Close is called after every reader is closed, also if Open failed.
	Close()
}

// Reader reads a Source for one worker.
type Reader interface {
	// Claim takes the source's next unclaimed morsel, or reports that none is
	// left. Morsels are numbered 0, 1, 2... without gaps, in the order of their rows.
	Claim(ctx context.Context) (morsel int, ok bool, err error)
	// Next returns the claimed morsel's next batch, or nil at its end. The batch
	// is valid until the next call, and may be empty.
	Next(ctx context.Context) (*vector.Batch, error)
	Close()
}

// Sink receives rows from all workers at once.
type Sink interface {
	// NewConsumer returns one worker's private state. It is called concurrently.
	NewConsumer(w *Worker) (Consumer, error)
}

// SinkFunc is a Sink without other methods.
type SinkFunc func(w *Worker) (Consumer, error)

// NewConsumer calls f.
func (f SinkFunc) NewConsumer(w *Worker) (Consumer, error) { return f(w) }

// Consumer is one worker's end of a Sink.
type Consumer interface {
	// Push takes a batch of at least one row.
	Push(batch *vector.Batch) error
	// Finish is called by Collect after the last batch of a complete input.
	Finish() error
}

// ConsumerFunc is a Consumer with nothing to finish.
type ConsumerFunc func(batch *vector.Batch) error

// Push calls f.
func (f ConsumerFunc) Push(batch *vector.Batch) error { return f(batch) }

// Finish does nothing.
func (ConsumerFunc) Finish() error { return nil }

// Producer computes a relation and pushes it into a sink. It may be run again.
type Producer func(ctx context.Context, sink Sink) error
