package spill

import (
	"cmp"
	"context"
	"sync"

	"github.com/deltasql/deltasql/exec/memory"
	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/vector"
)

// Store holds blocks in memory or in its file. It is safe for concurrent use.
type Store struct {
	*File
	query   *pipeline.Query
	memory  *memory.Reservation
	profile *pipeline.Profile
}

// NewStore returns an empty store, which reports what it spills to a profile.
func NewStore(q *pipeline.Query, profile *pipeline.Profile) *Store {
	return &Store{File: NewFile(q.TempDir), query: q, memory: q.Memory.Reserve("intermediate rows"), profile: profile}
}

// Keep stores a copy of a batch, in memory if there is plenty.
func (s *Store) Keep(batch *vector.Batch) (Block, error) {
	block := InMemory(batch.Clone())
	if s.memory.TryGrow(int64(block.Bytes)) {
		return block, nil
	}
	return s.Append(batch)
}

// InMemory returns the block that is a flat batch, which must not change afterwards.
func InMemory(batch *vector.Batch) Block {
	return Block{Rows: batch.Rows, Bytes: batch.Bytes() + vectorOverhead*len(batch.Columns), batch: batch}
}

// vectorOverhead is about the size of a vector without its values.
const vectorOverhead = 256

// Close frees all blocks.
func (s *Store) Close() {
	if size := s.Size(); size > 0 {
		s.profile.Add("bytes spilled", size)
	}
	s.File.Close()
	s.memory.Release()
}

// Rows counts the rows of blocks.
func Rows(blocks []Block) (rows int) {
	for _, block := range blocks {
		rows += block.Rows
	}
	return rows
}

// Producer pushes blocks of the store, in order.
func (s *Store) Producer(blocks []Block) pipeline.Producer {
	return s.producer(blocks, func([]Block) {})
}

// Drain is Producer for the last reading of blocks that Keep made. It frees each as it goes.
func (s *Store) Drain(blocks []Block) pipeline.Producer { return s.producer(blocks, s.Free) }

// Free gives back the memory of blocks that Keep made, and forgets them.
func (s *Store) Free(blocks []Block) {
	for _, block := range blocks {
		if block.batch != nil {
			s.memory.Shrink(int64(block.Bytes))
		}
	}
	clear(blocks)
}

func (s *Store) producer(blocks []Block, done func([]Block)) pipeline.Producer {
	return func(ctx context.Context, sink pipeline.Sink) error {
		return pipeline.DriveMorsels(ctx, s.query.WorkersFor(Rows(blocks)), len(blocks), sink, func() pipeline.MorselFunc {
			var buffer Buffer
			var piece vector.Batch
			return func(_ context.Context, morsel int, emit pipeline.ConsumerFunc) error {
				defer done(blocks[morsel : morsel+1])
				batch, err := s.Read(blocks[morsel], &buffer)
				if err != nil {
					return err
				}
				return s.query.Slices(&piece, batch, 0, batch.Rows, emit)
			}
		})
	}
}

// KeepAll runs a producer and returns its rows as blocks of the store.
func (s *Store) KeepAll(ctx context.Context, input pipeline.Producer) ([]Block, error) {
	var blocks List
	keep := func(batch *vector.Batch) error {
		block, err := s.Keep(batch)
		blocks.Add(block)
		return err
	}
	err := pipeline.Collect(ctx, s.query, input, pipeline.SinkFunc(func(*pipeline.Worker) (pipeline.Consumer, error) {
		return Coalesce(s.query, keep), nil
	}))
	return blocks.Blocks, err
}

// List is blocks that workers add to at the same time.
type List struct {
	mu     sync.Mutex
	Blocks []Block
}

// Add appends blocks.
func (l *List) Add(blocks ...Block) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.Blocks = append(l.Blocks, blocks...)
}

// Coalesce returns a consumer that joins small batches before it passes them to keep.
func Coalesce(q *pipeline.Query, keep pipeline.ConsumerFunc) pipeline.Consumer {
	return &coalescer{enough: q.BatchSize / 2, keep: keep}
}

type coalescer struct {
	enough  int
	keep    pipeline.ConsumerFunc
	started bool
	pending *vector.Batch
}

func (c *coalescer) Push(batch *vector.Batch) error {
	switch {
	case !c.started || batch.Rows >= c.enough && (c.pending == nil || c.pending.Rows == 0):
		// The first batch is often the only one.
		c.started = true
		return c.keep(batch)
	case c.pending == nil:
		c.pending = batch.Clone()
	default:
		c.pending.Append(batch)
	}
	if c.pending.Rows < c.enough && Footprint(c.pending) < maxPendingBytes {
		return nil
	}
	return c.Finish()
}

func (c *coalescer) Finish() error {
	if c.pending == nil || c.pending.Rows == 0 {
		return nil
	}
	defer c.pending.Clear()
	return c.keep(c.pending)
}

// Concat joins blocks into one flat batch, on up to that many workers. That is
// whole, a batch of their types whose buffers it reuses, or the only block. It
// takes over the blocks that are in memory, and shares their strings.
func (f *File) Concat(ctx context.Context, workers int, whole *vector.Batch, blocks []Block) (*vector.Batch, error) {
	batches := make([]*vector.Batch, len(blocks))
	for i, block := range blocks {
		var err error
		batches[i], err = f.Read(block, &Buffer{})
		if err := cmp.Or(err, pipeline.Cancelled(ctx)); err != nil {
			return nil, err
		}
	}
	if len(batches) == 1 {
		return batches[0], nil
	}
	whole.Rows = Rows(blocks)
	workers = min(workers, len(whole.Columns))
	return whole, pipeline.Parallel(ctx, workers, func(ctx context.Context, id int) error {
		for column := id; column < len(whole.Columns); column += workers {
			whole.Columns[column].Reset(whole.Columns[column].Type, whole.Rows)
			concatColumn(ctx, whole.Columns[column], batches, column)
		}
		return pipeline.Cancelled(ctx)
	})
}

func concatColumn(ctx context.Context, whole *vector.Vector, batches []*vector.Batch, column int) {
	whole.Resize(0)
	for _, batch := range batches {
		if ctx.Err() != nil {
			return
		}
		appendSharingText(whole, batch.Columns[column])
		batch.Columns[column] = nil
	}
}

// appendSharingText is Append for a flat part whose strings outlive whole.
func appendSharingText(whole, part *vector.Vector) {
	if !part.HasNulls() {
		part.Nulls = nil
	}
	if whole.Type.Physical() != vector.PhysicalString {
		whole.Append(part)
		return
	}
	at := whole.Len()
	whole.Resize(at + part.Len())
	copy(vector.Values[string](whole)[at:], vector.Values[string](part))
	if part.Nulls != nil {
		copy(whole.WritableNulls()[at:], part.Nulls)
	}
}
