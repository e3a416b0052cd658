package txn

import (
	"context"
	"slices"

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
	// The files stay until the end, when they go unless they are committed.
	c.savepoints = nil
	c.resetWork()
	c.draws.startReplay()
	err := c.replay(ctx)
	if conflict != nil && sqlerr.Is(err, sqlerr.SerializationFailure) {
		// It names the cause, where the replay has only met an effect.
		return conflict
	}
	if err != nil || c.lone {
		return err
	}
	return checkSameTables(before, c.work.tables)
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
