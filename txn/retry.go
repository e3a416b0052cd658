package txn

import (
	"cmp"
	"context"
	"errors"

	"github.com/deltasql/deltasql/delta/commit"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

const maxAttempts = 200

// Autocommit runs a statement as a transaction of its own, and runs it again while it conflicts with other
// writers. The function must bind the statement anew, and send the client nothing. As a Replay, it may be called from another goroutine.
func (c *control) Autocommit(ctx context.Context, run func() error) (Outcome, error) {
	c.lone = true
	defer func() { c.lone = false }()
	c.mayPresume = true
	for attempt := 1; ; attempt++ {
		outcome, err := c.attempt(ctx, run)
		if errors.Is(err, errPresumed) {
			continue
		}
		if !sqlerr.Is(err, sqlerr.SerializationFailure) || attempt == maxAttempts {
			return outcome, err
		}
		if err := commit.BackOff(ctx, attempt); err != nil {
			return Outcome{}, err
		}
	}
}

func (c *control) attempt(ctx context.Context, run func() error) (Outcome, error) {
	c.replay = nil
	err := run()
	c.mayPresume = false
	if c.moment.presumed != nil && (err != nil || !c.Changed()) {
		// No commit is going to take the look.
		err = cmp.Or(ctx.Err(), errPresumed)
	}
	if err != nil {
		err = c.Blame(ctx, err)
		c.Rollback(ctx)
		return Outcome{}, err
	}
	c.replay = func(context.Context) error { return run() }
	outcome, err := c.Commit(ctx)
	return outcome, c.Blame(ctx, err)
}
