package cte

import (
	"context"

	"github.com/deltasql/deltasql/exec/pipeline"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
)

// Recursion is a recursive UNION. It yields rows as they are made, so that a limit can end an endless one.
//
// A step streams if each row of the round before passes through it by itself. One
// run of such a step serves many rounds: when its scan has pushed a round, it goes on
// with the rows that came of it. So expressions are compiled and joins indexed once.
type Recursion struct {
	Query   *pipeline.Query
	Profile *pipeline.Profile
	Types   []*vector.Type
	// Distinct drops the rows that have come before.
	Distinct bool
	Initial  pipeline.Producer
	// Step, if not nil, runs once for each of the first StepRounds rounds, or for all if there is no Streaming.
	Step       pipeline.Producer
	StepRounds int
	// Streaming, if not nil, is a step that streams, for the other rounds.
	Streaming pipeline.Producer

	// The step reads previous, and its rows go to next.
	previous, next *round
	// streams says which step is running, and scanned whether it has read previous.
	streams, scanned bool
}

// Produce is a pipeline.Producer.
func (r *Recursion) Produce(ctx context.Context, sink pipeline.Sink) error {
	r.previous, r.next = r.newRound(), r.newRound()
	defer r.previous.clear()
	defer r.next.clear()
	sink = pipeline.Through(sink, r.keep)
	run := func(step pipeline.Producer) error { return step(ctx, sink) }
	if r.Distinct {
		seen := r.newSeen()
		defer seen.close()
		run = func(step pipeline.Producer) error { return seen.dropRepeats(ctx, step, sink) }
	}
	err := run(r.Initial)
	for rounds := 0; err == nil && r.turn(); rounds++ {
		r.streams = r.Streaming != nil && rounds >= r.StepRounds
		r.scanned = false
		if r.streams {
			err = run(r.Streaming)
		} else {
			err = run(r.Step)
		}
	}
	return err
}

// keep is the pipeline.Operator that adds the rows that pass to the next round.
func (r *Recursion) keep(_ *pipeline.Worker, next pipeline.Consumer) (pipeline.ConsumerFunc, error) {
	return pipeline.Bounded(func(batch *vector.Batch) error {
		if err := next.Push(batch); err != nil {
			return err
		}
		return r.next.add(batch)
	}), nil
}

// turn makes the rows that were made the ones to read, and reports whether there are any.
func (r *Recursion) turn() bool {
	r.previous.clear()
	r.previous, r.next = r.next, r.previous
	return r.previous.rows > 0
}

// Scan is the pipeline.Producer of the round before, for the steps.
func (r *Recursion) Scan(ctx context.Context, sink pipeline.Sink) error {
	if !r.streams {
		return r.previous.produce(ctx, sink)
	}
	if r.scanned {
		return sqlerr.New(sqlerr.InternalError, "a streaming step read its rounds twice")
	}
	r.scanned = true
	for r.previous.rows > 0 {
		var err error
		if r.previous.isSmall() {
			err = r.scanSmallRounds(ctx, sink)
		} else if err = r.previous.produce(ctx, sink); err == nil {
			r.turn()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// scanSmallRounds makes each round a morsel of one pipeline, until one is empty or large.
func (r *Recursion) scanSmallRounds(ctx context.Context, sink pipeline.Sink) error {
	claimed := 0
	push := func(_ context.Context, _ int, emit pipeline.ConsumerFunc) error { return emit(r.previous.pending) }
	claim := func(context.Context) (int, pipeline.MorselFunc, error) {
		isDue := claimed == 0 || r.turn() && r.previous.isSmall()
		if !isDue {
			return 0, nil, nil
		}
		claimed++
		return claimed - 1, push, nil
	}
	return pipeline.DriveClaims(ctx, 1, sink, func() pipeline.Claimer { return claim })
}
