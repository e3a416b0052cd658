package spill

import (
	"context"
	"sync/atomic"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/keys"
	"github.com/deltasql/deltasql/internal/vector"
)

// maxPendingBytes bounds the rows that wait to become one block.
const maxPendingBytes = 128 << 10

// Partitions divides rows by the hash of some columns. It is a pipeline.Sink.
// The rows of one consumer keep their order within each part.
type Partitions struct {
	// Keys are the positions of the hashed columns.
	Keys []int
	// Level is how many times the rows have been divided before.
	Level int
	// Put stores a batch: it is the Append or the Keep of a Store.
	Put   func(*vector.Batch) (Block, error)
	Query *pipeline.Query

	Parts [keys.Partitions]List
}

// NewConsumer implements pipeline.Sink.
func (p *Partitions) NewConsumer(*pipeline.Worker) (pipeline.Consumer, error) {
	return p.NewWriter(), nil
}

// NewWriter returns one worker's consumer.
func (p *Partitions) NewWriter() pipeline.Consumer {
	var view vector.Batch
	var hasher keys.Hasher
	return Scatter(p.Query, p.Parts[:], func(batch *vector.Batch, labels []int32) {
		_, hashes := hasher.Hash(pipeline.Pick(&view, batch, p.Keys).Columns, batch.Rows)
		for row, hash := range hashes {
			labels[row] = keys.Partition(hash, p.Level)
		}
	}, p.Put)
}

// Labeler writes the part of each row of a batch.
type Labeler func(batch *vector.Batch, labels []int32)

// Scatter returns one worker's consumer that adds rows to their parts, in blocks that put stores.
func Scatter(q *pipeline.Query, parts []List, label Labeler, put func(*vector.Batch) (Block, error)) pipeline.Consumer {
	pendingBytes := maxPendingBytes
	if share := q.Memory.Share(); share > 0 {
		pendingBytes = min(pendingBytes, max(int(share)/(8*len(parts)*q.Workers), 4<<10))
	}
	return &partitioner{
		parts: parts, label: label, put: put,
		pendingRows: q.BatchSize, pendingBytes: pendingBytes, pending: make([]*vector.Batch, len(parts)),
	}
}

type partitioner struct {
	parts []List
	label Labeler
	put   func(*vector.Batch) (Block, error)

	pendingRows, pendingBytes int
	pending                   []*vector.Batch

	labels   []int32
	clusters keys.Clusters
}

func (p *partitioner) Push(batch *vector.Batch) error {
	p.labels = keys.Sized(p.labels, batch.Rows)
	p.label(batch, p.labels)
	p.clusters.Build(p.labels, len(p.parts))
	for part := range p.pending {
		if rows := p.clusters.Rows(part); len(rows) > 0 {
			if err := p.add(part, batch, rows); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *partitioner) add(part int, batch *vector.Batch, rows []int32) error {
	if p.pending[part] == nil {
		p.pending[part] = vector.NewBatch(TypesOf(batch))
	}
	pending := p.pending[part]
	pending.AppendSelected(batch, rows)
	if pending.Rows < p.pendingRows && Footprint(pending) < p.pendingBytes {
		return nil
	}
	return p.flush(part)
}

func (p *partitioner) flush(part int) error {
	block, err := p.put(p.pending[part])
	p.parts[part].Add(block)
	if p.pending[part].Bytes() > 4*p.pendingBytes {
		// Every part would keep the room that a few wide rows took.
		p.pending[part] = nil
	} else {
		p.pending[part].Clear()
	}
	return err
}

func (p *partitioner) Finish() error {
	for part, pending := range p.pending {
		if pending != nil && pending.Rows > 0 {
			if err := p.flush(part); err != nil {
				return err
			}
		}
	}
	return nil
}

// TypesOf lists the types of a batch's columns.
func TypesOf(batch *vector.Batch) []*vector.Type {
	types := make([]*vector.Type, len(batch.Columns))
	for i, column := range batch.Columns {
		types[i] = column.Type
	}
	return types
}

// Gather is the input of an operator that wants it whole, but can work by parts.
type Gather struct {
	Store *Store
	// Admit reserves what the operator needs to keep a block with all the others.
	// Once it refuses, all the rows go to Overflow.
	Admit    func(Block) (bool, error)
	Overflow *Partitions
}

// Run returns the input's blocks in memory, or else reports that Overflow has all the rows.
func (g *Gather) Run(ctx context.Context, input pipeline.Producer) (blocks []Block, divided bool, err error) {
	var kept List
	var refused atomic.Bool
	q := g.Store.query
	err = pipeline.Collect(ctx, q, input, pipeline.SinkFunc(func(*pipeline.Worker) (pipeline.Consumer, error) {
		w := &gatherer{Gather: g, kept: &kept, refused: &refused}
		w.Consumer = Coalesce(q, w.keep)
		return w, nil
	}))
	if err != nil || !refused.Load() {
		return kept.Blocks, false, err
	}
	return nil, true, pipeline.Collect(ctx, q, g.Store.Producer(kept.Blocks), g.Overflow)
}

type gatherer struct {
	pipeline.Consumer
	*Gather
	kept     *List
	refused  *atomic.Bool
	overflow pipeline.Consumer
}

func (g *gatherer) keep(batch *vector.Batch) error {
	if !g.refused.Load() {
		block := InMemory(batch.Clone())
		if admitted, err := g.Admit(block); admitted || err != nil {
			g.kept.Add(block)
			return err
		}
		g.refused.Store(true)
	}
	if g.overflow == nil {
		g.overflow = g.Overflow.NewWriter()
	}
	return g.overflow.Push(batch)
}

func (g *gatherer) Finish() error {
	if err := g.Consumer.Finish(); err != nil || g.overflow == nil {
		return err
	}
	return g.overflow.Finish()
}

// Footprint estimates the size of a flat batch's rows, whatever spare room its buffers have.
func Footprint(batch *vector.Batch) (bytes int) {
	for _, column := range batch.Columns {
		bytes += footprint(column)
	}
	return bytes
}

func footprint(v *vector.Vector) int {
	bytes := v.Len() * v.Type.Physical().Width()
	if v.Type.Physical() == vector.PhysicalString && v.Len() > 0 {
		values := vector.Values[string](v)
		bytes += v.Len() * (len(values[0]) + len(values[len(values)/2]) + len(values[len(values)-1])) / 3
	}
	for _, child := range v.Children {
		bytes += footprint(child)
	}
	return bytes
}
