package txn

import "context"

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
	// The files stay until the end, when they go unless they are committed.
	c.savepoints = nil
	c.resetWork()
	c.draws.startReplay()
	return c.replay(ctx)
}

func (c *control) canReplay() bool { return c.replay != nil && !c.partlyCommitted }
