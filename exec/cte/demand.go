// Package cte runs common table expressions that are recursive, or that a limit may stop early.
//
// It is not a supported API.
package cte

import (
	"context"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/exec/spill"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// OnDemand keeps the rows of a definition for its readers, and lets it run only
// as far as one of them has read. In between it waits in a goroutine of its own.
type OnDemand struct {
	query *pipeline.Query
	store *spill.Store
	stop  context.CancelFunc

	// wanted asks for a block, which made brings. That is closed when the definition has ended, with err.
	wanted chan struct{}
	made   chan spill.Block
	err    error

	// kept lends the blocks so far to one reader at a time.
	kept chan progress
}

type progress struct {
	blocks []spill.Block
	// asked says that a reader gave up on a block that is still to come.
	asked bool
}

// NewOnDemand returns rows that must be closed.
func NewOnDemand(ctx context.Context, q *pipeline.Query, store *spill.Store, definition pipeline.Producer) *OnDemand {
	ctx, stop := context.WithCancel(ctx)
	d := &OnDemand{query: q, store: store, stop: stop, wanted: make(chan struct{}, 1), made: make(chan spill.Block, 1), kept: make(chan progress, 1)}
	d.kept <- progress{}
	go func() {
		defer close(d.made)
		defer sqlerr.Recover(&d.err)
		d.err = d.run(ctx, definition)
	}()
	return d
}

func (d *OnDemand) run(ctx context.Context, definition pipeline.Producer) error {
	await := func() error {
		select {
		case <-d.wanted:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	if err := await(); err != nil {
		return err
	}
	return pipeline.Each(ctx, definition, func(batch *vector.Batch) error {
		block, err := d.store.Keep(batch)
		if err != nil {
			return err
		}
		d.made <- block
		return await()
	})
}

// Close stops the definition, and waits for that.
func (d *OnDemand) Close() {
	d.stop()
	for range d.made {
	}
}

// atLeast returns the blocks so far, of which there are that many unless the definition has ended.
func (d *OnDemand) atLeast(ctx context.Context, count int) ([]spill.Block, error) {
	var p progress
	select {
	case p = <-d.kept:
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	defer func() { d.kept <- p }()
	for len(p.blocks) < count {
		if !p.asked {
			d.wanted <- struct{}{}
			p.asked = true
		}
		select {
		case block, ok := <-d.made:
			if !ok {
				return p.blocks, d.err
			}
			p = progress{blocks: append(p.blocks, block)}
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	return p.blocks, nil
}

// Produce is a pipeline.Producer. All workers read what is there, and then one asks for more.
func (d *OnDemand) Produce(ctx context.Context, sink pipeline.Sink) error {
	ready, err := d.atLeast(ctx, 0)
	if err != nil {
		return err
	}
	if err := d.store.Producer(ready)(ctx, sink); err != nil {
		return err
	}
	var buffer spill.Buffer
	var piece vector.Batch
	claimed := 0
	claim := func(ctx context.Context) (int, pipeline.MorselFunc, error) {
		next := len(ready) + claimed
		blocks, err := d.atLeast(ctx, next+1)
		if err != nil || len(blocks) <= next {
			return 0, nil, err
		}
		claimed++
		return claimed - 1, func(_ context.Context, _ int, emit pipeline.ConsumerFunc) error {
			batch, err := d.store.Read(blocks[next], &buffer)
			if err != nil {
				return err
			}
			return d.query.Slices(&piece, batch, 0, batch.Rows, emit)
		}, nil
	}
	return pipeline.DriveClaims(ctx, 1, sink, func() pipeline.Claimer { return claim })
}
