package txn

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/delta"
	"github.com/deltasql/deltasql/delta/commit"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Replay runs a transaction's statements again, on a session that has forgotten their work, and sends the
// client nothing. It fails with 40001 if an answer differs from the one that the client saw. It
// may be called from another goroutine, while the session's own waits.
type Replay func(context.Context) error

// SetReplay says how to replay the transaction so far. Nil says that it cannot be done, as at its start.
func (c *control) SetReplay(replay Replay) { c.replay = replay }

// Redo answers a statement's 40001: it replays the earlier statements on the latest versions, after which
// the statement may be tried again. If it fails, the transaction is good only for a whole rollback.
func (c *control) Redo(ctx context.Context, conflict error) error {
	if !c.canReplay() {
		return conflict
	}
	before := c.work.tables
	err := c.replayOnce(ctx, before, 0)
	for losses := 1; losses <= 3*lossesBeforeClaim && c.isOvertakenReplay(err); losses++ {
		err = c.replayOnce(ctx, before, losses)
	}
	if conflict != nil && sqlerr.Is(err, sqlerr.SerializationFailure) {
		// It names the cause, where the replay has only met an effect.
		return conflict
	}
	if err != nil || c.lone {
		return err
	}
	return checkSameTables(before, c.work.tables)
}

func (c *control) replayOnce(ctx context.Context, tables []*staged, losses int) error {
	release := c.holdBack(ctx, tables, losses)
	defer release()
	// The files stay until the end, when they go unless they are committed.
	c.savepoints = nil
	c.resetWork()
	c.draws.startReplay()
	return c.replay(ctx)
}

// isOvertakenReplay reports whether a commit came between two of its statements.
func (c *control) isOvertakenReplay(err error) bool {
	conflict, ok := errors.AsType[delta.Conflict](err)
	return ok && conflict != delta.TableReplaced && !c.lone && c.given == nil
}

// HoldBack claims the tables that the transaction has changed, if a statement has lost often enough in catching up with them.
func (c *control) HoldBack(ctx context.Context, losses int) (release func()) {
	return c.holdBack(ctx, c.work.tables, losses)
}

func (c *control) holdBack(ctx context.Context, tables []*staged, losses int) (release func()) {
	losing := submission{tables: slices.DeleteFunc(slices.Clone(tables), func(t *staged) bool { return !t.shared() })}
	if losses < lossesBeforeClaim || len(losing.tables) == 0 {
		return func() {}
	}
	// Another claim, which may be that of its own commit, holds writers back too.
	claim, _ := c.manager.takeClaim(ctx, losing.fenced(), losses >= 2*lossesBeforeClaim || losing.heedsAppends())
	if claim != nil {
		_ = commit.Pause(ctx, stragglerPause) // What follows meets the cancellation.
	}
	return sync.OnceFunc(func() { c.manager.endClaim(ctx, claim) })
}

// checkSameTables keeps what a client has written to one table out of the next of that name.
func checkSameTables(before, after []*staged) error {
	for _, written := range before {
		if written.shared() && slices.ContainsFunc(after, func(t *staged) bool {
			return t.shared() && t.relation.Name == written.relation.Name && t.base.Metadata.ID != written.base.Metadata.ID
		}) {
			return lostName(written.relation)
		}
	}
	return nil
}

func (c *control) canReplay() bool { return c.replay != nil && !c.partlyCommitted }
