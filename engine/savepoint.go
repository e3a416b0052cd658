package engine

import (
	"context"
	"slices"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/engine/settings"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/txn"
)

// savepoint is the part of one that is not about tables.
type savepoint struct {
	name   string
	values settings.Snapshot
	// portals counts the named ones that the session had made.
	portals int
	// locks counts those that the transaction held.
	locks int
}

func (s *Session) bindSavepoint(st *sql.Savepoint) *command.Command {
	return s.inBlock("SAVEPOINT", func(ctx context.Context) error {
		s.transaction.rollbacks = append(s.transaction.rollbacks, savepoint{st.Name, s.settings.Snapshot(), s.namedPortals, s.locks.Count()})
		return s.control(ctx, func(_ context.Context, t *txn.Session) error {
			t.Savepoint(st.Name)
			return nil
		})
	})
}

func (s *Session) bindRelease(st *sql.Release) *command.Command {
	return s.inBlock("RELEASE", func(ctx context.Context) error {
		err := s.control(ctx, func(_ context.Context, t *txn.Session) error { return t.Release(st.Name) })
		if err == nil {
			s.transaction.rollbacks = s.transaction.rollbacks[:s.savepointIndex(st.Name)]
		}
		return err
	})
}

func (s *Session) bindRollbackTo(st *sql.RollbackTo) *command.Command {
	return s.inBlock("ROLLBACK", func(ctx context.Context) error { return s.rollbackTo(ctx, st.Name) })
}

// releaseFailed gives up the locks that no ROLLBACK TO can keep.
func (s *Session) releaseFailed() {
	if rollbacks := s.transaction.rollbacks; len(rollbacks) > 0 && !s.transaction.ruined {
		s.locks.Release(rollbacks[len(rollbacks)-1].locks)
	} else {
		s.locks.Release(0)
	}
}

// savepointIndex finds a savepoint that the transaction is known to have.
func (s *Session) savepointIndex(name string) int {
	for i, saved := range slices.Backward(s.transaction.rollbacks) {
		if saved.name == name {
			return i
		}
	}
	return 0
}

func (s *Session) rollbackTo(ctx context.Context, name string) error {
	if s.transaction.ruined {
		return sqlerr.New(sqlerr.SerializationFailure, "could not serialize access: the conflict is older than savepoint %q", name).
			WithHint("Roll back the whole transaction, and run it again.")
	}
	if err := s.control(ctx, func(ctx context.Context, t *txn.Session) error { return t.RollbackTo(ctx, name) }); err != nil {
		return err
	}
	i := s.savepointIndex(name)
	s.settings.Restore(s.transaction.rollbacks[i].values)
	s.locks.Release(s.transaction.rollbacks[i].locks)
	for name, portal := range s.portals {
		if portal.number > s.transaction.rollbacks[i].portals {
			s.ClosePortal(name)
		}
	}
	s.transaction.rollbacks = s.transaction.rollbacks[:i+1]
	s.transaction.failed = false
	return nil
}
