package txn

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

const (
	maxAttempts = 200
	maxBackoff  = 250 * time.Millisecond
)

// retry is the state of a lone statement across its attempts.
type retry struct {
	// lost is the table at which a commit failed last.
	lost objectstore.Location
	// release is set while the statement has a table's turn.
	release func()
}

func (r *retry) lostAt(root objectstore.Location) {
	if r != nil {
		r.lost = root
	}
}

// Autocommit runs a statement as a transaction of its own, and runs it again while it conflicts
// with other writers. The function must bind the statement anew, and send the client nothing.
func (c *control) Autocommit(ctx context.Context, run func() error) (Outcome, error) {
	c.retry = &retry{}
	defer func() {
		if c.retry.release != nil {
			c.retry.release()
		}
		c.retry = nil
	}()
	for attempt := 1; ; attempt++ {
		outcome, err := c.attempt(ctx, run)
		if !sqlerr.Is(err, sqlerr.SerializationFailure) || attempt == maxAttempts {
			return outcome, err
		}
		if err := c.awaitRetry(ctx, attempt); err != nil {
			return Outcome{}, err
		}
	}
}

func (c *control) attempt(ctx context.Context, run func() error) (Outcome, error) {
	if err := run(); err != nil {
		err = c.Blame(ctx, err)
		c.Rollback(ctx)
		return Outcome{}, err
	}
	outcome, err := c.Commit(ctx)
	return outcome, c.Blame(ctx, err)
}

// awaitRetry takes the table's turn, so that this engine's other statements stop
// overtaking the loser. Against other processes it can only back off.
func (c *control) awaitRetry(ctx context.Context, attempt int) (err error) {
	if c.retry.release == nil && !c.retry.lost.IsZero() {
		c.retry.release, err = c.manager.takeTurn(ctx, c.retry.lost, c.statement.LockTimeout)
		return err
	}
	select {
	case <-time.After(rand.N(min(time.Millisecond<<min(attempt, 10), maxBackoff))):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// awaitTurn holds a lone statement back while another one is running again on its table.
func (c *control) awaitTurn(ctx context.Context, root objectstore.Location) error {
	if c.retry == nil || c.retry.release != nil || !c.manager.isTurnTaken(root) {
		return nil
	}
	return c.await(ctx, wait{root: root}, func(ctx context.Context) error {
		release, err := c.manager.takeTurn(ctx, root, c.statement.LockTimeout)
		if err == nil {
			release()
		}
		return err
	})
}

func (m *Manager) isTurnTaken(root objectstore.Location) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.turns[root] != nil
}

func (m *Manager) takeTurn(ctx context.Context, root objectstore.Location, timeout time.Duration) (release func(), err error) {
	var expired <-chan time.Time
	if timeout > 0 {
		expired = time.After(timeout)
	}
	for {
		m.mu.Lock()
		ended, taken := m.turns[root]
		if !taken {
			m.turns[root] = make(chan struct{})
		}
		m.mu.Unlock()
		if !taken {
			return func() { m.endTurn(root) }, nil
		}
		select {
		case <-ended:
		case <-expired:
			return nil, sqlerr.New(sqlerr.LockNotAvailable, "canceling statement due to lock timeout")
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (m *Manager) endTurn(root objectstore.Location) {
	m.mu.Lock()
	defer m.mu.Unlock()
	close(m.turns[root])
	delete(m.turns, root)
}
