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
func (s *Session) Autocommit(ctx context.Context, run func() error) (Outcome, error) {
	s.retry = &retry{}
	defer func() {
		if s.retry.release != nil {
			s.retry.release()
		}
		s.retry = nil
	}()
	for attempt := 1; ; attempt++ {
		outcome, err := s.attempt(ctx, run)
		if !sqlerr.Is(err, sqlerr.SerializationFailure) || attempt == maxAttempts {
			return outcome, err
		}
		if err := s.awaitRetry(ctx, attempt); err != nil {
			return Outcome{}, err
		}
	}
}

func (s *Session) attempt(ctx context.Context, run func() error) (Outcome, error) {
	if err := run(); err != nil {
		err = s.Blame(ctx, err)
		s.Rollback(ctx)
		return Outcome{}, err
	}
	outcome, err := s.Commit(ctx)
	return outcome, s.Blame(ctx, err)
}

// awaitRetry takes the table's turn, so that this engine's other statements stop
// overtaking the loser. Against other processes it can only back off.
func (s *Session) awaitRetry(ctx context.Context, attempt int) (err error) {
	if s.retry.release == nil && !s.retry.lost.IsZero() {
		s.retry.release, err = s.manager.takeTurn(ctx, s.retry.lost, s.statement.LockTimeout)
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
func (s *Session) awaitTurn(ctx context.Context, root objectstore.Location) error {
	if s.retry == nil || s.retry.release != nil || !s.manager.isTurnTaken(root) {
		return nil
	}
	return s.await(ctx, wait{root: root}, func(ctx context.Context) error {
		release, err := s.manager.takeTurn(ctx, root, s.statement.LockTimeout)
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
